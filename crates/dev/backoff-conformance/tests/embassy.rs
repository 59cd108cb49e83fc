//! backoff-embassy, on embassy-time's driver for std. `backoff-firmware` runs it on a Cortex-M0.

mod real_time;

use backoff_embassy as adapter;
use futures::executor::block_on as on_real_time;

/// Compiles only if every public data type has `defmt::Format`.
const _: fn() = || {
    use adapter::*;
    fn formats<T: defmt::Format>() {}
    formats::<(Policy, Schedule, Growth, Jitter, LongRetryAfter)>();
    formats::<(Fault, Repeat)>();
    formats::<(Reason, Verdict, Classified<u8>, Attempt, Retry, Stop)>();
    formats::<(Stopped<u8>, Event<'_, u8>, Restartable<u8>, Budget)>();
    formats::<Backoff<&Policy, FastRng, NoClock>>();
};
