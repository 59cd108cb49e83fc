//! Whether to retry, and after how long. The rules are in `decision`.

mod backoff;
#[cfg(all(feature = "serde", feature = "std"))]
mod config;
pub(crate) mod decision;
mod error;
mod growth;
mod jitter;
mod limits;
mod retry;
mod rng;
mod schedule;
mod waits;

pub use backoff::Backoff;
#[cfg(all(feature = "serde", feature = "std"))]
pub use config::{Config, ConfigError, Fields, Setting};
pub use error::PolicyError;
pub use growth::Growth;
pub use jitter::Jitter;
pub use limits::{AsPolicy, LongRetryAfter, Policy};
pub use retry::Retry;
pub use rng::FastRng;
pub use schedule::Schedule;
pub use waits::Waits;
