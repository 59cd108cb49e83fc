//! A loop around `Backoff::next`, with a base, cap and limit that are known only at run time.

#![cfg_attr(target_os = "none", no_std, no_main)]

use core::hint::black_box;

use backoff_core::Schedule;
use backoff_firmware::size::{BASE, Busy, CAP, RETRIES, read_with};

backoff_firmware::start!(run);

fn run() -> Result<(), Busy> {
    let (base, cap, retries) = black_box((BASE, CAP, RETRIES));
    read_with(&Schedule::exponential(base, cap).max_retries(retries))
}
