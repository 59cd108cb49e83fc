//! The settings that serve calls of any error type, by showing hooks the error's text.

use std::string::String;

use super::typed::TypedSettings;
use crate::policy::{AsPolicy, Policy};

/// A policy with its gates, timeouts, log name and hooks, for a client to keep in a field.
///
/// Start a call with an adapter's `retry_with`, `retry_stream_with` or `Retrier::with`,
/// and add any option to it. Clones share the gates and the hooks.
///
/// The options mean what they do on a call: gates and hooks add up, and a later timeout, name or
/// other value replaces an earlier one, so a call's own beats that of its settings. A hook runs for
/// one call at a time. Since settings serve calls of any error type that is `Display`, it sees only
/// the first 1,024 bytes of the error's text.
///
/// ```
/// use backoff_core::{ManualClock, Policy, Reason, Budget, Settings, blocking::Retrier};
/// use std::{sync::Arc, time::Duration};
///
/// let settings = Settings::new(Policy::MODEL_CALL)
///     .budget(Arc::new(Budget::new(100, 0.1)))
///     .timeout(Duration::from_secs(120))
///     .on_retry(|error, retry| eprintln!("{retry}: {error}"));
///
/// let mut retrier = Retrier::<ManualClock, Reason, _>::with(&settings).cost(500);
/// assert_eq!(retrier.wait(Reason::Network), Ok(()));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings(TypedSettings<'static, String>);

impl Settings {
    /// A policy with no options.
    pub fn new(policy: impl AsPolicy) -> Self {
        Self(TypedSettings::new(policy))
    }

    /// The policy.
    pub const fn policy(&self) -> &Policy {
        self.0.policy()
    }

    crate::settings_methods!(0: 'static, String);
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Policy::DEFAULT)
    }
}

impl<P: AsPolicy> From<P> for Settings {
    fn from(policy: P) -> Self {
        Self::new(policy)
    }
}

impl From<&Self> for Settings {
    fn from(settings: &Self) -> Self {
        settings.clone()
    }
}

impl<E: core::fmt::Display> From<&Settings> for TypedSettings<'_, E> {
    fn from(settings: &Settings) -> Self {
        Self::showing_text_to(&settings.0)
    }
}

impl<E: core::fmt::Display> From<Settings> for TypedSettings<'_, E> {
    fn from(settings: Settings) -> Self {
        Self::from(&settings)
    }
}
