//! Retries on tokio.
//!
//! ```no_run
//! use backoff_tokio::{Policy, retry};
//! use tokio::net::TcpStream;
//!
//! # async fn example() -> std::io::Result<()> {
//! let stream = retry(&Policy::DEFAULT, |_| TcpStream::connect("localhost:5432")).await?;
//! # Ok(()) }
//! ```
//!
//! The options are the methods of [`backoff_core::Retrying`] and [`backoff_core::Retrier`].
//! Waits and deadlines follow tokio's clock, so they follow paused time in tests.
//!
//! Features: `tracing` (default) for `.logged`, `metrics` for `.metered`, `serde` for `Config`, and
//! `stream`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

use std::time::Duration;

use tokio::time::{Instant, Sleep};

pub use backoff_throttle::{Throttle, Throttles};

backoff_core::adapter! {
    /// ```
    /// use backoff_tokio::{Policy, Reason, Stopped, retry};
    /// use core::time::Duration;
    /// # async fn fetch() -> Result<u32, Reason> { Ok(7) }
    ///
    /// async fn patiently() -> Result<u32, Stopped<Reason>> {
    ///     retry(&Policy::DEFAULT, |_| fetch())
    ///         .on_retry(|error, retry| eprintln!("{retry}: {error}"))
    ///         .timeout(Duration::from_secs(10))
    ///         .await
    /// }
    /// ```
    TokioTimer
}

/// tokio's clock and timer. Waiting needs a runtime with time enabled.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokioTimer;

impl Clock for TokioTimer {
    fn now(&self) -> Duration {
        StdClock::at(Instant::now().into_std())
    }
}

impl Timer for TokioTimer {
    type Sleep = Sleep;

    fn sleep(&mut self, wait: Duration) -> Sleep {
        // `sleep` may shorten a wait of decades, so it only serves where `Instant` cannot.
        match Instant::now().checked_add(wait) {
            Some(end) => tokio::time::sleep_until(end),
            None => tokio::time::sleep(wait),
        }
    }
}
