//! The baseline: one call and one sleep, with no retry library.

#![cfg_attr(target_os = "none", no_std, no_main)]

use backoff_firmware::size::{BASE, Busy, read, seed, sleep};

backoff_firmware::start!(run);

fn run() -> Result<(), Busy> {
    seed();
    sleep(BASE);
    read()
}
