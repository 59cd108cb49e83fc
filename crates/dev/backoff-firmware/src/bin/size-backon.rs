//! backon's nearest policy, in a loop around its iterator of waits.

#![cfg_attr(target_os = "none", no_std, no_main)]

use backoff_firmware::size::{BASE, Busy, CAP, RETRIES, read, seed, sleep};
use backon::{BackoffBuilder, ExponentialBuilder};

backoff_firmware::start!(run);

const POLICY: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(BASE)
    .with_max_delay(CAP)
    .with_max_times(RETRIES as usize)
    .with_jitter();

fn run() -> Result<(), Busy> {
    let mut waits = POLICY.with_jitter_seed(seed()).build();
    while let Err(error) = read() {
        sleep(waits.next().ok_or(error)?);
    }
    Ok(())
}
