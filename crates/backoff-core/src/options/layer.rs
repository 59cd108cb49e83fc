//! How an option takes part in a call.

use core::task::Waker;
use core::time::Duration;

use crate::{Clock, Event, Stop, Verdict};

/// Whether an attempt may begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Go,
    Wait {
        /// When to ask again. `Duration::MAX` means only when the waker is woken.
        ask_in: Duration,
        /// The answer cannot be `Go` sooner than this.
        at_least: Duration,
    },
}

/// The moments of a call, in order. Each does nothing unless an option needs it.
///
/// The clock is passed, not the time, so that it is read only by those that need it.
pub trait Layer<E> {
    #[inline]
    fn call_begins(&mut self, _clock: &impl Clock) {}

    /// Whether a new call may skip `call_begins`, `admit` and `attempt_begins`, and has no limit
    /// on its time. That keeps them all out of the first poll's inlined code.
    #[inline]
    fn is_open(&self) -> bool {
        true
    }

    /// Asked before each attempt until it says `Go`, and perhaps again if another layer says
    /// `Wait`. `waker` is called only by a layer that keeps the caller waiting.
    #[inline]
    fn admit(&mut self, _clock: &impl Clock, _waker: &impl Fn() -> Waker) -> Admission {
        Admission::Go
    }

    /// Whether `admit` said `Wait` and the caller is still in line.
    #[inline]
    fn is_queued(&self) -> bool {
        false
    }

    /// The caller no longer waits for admission.
    #[inline]
    fn leave(&mut self) {}

    #[inline]
    fn attempt_begins(&mut self, _clock: &impl Clock) {}

    /// The time until the running attempt is dropped.
    #[inline]
    fn attempt_left(&self, _clock: &impl Clock) -> Option<Duration> {
        None
    }

    /// The time until the whole call ends.
    #[inline]
    fn call_left(&self, _clock: &impl Clock) -> Option<Duration> {
        None
    }

    /// The attempt returned `Ok`, or its stream committed. A stream may still fail afterwards.
    #[inline]
    fn succeeded(&mut self, _clock: &impl Clock) {}

    /// The attempt failed, whether or not it will be retried.
    #[inline]
    fn failed(&mut self, _verdict: Verdict, _max_retry_after: Duration, _clock: &impl Clock) {}

    /// Whether the failed attempt, less the `silence` that ended it, lasted long enough to
    /// restart the count.
    #[inline]
    fn was_healthy(&self, _silence: Duration, _clock: &impl Clock) -> Option<bool> {
        None
    }

    /// The last word on a retry that every other rule allows.
    #[inline]
    fn permit(&mut self) -> Result<(), Stop> {
        Ok(())
    }

    #[inline]
    fn observe(&mut self, _event: Event<'_, E>) {}
}

/// Marks the options that leave the classifier and the generator as they are.
pub trait Additive {}

/// The sooner of two limits, where `None` is no limit.
#[inline]
pub(crate) fn sooner(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}
