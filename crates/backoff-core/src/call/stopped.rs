use core::error::Error;
use core::fmt;

use crate::failure::{Classify, Reason, Stop, Tag, Verdict};

/// The error of a call that can end without a fresh error: why it stopped, and the latest error.
///
/// A retry around a retry does not multiply the calls: its verdict has no reason to retry. That still
/// says what happened, for an outer call's gates, and whether a failover may try another server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stopped<E> {
    pub(crate) stop: Stop,
    pub(crate) attempts: u32,
    pub(crate) reason: Option<Reason>,
    pub(crate) verdict: Tag,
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

    /// The latest error that an attempt returned, if any did. It is an earlier attempt's unless
    /// [`is_fresh`](Self::is_fresh).
    #[must_use]
    pub const fn error(&self) -> Option<&E> {
        self.error.as_ref()
    }

    /// Takes the latest error that an attempt returned, if any did.
    ///
    /// **It may be an earlier attempt's.** If the last attempt timed out, it may have done its
    /// work, whatever this error says: see [`is_fresh`](Self::is_fresh), or use
    /// [`flatten`](Self::flatten).
    #[must_use]
    pub fn into_error(self) -> Option<E> {
        self.error
    }

    /// Whether the [`error`](Self::error) is the last attempt's. It is not if there is none, or if
    /// the last attempt was dropped, timed out or was cut short.
    #[must_use]
    pub const fn is_fresh(&self) -> bool {
        self.fresh && self.error.is_some()
    }

    /// Becomes the caller's own error, as in `.map_err(Stopped::flatten)?`.
    ///
    /// That is the last attempt's error, or else one made from the [`stop`](Self::stop): if the
    /// last attempt returned none, or the call was cancelled. It is never an earlier attempt's.
    /// The result is classified as any `E` is, so an outer retry may repeat the call.
    pub fn flatten(self) -> E
    where
        E: From<Stop>,
    {
        self.flatten_with(|stopped| stopped.stop.into())
    }

    /// As [`flatten`](Self::flatten), for an error that `make` builds. It can see the
    /// [`reason`](Self::reason), and so tell a timeout from a refusal.
    pub fn flatten_with(mut self, make: impl FnOnce(Self) -> E) -> E {
        let is_last_word = self.fresh && self.stop != Stop::Cancelled;
        (self.error.take_if(|_| is_last_word)).unwrap_or_else(|| make(self))
    }

    /// Converts the error inside, and keeps the rest.
    pub fn map<F>(self, convert: impl FnOnce(E) -> F) -> Stopped<F> {
        Stopped {
            stop: self.stop,
            attempts: self.attempts,
            reason: self.reason,
            verdict: self.verdict,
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
        self.verdict.verdict()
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
            Some(_) if self.fresh => f.write_str(": ")?,
            Some(_) => f.write_str("; an earlier attempt's error: ")?,
            None => {}
        }
        match &self.error {
            // An error may show more, or less, in its alternate form.
            Some(error) if f.alternate() => write!(f, "{error:#}"),
            Some(error) => write!(f, "{error}"),
            None => Ok(()),
        }
    }
}

impl<E: Error + 'static> Error for Stopped<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.error.as_ref().map(|error| error as _)
    }

    fn cause(&self) -> Option<&dyn Error> {
        Some(&self.verdict)
    }
}

/// Lets `?` take a `Stopped` where an `io::Error` is returned. The error holds the `Stopped`, and
/// so is not retried.
///
/// Its kind is that of the last attempt's error, if that is an `io::Error`. Otherwise it is
/// `TimedOut` after a timeout or a deadline, `UnexpectedEof` after a cut, and else `Other`.
#[cfg(feature = "std")]
impl<E> From<Stopped<E>> for std::io::Error
where
    E: Into<std::boxed::Box<dyn Error + Send + Sync>>,
{
    fn from(stopped: Stopped<E>) -> Self {
        use std::io::ErrorKind;
        let stopped = stopped.erased();
        let last = stopped.error().filter(|_| stopped.fresh);
        let own = last.and_then(|error| error.downcast_ref::<Self>());
        let kind = match (stopped.stop, own, stopped.reason) {
            (Stop::Cancelled, ..) => ErrorKind::Other,
            (_, Some(error), _) => error.kind(),
            (Stop::Deadline, ..) | (.., Some(Reason::Timeout)) => ErrorKind::TimedOut,
            (.., Some(Reason::StreamIncomplete)) => ErrorKind::UnexpectedEof,
            _ => ErrorKind::Other,
        };
        Self::new(kind, stopped)
    }
}
