//! Stops calling what is down, and calls something else.
//!
//! A [`Breaker`] is a gate for any call. A [`Failover`] gives each of some ranked [`Target`]s a
//! breaker and a throttle, and sends each attempt to the best that is available:
//!
//! ```
//! use backoff_failover::{Failover, Target};
//! use backoff_tokio::{Policy, Reason, TokioTimer};
//! # async fn fetch(host: &str) -> Result<u32, Reason> {
//! #     if host == "eu.example.com" { Err(Reason::Network) } else { Ok(7) }
//! # }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let regions = Failover::new([
//!     Target::new("eu", "eu.example.com"),
//!     Target::new("us", "us.example.com"),
//! ])?;
//! let call = regions.retry_on(TokioTimer, &Policy::DEFAULT, async |host, _| fetch(&host).await);
//! let answer = call.await.unwrap();
//! assert_eq!((answer.target.name(), answer.value), ("us", 7));
//! # Ok(()) }
//! ```
//!
//! It needs no runtime: a call is given the timer of whichever adapter you use.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `tracing` (default) | Logs of breakers and rests, and `.logged` |
//! | `stream` | Streams and iterators that fail over |
//! | `reqwest` | Model calls and streams through reqwest, on tokio |
//! | `metrics` | `.metered` |
//! | `serde` | A `Policy`, a `Breaker` or a `Throttle` from a file |

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod answer;
mod blame;
mod breaker;
mod failover;
mod failures;
mod lock;
#[cfg(feature = "reqwest")]
mod model;
mod rest;
mod route;
mod routed;
#[cfg(feature = "stream")]
mod stream;
mod target;

pub use answer::Answer;
#[doc(inline)]
pub use backoff_core::common::*;
#[cfg(feature = "reqwest")]
pub use backoff_reqwest;
pub use backoff_throttle::{Throttle, Throttles};
pub use blame::{Blame, Overrule};
pub use breaker::{Breaker, BreakerState};
pub use failover::{Failover, TargetCountError};
pub use failures::{Failures, TargetFailure};
#[cfg(feature = "reqwest")]
pub use model::ModelRequest;
pub use target::Target;
