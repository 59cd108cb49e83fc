//! What a call keeps of its failures, and returns when it stops.

use core::time::Duration;

use super::stopped::Stopped;
use crate::failure::{Fault, Reason, Repeat, Stop, Tag, Verdict};

/// No other crate can name or make this, so none can call or write a method that takes it.
#[derive(Debug)]
pub struct Seal;

/// What a call that fails with `E` returns: [`Plain`] or [`Detailed`]. It is sealed.
pub trait Output<E> {
    /// `E` itself, or [`Stopped<E>`].
    type Error;

    /// `None` if the call can end only on a fresh error. Every option that can end it otherwise
    /// makes the output `Detailed`, so the code for those is left out of a plain call.
    #[doc(hidden)]
    fn detail(&mut self, _: Seal) -> Option<&mut Detailed<E>>;

    #[doc(hidden)]
    fn detailed(&self, _: Seal) -> Option<&Detailed<E>>;

    #[doc(hidden)]
    fn finish(&mut self, _: Seal, stop: Stop, error: Option<E>) -> Self::Error;
}

/// The call returns its last error, unchanged.
#[derive(Clone, Debug)]
pub struct Plain(pub(crate) ());

impl<E> Output<E> for Plain {
    type Error = E;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn detail(&mut self, _: Seal) -> Option<&mut Detailed<E>> {
        None
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn detailed(&self, _: Seal) -> Option<&Detailed<E>> {
        None
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish(&mut self, _: Seal, _: Stop, error: Option<E>) -> E {
        error.expect("a plain call ends only on a fresh error")
    }
}

/// The call returns [`Stopped`].
#[derive(Clone, Debug)]
pub struct Detailed<E> {
    attempts: u32,
    pub(super) reason: Option<Reason>,
    /// The last attempt's.
    verdict: Verdict,
    pub(super) latest: Option<E>,
    /// Whether `latest` is the last attempt's.
    fresh: bool,
    /// Whether any attempt was dropped for taking too long.
    pub(super) has_timed_out: bool,
    /// When the call began, if it has a `.timeout`.
    pub(super) began: Duration,
    /// Since when its operation has been unable to send.
    pub(super) unready_since: Duration,
    /// When the wait at a gate was last said to end, if that was known.
    pub(super) announced: Option<Duration>,
    /// When an async caller's timer will make it ask its gates again.
    pub(crate) asks_at: Option<Duration>,
}

impl<E> Detailed<E> {
    pub(crate) const fn new() -> Self {
        Self {
            attempts: 0,
            reason: None,
            verdict: Verdict::retry(Reason::Other).with_fault(Fault::Local),
            latest: None,
            fresh: false,
            has_timed_out: false,
            began: Duration::ZERO,
            unready_since: Duration::ZERO,
            announced: None,
            asks_at: None,
        }
    }

    /// Counts attempts that ended without success.
    pub(super) fn count(&mut self, attempts: u32, verdict: Verdict) {
        self.attempts = self.attempts.saturating_add(attempts);
        (self.verdict, self.fresh, self.asks_at) = (verdict, false, None);
    }

    pub(super) fn keep(&mut self, error: Option<E>) {
        if error.is_some() {
            (self.latest, self.fresh) = (error, true);
        }
    }
}

impl<E> Output<E> for Detailed<E> {
    type Error = Stopped<E>;

    fn detail(&mut self, _: Seal) -> Option<&mut Self> {
        Some(self)
    }

    fn detailed(&self, _: Seal) -> Option<&Self> {
        Some(self)
    }

    fn finish(&mut self, _: Seal, stop: Stop, error: Option<E>) -> Stopped<E> {
        self.keep(error);
        let repeat = match (stop, self.verdict.repeat()) {
            (Stop::Cancelled | Stop::Draining | Stop::Committed, _) | (_, Repeat::Never) => {
                Repeat::Never
            }
            _ => Repeat::Elsewhere,
        };
        Stopped {
            stop,
            attempts: self.attempts,
            reason: self.reason,
            verdict: Tag::new(self.verdict.with_repeat(repeat)),
            error: self.latest.take(),
            fresh: self.fresh,
        }
    }
}
