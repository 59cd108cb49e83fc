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
    /// A shutdown has begun, so the call may neither wait nor be retried.
    Draining,
    /// A stream failed after it had delivered output, and may neither restart nor resume.
    Committed,
    /// A gate, such as a breaker or a throttle, takes the server to be down. It will let an attempt
    /// through after this long.
    Unavailable(Duration),
    /// A gate refused the attempt, for this reason of its own.
    Refused(&'static str),
}

impl Stop {
    /// The stop's name, such as `retry_after_too_long`. It never changes, and holds none of the
    /// stop's data, so it suits a metric's label.
    #[must_use]
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Permanent => "permanent",
            Self::Exhausted => "exhausted",
            Self::Deadline => "deadline",
            Self::RetryAfterTooLong(_) => "retry_after_too_long",
            Self::Budget => "budget",
            Self::Cancelled => "cancelled",
            Self::Draining => "draining",
            Self::Committed => "committed",
            Self::Unavailable(_) => "unavailable",
            Self::Refused(_) => "refused",
        }
    }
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
            Self::Draining => f.write_str("shutting down"),
            Self::Committed => f.write_str("the stream failed after delivering output"),
            Self::Unavailable(wait) => {
                write!(f, "the server is taken to be down for {wait:.1?} more")
            }
            Self::Refused(why) => write!(f, "refused: {why}"),
        }
    }
}

impl core::error::Error for Stop {}
