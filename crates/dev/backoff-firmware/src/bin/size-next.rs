//! A loop around `Backoff::next`, with a `const` policy.

#![cfg_attr(target_os = "none", no_std, no_main)]

use backoff_firmware::size::{Busy, POLICY, read_with};

backoff_firmware::start!(run);

fn run() -> Result<(), Busy> {
    read_with(&POLICY)
}
