use core::fmt;
use std::format;
use std::string::{String, ToString};

use crate::policy::PolicyError;

/// Why a [`Config`](crate::Config) is not a policy, or a table is not a gate. Its message names the field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(pub(crate) String);

impl ConfigError {
    /// "`field` problem", as in "`capacity` is missing".
    #[must_use]
    pub fn new(field: &str, problem: &str) -> Self {
        Self(format!("`{field}` {problem}"))
    }
}

impl From<PolicyError> for ConfigError {
    fn from(error: PolicyError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for ConfigError {}
