//! The types that record a call's options. They are needed only to name a configured retry.
//!
//! A builder's type has three parts, and each option changes one or two:
//!
//! | Part | At first | Then |
//! | --- | --- | --- |
//! | `O`, the [`Options`] | the policy, as `&Policy` | wrapped once for each option |
//! | `M`, the [`Output`] | [`Plain`] | [`Detailed`], once a call can end without a fresh error |
//! | `W`, the [`Watch`] | `()` | a signal or a timer that can interrupt an attempt |
//!
//! An option that is not used is in no part, so it costs neither space nor time. Write
//! `impl Options<E>` and `impl Watch<S>` for all the rest. Those traits, and [`Output`], are sealed.
//!
//! Two rules hold on every form of call:
//!
//! - **Gates add, values replace.** Each gate is passed once, however often it was given. A later
//!   timeout, name or other value replaces an earlier one.
//! - **Guards only narrow.** What the policy's `only` or `except` forbids, no option allows.

mod classifiers;
#[cfg(any(feature = "std", feature = "tracing"))]
mod excerpt;
mod gated;
#[cfg(feature = "std")]
mod hedged;
#[cfg(feature = "tracing")]
mod logged;
mod macros;
#[cfg(feature = "metrics")]
mod metered;
mod methods;
#[cfg(feature = "metrics")]
mod metric_names;
mod name;
mod observers;
mod policy_for;
#[cfg(feature = "std")]
pub(crate) mod settings;
#[cfg(feature = "std")]
pub(crate) mod shutdown;
mod stack;
mod wake;
#[cfg(feature = "std")]
pub(crate) mod wakeup;
mod watch;

/// The types that record the options. Only this workspace's signatures spell them out.
mod markers {
    #[cfg(feature = "std")]
    pub use super::hedged::*;
    #[cfg(feature = "tracing")]
    pub use super::logged::*;
    #[cfg(feature = "metrics")]
    pub use super::metered::*;
    pub use super::{
        classifiers::*, gated::*, observers::*, policy_for::*, stack::*, wake::*, watch::*,
    };
    pub use crate::call::Limit;
}

#[cfg(feature = "std")]
pub use hedged::SharedHedge;
#[doc(hidden)]
pub use markers::*;
pub(crate) use methods::{async_options, blocking_options, shared_options, timeout_options};
pub use name::Name;
#[cfg(feature = "std")]
#[doc(hidden)]
pub use settings::Applied;
#[cfg(feature = "std")]
pub use settings::TypedSettings;
pub use wake::WakeSignal;
#[doc(hidden)]
pub use watch::Room;
pub use watch::Watch;

pub use crate::call::{Detailed, Options, Output, Plain};
