//! Retries for blocking code.
//!
//! ```no_run
//! use backoff_blocking::{Policy, retry};
//! use std::net::TcpStream;
//!
//! let stream = retry(&Policy::DEFAULT, |_| TcpStream::connect("localhost:5432")).call()?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The options are the methods of [`backoff_core::blocking::Retrying`] and
//! [`backoff_core::blocking::Retrier`]. A [`CancelToken`] ends a wait from another thread.
//!
//! Features: `tracing` (default) for `.logged`, `metrics` for `.metered`, `serde` for `Config`, and
//! `stream`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod cancel;
mod thread;

use std::fmt::Display;
use std::time::Duration;

pub use backoff_core::SleepFn;
use backoff_core::blocking;
pub use backoff_core::blocking::{CancelSignal, Polling, Sleeper};
#[doc(inline)]
pub use backoff_core::common::*;
use backoff_core::options::{Applied, Detailed, With};
pub use backoff_throttle::{Throttle, Throttles};
pub use cancel::CancelToken;
pub use thread::ThreadSleeper;

/// The types of a retried iterator, needed only to name one.
#[cfg(feature = "stream")]
pub mod stream {
    pub use backoff_core::blocking::{Items, RetryStream};
    #[doc(hidden)]
    pub use backoff_core::stream::{Flow, Once, Resume};
}

/// A retried call: add options, then `.call()` it.
pub type Retrying<Op, E, O = &'static Policy, M = options::Plain, W = ()> =
    blocking::Retrying<ThreadSleeper, Op, E, O, M, W>;

/// The loop form, where the caller makes each attempt. Begin with `Retrier::new(&policy)`.
pub type Retrier<E, O = &'static Policy, M = options::Plain, W = ()> =
    blocking::Retrier<ThreadSleeper, E, O, M, W>;

/// Calls `operation` until it succeeds or `policy` stops. Add options, then `.call()` it.
///
/// ```no_run
/// use backoff_blocking::{Policy, retry};
/// use std::net::TcpStream;
///
/// let stream = retry(&Policy::DEFAULT, |_| TcpStream::connect("localhost:5432"))
///     .on_retry(|error, retry| eprintln!("{retry}: {error}"))
///     .call()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[doc = backoff_core::__options_table!()]
#[inline]
pub fn retry<P, Op, V, E>(policy: P, operation: Op) -> Retrying<Op, E, P>
where
    P: AsPolicy,
    Op: FnMut(Attempt) -> Result<V, E>,
{
    blocking::retry_on(ThreadSleeper, policy, operation)
}

/// As [`retry`], under [`Settings`]. The call can add options of its own, and its error is a
/// [`Stopped`].
pub fn retry_with<Op, V, E: Display>(
    settings: &Settings,
    operation: Op,
) -> Retrying<Op, E, With<Policy, Applied<'static, E>>, Detailed<E>>
where
    Op: FnMut(Attempt) -> Result<V, E>,
{
    retry(*settings.policy(), operation).options_of(settings)
}

/// Blocks for any length of time, unless `signal` is cancelled first: then it returns
/// [`Stop::Cancelled`].
pub fn sleep(wait: Duration, signal: impl CancelSignal) -> Result<(), Stop> {
    blocking::sleep_on(ThreadSleeper, wait, signal)
}

/// Opens an iterator of results, and retries failures before its first item unseen.
/// Add options, then iterate over it.
#[cfg(feature = "stream")]
pub fn retry_stream<P, Op, I, V, E>(
    policy: P,
    open: Op,
) -> stream::RetryStream<ThreadSleeper, V, E, stream::Flow<stream::Once<Op>>, P>
where
    P: AsPolicy,
    Op: FnMut(Attempt) -> Result<I, E>,
    I: IntoIterator<Item = Result<V, E>>,
{
    blocking::retry_stream_on(ThreadSleeper, policy, open)
}

/// As [`retry_stream`], under [`Settings`]. For [`resume_stream`], pass it `settings.policy()` and
/// add `.options_of(&settings)`.
#[cfg(feature = "stream")]
pub fn retry_stream_with<Op, I, V, E: Display>(
    settings: &Settings,
    open: Op,
) -> stream::RetryStream<
    ThreadSleeper,
    V,
    E,
    stream::Flow<stream::Once<Op>>,
    With<Policy, Applied<'static, E>>,
    Detailed<E>,
>
where
    Op: FnMut(Attempt) -> Result<I, E>,
    I: IntoIterator<Item = Result<V, E>>,
{
    retry_stream(*settings.policy(), open).options_of(settings)
}

/// Opens an iterator of results at `cursor`, and after any failure reopens it where it left off.
///
/// `advance` moves the cursor past each item as the consumer gets it.
/// Add options, then iterate over it.
#[cfg(feature = "stream")]
pub fn resume_stream<P, C, Op, A, I, V, E>(
    policy: P,
    cursor: C,
    open: Op,
    advance: A,
) -> stream::RetryStream<ThreadSleeper, V, E, stream::Flow<stream::Resume<Op, C, A>>, P>
where
    P: AsPolicy,
    C: Clone,
    Op: FnMut(Attempt, C) -> Result<I, E>,
    I: IntoIterator<Item = Result<V, E>>,
    A: FnMut(&mut C, &V),
{
    blocking::resume_stream_on(ThreadSleeper, policy, cursor, open, advance)
}
