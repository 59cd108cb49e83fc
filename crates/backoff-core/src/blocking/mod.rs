//! The blocking forms, on any [`Sleeper`]. `backoff-blocking` runs them on threads.

mod driver;
#[cfg(feature = "stream")]
mod items;
mod retrier;
mod retrying;
mod sleeper;

#[cfg(feature = "stream")]
pub use items::{Items, RetryStream, resume_stream_on, retry_stream_on};
pub use retrier::Retrier;
pub use retrying::{Retrying, retry_on};
pub use sleeper::{CancelSignal, Sleeper, sleep_on};
