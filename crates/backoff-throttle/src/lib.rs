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

// Three things say when the next attempt may begin, and the latest of them wins: the limits that
// the user knows (`known`), the quotas that the server tells of (`told`), and what its rejections
// teach (`learn`). `state` joins them. `line` says whose that turn is, `turn` answers a caller who
// asks, and `pass` is one call's view of it all.

#![forbid(unsafe_code)]

mod call_time;
#[cfg(test)]
mod caller;
mod dismissals;
mod keyed;
mod known;
mod learn;
mod line;
mod pass;
mod seconds;
pub mod share;
mod state;
#[cfg(test)]
mod tests;
mod throttle;
mod told;
mod traffic;
mod turn;

pub use keyed::Throttles;
pub use throttle::Throttle;
