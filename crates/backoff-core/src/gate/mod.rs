//! What many calls share, and each of their attempts must pass.
//!
//! A budget, a throttle and a breaker are gates, and a [`Gate`] of your own joins a call in the same
//! way, with `.gate(&gate)`. This one limits the calls at once, as a throttle's `max_running` does:
//!
//! ```
//! use backoff_core::gate::{Admission, Ask, Gate, Report};
//! use std::{sync::Mutex, task::Waker};
//!
//! /// The free places, and the callers that wait for one.
//! struct AtOnce(Mutex<(usize, Vec<Waker>)>);
//!
//! impl Gate for AtOnce {
//!     type Pass = ();
//!
//!     fn admit(&self, _: &mut (), ask: &Ask<'_>) -> Admission {
//!         let (free, waiting) = &mut *self.0.lock().unwrap();
//!         if *free > 0 {
//!             *free -= 1;
//!             return Admission::Go;
//!         }
//!         waiting.push(ask.waker());
//!         Admission::Queue { expected: None, ask_in: None }
//!     }
//!
//!     fn end(&self, _: &mut (), _: &Report<'_>) {
//!         let waiting = {
//!             let (free, waiting) = &mut *self.0.lock().unwrap();
//!             *free += 1;
//!             std::mem::take(waiting)
//!         };
//!         // All of them, since some may have gone.
//!         waiting.into_iter().for_each(Waker::wake);
//!     }
//! }
//! ```

// `contract` is the trait. `passage` keeps its promises to one gate, and `composed` to several.
mod admission;
mod ask;
#[cfg(target_has_atomic = "32")]
pub(crate) mod budget;
pub(crate) mod composed;
pub(crate) mod contract;
mod error;
#[cfg(feature = "std")]
pub(crate) mod hedge;
pub(crate) mod id;
#[cfg(feature = "std")]
mod list;
pub(crate) mod passage;
#[cfg(feature = "std")]
mod permit;
mod priority;
mod quota;
mod report;
mod shared;

pub use admission::Admission;
pub use ask::Ask;
pub use contract::Gate;
pub use error::GateError;
pub use id::GateId;
#[cfg(feature = "std")]
pub use list::Gates;
#[cfg(feature = "std")]
pub use permit::Permit;
pub use priority::Priority;
pub use quota::Quota;
pub use report::{Outcome, Report};
pub use shared::SharedGate;
