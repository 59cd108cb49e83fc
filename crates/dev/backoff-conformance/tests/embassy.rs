//! backoff-embassy, on embassy-time's driver for std. `backoff-firmware` runs it on a Cortex-M0.

#[macro_use]
mod suite;

mod asynchronous;
mod manual;

use asynchronous::{INTERRUPTS, World, clockless, finish, items};
use futures::executor::block_on as on_real_time;
use manual::VirtualTime;

/// A chip has no throttle, but a host can give one to these calls.
mod adapter {
    pub use backoff_embassy::*;
    pub use backoff_throttle::Throttle;
}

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
