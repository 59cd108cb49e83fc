//! Lets many callers share one rate limit. The std adapters and clients re-export it.
//!
//! ```
//! use backoff_core::{Clock, ManualClock, Policy, Reason, blocking::retry_on};
//! use backoff_throttle::Throttle;
//! use std::time::Duration;
//!
//! static THROTTLE: Throttle = Throttle::new().max_requests(2, Duration::from_secs(60));
//!
//! let clock = ManualClock::new();
//! for _ in 0..3 {
//!     let call = retry_on(clock.clone(), &Policy::DEFAULT, |_| Ok::<_, Reason>(()));
//!     call.throttle(&THROTTLE).call().unwrap();
//! }
//! assert_eq!(clock.now().as_secs(), 60);
//! ```

// `limiter` says when the next attempt may begin, and `queue` whose it is. `state` keeps both, and
// `admission` answers a caller from them. `gate` is one call's view of it all.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod admission;
mod call_time;
#[cfg(feature = "serde")]
mod config;
pub mod fleet;
mod gate;
mod keyed;
mod limiter;
mod limits;
mod queue;
mod refusals;
mod seconds;
mod state;
mod throttle;
mod traffic;
mod unsettled;
mod usage;

pub use keyed::Throttles;
pub use throttle::Throttle;
