use core::error::Error;
use core::fmt;
use core::time::Duration;

use super::{Classify, Reason, Tag, Verdict};

/// An error with its verdict attached where it happened.
///
/// It displays as its cause, and the cause is its `source`.
///
/// ```
/// use backoff_core::{Classified, Classify};
/// use core::time::Duration;
///
/// let error = Classified::retry_after("slow down", Duration::from_secs(2));
/// assert_eq!(error.classify().retry_after(), Some(Duration::from_secs(2)));
/// assert_eq!(error.to_string(), "slow down");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Classified<E> {
    cause: E,
    verdict: Tag,
}

impl<E> Classified<E> {
    /// Attaches any verdict.
    pub const fn new(cause: E, verdict: Verdict) -> Self {
        let verdict = Tag::new(verdict);
        Self { cause, verdict }
    }

    /// A rate limit, with the server's hint.
    pub const fn retry_after(cause: E, hint: Duration) -> Self {
        Self::new(cause, Verdict::retry(Reason::RateLimited).after(hint))
    }

    /// A failure worth a retry, for [`Reason::Other`].
    pub const fn transient(cause: E) -> Self {
        Self::new(cause, Verdict::retry(Reason::Other))
    }

    /// A failure that is not retried.
    pub const fn permanent(cause: E) -> Self {
        Self::new(cause, Verdict::PERMANENT)
    }

    /// The cause.
    pub const fn get_ref(&self) -> &E {
        &self.cause
    }

    /// Takes the cause.
    pub fn into_inner(self) -> E {
        self.cause
    }
}

/// Attaches the error's own verdict, so that it survives in an `anyhow::Error` or a `Box`.
impl<E: Classify> From<E> for Classified<E> {
    fn from(cause: E) -> Self {
        let verdict = cause.classify();
        Self::new(cause, verdict)
    }
}

impl<E> Classify for Classified<E> {
    fn classify(&self) -> Verdict {
        self.verdict.verdict()
    }
}

impl<E: fmt::Display> fmt::Display for Classified<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl<E: Error + 'static> Error for Classified<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.cause)
    }

    fn cause(&self) -> Option<&dyn Error> {
        Some(&self.verdict)
    }
}
