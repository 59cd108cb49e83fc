//! The blocking closure form, with a `const` policy.

#![cfg_attr(target_os = "none", no_std, no_main)]

use backoff_core::{FastRng, NoClock, SleepFn, blocking};
use backoff_firmware::size::{Busy, POLICY, read, seed, sleep};

backoff_firmware::start!(run);

fn run() -> Result<(), Busy> {
    blocking::retry_on(SleepFn::new(NoClock, sleep), &POLICY, |_| read())
        .rng(FastRng::with_seed(seed()))
        .call()
}
