//! The types that record a call's options. They are needed only to name a configured retry.
//!
//! A builder's type has three parts, and each option changes one or two:
//!
//! | Part | At first | Then |
//! | --- | --- | --- |
//! | `O`, the [`Options`] | the policy, as `&Policy` | wrapped in one [`With`] for each option |
//! | `M`, the [`Output`] | [`Plain`] | [`Detailed`], once a call can end without a fresh error |
//! | `W`, the [`Watch`] | `()` | [`Cancel`] and [`Alarm`]: what can interrupt an attempt |
//!
//! An option that is not used is in no part, so it costs neither space nor time. Most code can
//! write `impl Options<E>` and name nothing else here.
//!
//! The traits here are sealed, and serve only as bounds. The methods of their private supertraits
//! are not part of the API, and may change.

pub(crate) mod layer;
#[cfg(feature = "tracing")]
mod logged;
mod methods;
mod observers;
pub(crate) mod output;
pub(crate) mod shared;
pub(crate) mod stack;
mod timeouts;
pub(crate) mod watch;

#[cfg(target_has_atomic = "32")]
pub use crate::budget::Budgeted;
#[cfg(feature = "std")]
pub use crate::throttle::Throttled;
#[cfg(feature = "tracing")]
pub use logged::Logged;
pub(crate) use methods::{advisory_timeouts, async_options, blocking_options, shared_options};
pub use observers::{Observe, OnRetry};
pub use output::{Detailed, Output, Plain};
pub use shared::Shared;
pub use stack::{AnyError, Classifier, Options, Random, When, With};
pub use timeouts::{AttemptTimeout, ResetAfter, Timeout};
pub use watch::{Alarm, Cancel, Watch};
