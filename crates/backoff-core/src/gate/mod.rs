//! What many calls share, and each of their attempts must pass.
//!
//! A budget, a throttle and a breaker are gates, and a [`Gate`] of your own joins a call in the same
//! way, with `.gate(&gate)`.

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
