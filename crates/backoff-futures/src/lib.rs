//! Retries on any executor, and in browsers and Node, with futures-timer.
//!
//! ```
//! use backoff_futures::{Policy, Reason, retry};
//! # async fn fetch() -> Result<u32, Reason> { Ok(7) }
//!
//! let answer = futures::executor::block_on(retry(&Policy::DEFAULT, |_| fetch()))?;
//! # Ok::<(), Reason>(())
//! ```
//!
//! The options are the methods of [`backoff_core::Retrying`] and [`backoff_core::Retrier`].
//! Natively, one background thread times all waits. On `wasm32-unknown-unknown`, waits, the clock
//! and the jitter's seed come from JavaScript, with no feature to turn on.
//!
//! Features: `tracing` (default) for `.logged`, `metrics` for `.metered`, `serde` for `Config`, and
//! `stream`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod sleep;
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod web;

use std::time::Duration;

pub use sleep::FuturesSleep;
// This hides core's `StdClock`, which would panic here.
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
pub use web::StdClock;

pub use backoff_throttle::{Throttle, Throttles};

backoff_core::adapter! {
    /// ```
    /// use backoff_futures::{Policy, Reason, Stopped, retry};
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
    FuturesTimer
}

/// The system's clock and futures-timer's timer.
#[derive(Clone, Copy, Debug, Default)]
pub struct FuturesTimer;

impl Clock for FuturesTimer {
    fn now(&self) -> Duration {
        StdClock.now()
    }
}

impl Timer for FuturesTimer {
    type Sleep = FuturesSleep;

    fn sleep(&mut self, wait: Duration) -> FuturesSleep {
        FuturesSleep::new(wait)
    }
}
