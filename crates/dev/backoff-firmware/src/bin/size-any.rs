//! A loop around `Backoff::next`, with a policy that the optimiser cannot see: every rule is linked.

#![cfg_attr(target_os = "none", no_std, no_main)]

use core::hint::black_box;

use backoff_firmware::size::{Busy, POLICY, read_with};

backoff_firmware::start!(run);

fn run() -> Result<(), Busy> {
    read_with(black_box(&POLICY))
}
