use core::fmt;
use core::time::Duration;

/// Why the retries ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Stop {
    /// The failure is permanent, or its reason is outside the policy's `only`.
    Permanent,
    /// The policy's attempts are spent.
    Exhausted,
    /// The policy's deadline or the call's timeout has passed, or would during the next wait.
    Deadline,
    /// The server asked for this wait, which is more than the policy's `max_retry_after`.
    RetryAfterTooLong(Duration),
    /// The shared budget has no retry left.
    Budget,
    /// The caller's signal fired.
    Cancelled,
    /// A stream failed after it had delivered output, and may neither restart nor resume.
    Committed,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Permanent => f.write_str("the failure is not retryable"),
            Self::Exhausted => f.write_str("no attempts are left"),
            Self::Deadline => f.write_str("out of time"),
            Self::RetryAfterTooLong(hint) => {
                write!(f, "the server asked for too long a wait ({hint:?})")
            }
            Self::Budget => f.write_str("the retry budget is spent"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Committed => f.write_str("the stream failed after delivering output"),
        }
    }
}

impl core::error::Error for Stop {}
