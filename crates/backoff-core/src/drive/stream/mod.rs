//! Retried streams: failures before the first item are retried unseen, and output is never
//! repeated silently.

mod builder;
pub(crate) mod completion;
#[cfg(feature = "std")]
mod contender;
pub(crate) mod flow;
mod idle;
mod methods;
mod poll;
pub(crate) mod preamble;
pub(crate) mod source;
pub(crate) mod tab;

pub use builder::{RetryStream, resume_stream_on, retry_stream_on};
#[doc(hidden)]
pub use completion::{CompleteWhen, ProgressBy};
#[doc(hidden)]
pub use flow::Flow;
pub use futures_core::Stream;
pub(crate) use methods::stream_options;
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use preamble::Preamble;
#[doc(hidden)]
pub use source::{Once, Restart, Resume};
#[doc(hidden)]
pub use tab::CostBy;
