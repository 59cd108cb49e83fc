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
    /// Checks the settings of a gate of your own. Each rule is whether it holds, and its message.
    ///
    /// # Errors
    /// With the first that does not hold.
    pub const fn unless(mut rules: &[(bool, &'static str)]) -> Result<(), Self> {
        while let [(holds, message), rest @ ..] = rules {
            if !*holds {
                return Err(Self(message));
            }
            rules = rest;
        }
        Ok(())
    }

    /// Insists on a check, in a `const fn`.
    ///
    /// # Panics
    /// With its error, which in a constant is a compile error.
    #[track_caller]
    pub const fn insist(checked: Result<(), Self>) {
        if let Err(error) = checked {
            panic!("{}", error.0);
        }
    }
}

impl fmt::Display for GateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for GateError {}

#[cfg(all(feature = "serde", feature = "std"))]
impl From<GateError> for crate::policy::ConfigError {
    fn from(error: GateError) -> Self {
        Self(error.0.into())
    }
}
