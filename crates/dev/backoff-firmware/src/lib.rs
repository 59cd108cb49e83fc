//! What the programs in `src/bin` share.
//!
//! `sensor` and `embassy` run under QEMU, and assert that their waits are the host's. The `size-*`
//! images are only measured, and use only [`size`]. The two kinds handle a panic differently, so
//! each program has its own handler.

#![no_std]

#[cfg(target_os = "none")]
pub mod board;
mod policies;
pub mod size;

use core::time::Duration;

use backoff_core::Policy;
use policies::POLICIES;
pub use policies::SEED;

/// Each policy, with the waits that the host drew for it from [`SEED`] until it stopped.
pub fn cases() -> impl Iterator<Item = (&'static Policy, &'static [Duration])> {
    const HOST_WAITS: [&[Duration]; POLICIES.len()] =
        include!(concat!(env!("OUT_DIR"), "/host_waits.rs"));
    POLICIES.iter().zip(HOST_WAITS)
}

/// Gives a firmware program a `main` on the host, so that the whole workspace builds there.
#[macro_export]
macro_rules! not_for_the_host {
    () => {
        #[cfg(not(target_os = "none"))]
        fn main() -> Result<(), &'static str> {
            Err("this is Cortex-M0 firmware: run it with `cargo xtask firmware`")
        }
    };
}
