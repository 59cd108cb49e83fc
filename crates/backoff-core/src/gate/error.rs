use core::fmt;

/// A setting that a gate refuses. Its message names the setting and what it may be.
///
/// Each builder of a gate that panics on a bad setting has a `try_` twin that returns this.
///
/// ```
/// use backoff_core::Budget;
///
/// let error = Budget::try_new(100, -1.0).unwrap_err();
/// assert_eq!(error.to_string(), "a budget's `ratio` must be 0, or from 0.001 to 1,000");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct GateError(&'static str);

impl GateError {
    /// An error for a gate of your own.
    #[must_use]
    pub const fn new(message: &'static str) -> Self {
        Self(message)
    }

    /// The message, which a `const fn` can panic with.
    #[must_use]
    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for GateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for GateError {}

/// States what some settings must be, once: `$check` returns the error, and `$insist` panics with
/// it, which in a `const` is a compile error.
#[cfg(target_has_atomic = "32")]
macro_rules! setting_rules {
    ($check:ident, $insist:ident($($value:ident: $type:ty),*) { $($holds:expr => $message:literal,)* }) => {
        pub(super) fn $check($($value: $type),*) -> Result<(), $crate::gate::GateError> {
            $($holds.then_some(()).ok_or($crate::gate::GateError::new($message))?;)*
            Ok(())
        }

        #[track_caller]
        pub(super) const fn $insist($($value: $type),*) {
            $(assert!($holds, $message);)*
        }
    };
}

#[cfg(target_has_atomic = "32")]
pub(super) use setting_rules;
