//! Retries on smol's timer, async-io, which works under any executor.
//!
//! ```no_run
//! use backoff_smol::{Policy, retry};
//! use smol::net::TcpStream;
//!
//! # async fn example() -> std::io::Result<()> {
//! let stream = retry(&Policy::DEFAULT, |_| TcpStream::connect("localhost:5432")).await?;
//! # Ok(()) }
//! ```
//!
//! The options are the methods of [`backoff_core::Retrying`] and [`backoff_core::Retrier`].
//!
//! Features: `tracing` (default) for `.logged`, `metrics` for `.metered`, `serde` for `Config`, and
//! `stream`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

use std::time::Duration;

pub use backoff_throttle::{Throttle, Throttles};

backoff_core::adapter! {
    /// ```
    /// use backoff_smol::{Policy, Reason, Stopped, retry};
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
    SmolTimer
}

/// The system's clock and async-io's timer.
#[derive(Clone, Copy, Debug, Default)]
pub struct SmolTimer;

impl Clock for SmolTimer {
    fn now(&self) -> Duration {
        StdClock.now()
    }
}

impl Timer for SmolTimer {
    type Sleep = async_io::Timer;

    fn sleep(&mut self, wait: Duration) -> async_io::Timer {
        async_io::Timer::after(wait)
    }
}
