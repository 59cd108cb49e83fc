use core::error::Error;
use core::fmt;

use crate::chain::Tag;
use crate::{Classify, Reason, Stop, Verdict};

/// The error of a call that can end without a fresh error: why it stopped, and the latest error.
///
/// It classifies as permanent, so a retry around a retry does not multiply the calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stopped<E> {
    pub(crate) stop: Stop,
    pub(crate) attempts: u32,
    pub(crate) reason: Option<Reason>,
    pub(crate) error: Option<E>,
    /// Whether `error` is the last attempt's.
    pub(crate) fresh: bool,
}

impl<E> Stopped<E> {
    /// Why the retries ended.
    #[must_use]
    pub const fn stop(&self) -> Stop {
        self.stop
    }

    /// How many calls were made, a dropped one included. `reset_after` does not reset it.
    #[must_use]
    pub const fn attempts(&self) -> u32 {
        self.attempts
    }

    /// The reason of the latest failure, unless it was permanent. This is how a timeout or a cut
    /// stream shows, since neither has an error of the caller's.
    #[must_use]
    pub const fn reason(&self) -> Option<Reason> {
        self.reason
    }

    /// The latest error that an attempt returned, if any did. It is an earlier attempt's if the
    /// last one was dropped or cut short.
    #[must_use]
    pub const fn error(&self) -> Option<&E> {
        self.error.as_ref()
    }

    /// Takes the latest error that an attempt returned, if any did.
    #[must_use]
    pub fn into_error(self) -> Option<E> {
        self.error
    }

    /// Converts the error inside, and keeps the rest.
    pub fn map<F>(self, convert: impl FnOnce(E) -> F) -> Stopped<F> {
        Stopped {
            stop: self.stop,
            attempts: self.attempts,
            reason: self.reason,
            error: self.error.map(convert),
            fresh: self.fresh,
        }
    }

    /// Lets `?` take a `Stopped<anyhow::Error>` or a `Stopped<Box<dyn Error + Send + Sync>>`.
    ///
    /// `Stopped<E>` is an `Error` only if `E` is one, and those two are not. Write
    /// `.map_err(Stopped::erased)?`.
    #[cfg(feature = "std")]
    pub fn erased(self) -> Stopped<std::sync::Arc<dyn Error + Send + Sync>>
    where
        E: Into<std::boxed::Box<dyn Error + Send + Sync>>,
    {
        self.map(|error| error.into().into())
    }
}

impl<E> Classify for Stopped<E> {
    fn classify(&self) -> Verdict {
        Verdict::PERMANENT
    }
}

impl<E: fmt::Display> fmt::Display for Stopped<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.attempts == 1 { "" } else { "s" };
        write!(
            f,
            "stopped after {} attempt{plural}: {}",
            self.attempts, self.stop
        )?;
        if let Some(reason) = self.reason {
            write!(f, " ({reason})")?;
        }
        match &self.error {
            Some(error) if self.fresh => write!(f, ": {error}"),
            Some(error) => write!(f, "; an earlier attempt's error: {error}"),
            None => Ok(()),
        }
    }
}

impl<E: Error + 'static> Error for Stopped<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.error.as_ref().map(|error| error as _)
    }

    fn cause(&self) -> Option<&dyn Error> {
        Some(&const { Tag::new(Verdict::PERMANENT) })
    }
}
