//! What a failure means, and why a call stops.

#[cfg(feature = "alloc")]
mod boxed;
mod chain;
mod classified;
#[cfg(feature = "std")]
mod io;
mod reason;
mod stop;
mod verdict;

#[cfg(feature = "alloc")]
pub use boxed::ClassifyOrBoxed;
pub(crate) use chain::Tag;
pub use chain::{classify_error, classify_error_with, error_chain};
pub use classified::Classified;
pub use reason::Reason;
pub(crate) use reason::Reasons;
pub use stop::Stop;
pub use verdict::{Classify, Fault, Repeat, Verdict};
