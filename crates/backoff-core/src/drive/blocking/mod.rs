//! The blocking forms, on any [`Sleeper`]. `backoff-blocking` runs them on threads.

mod cancel;
mod driver;
#[cfg(feature = "stream")]
mod items;
mod operation;
mod polling;
mod retrier;
mod retrying;

pub use cancel::{CancelSignal, sleep_on};
#[cfg(feature = "stream")]
pub use items::{Items, RetryStream, resume_stream_on, retry_stream_on};
pub use polling::Polling;
pub use retrier::Retrier;
pub use retrying::{Retrying, retry_on};

pub use crate::time::Sleeper;
