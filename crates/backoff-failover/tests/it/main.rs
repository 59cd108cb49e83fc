//! The crate's tests, in one binary.

mod breaker;
mod calls;
mod gates;
mod logs;
#[cfg(feature = "metrics")]
mod metered;
#[cfg(feature = "reqwest")]
mod model;
mod rests;
mod sharing;
#[cfg(feature = "stream")]
mod streams;
mod world;

use std::time::Duration;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

const fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}
