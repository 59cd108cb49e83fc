//! A child process that a failed check cannot leave behind.

use std::process::Child;

/// Dropping it kills the child, and waits until it has ended.
#[derive(Debug)]
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
