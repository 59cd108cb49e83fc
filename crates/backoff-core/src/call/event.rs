//! What a call's observers, and through them a caller's hooks, are shown.

use core::time::Duration;

use super::attempt::Attempt;
use crate::failure::{Reason, Stop};
use crate::gate::Outcome;
use crate::policy::Retry;
use crate::policy::decision::Tally;

/// What has just happened in a call, in the order that it can.
#[cfg_attr(
    not(all(feature = "metrics", feature = "tracing")),
    allow(dead_code, reason = "some is only logged or metered")
)]
pub(crate) enum Step<'a, E> {
    /// A later option has the same job, so only that one is to do it.
    Replaced {
        is_logged: bool,
        is_metered: bool,
    },
    Begin,
    /// The call would begin an attempt.
    Ask,
    /// A wait is about to begin, or has grown.
    Wait(Waiting),
    Attempt,
    /// For `.logged`: an attempt has passed the gates, for the target of this name if one was chosen.
    Admitted(Attempt, Option<&'a str>),
    Outcome(Outcome),
    /// For `.metered`: an attempt at the target of this name ended so, after this long.
    AtTarget(&'a str, Outcome, Duration),
    /// While there is a hedge, each step concerns one of the two attempts. `Fork` makes a place for the
    /// hedge and turns to it, `Switch` turns to the other, and `Join` does so for good.
    Fork,
    Switch,
    Join,
    Hedge,
    HedgeWon,
    /// One of the two failed. Its `hint` holds for a retry after the other.
    Outlived {
        error: Option<&'a E>,
        hint: Option<Duration>,
    },
    /// The count starts again.
    Reset,
    /// The policy that this reason has to itself allowed a retry, and this is now its count.
    Counted(Reason, Tally),
    /// With `is_polling`, it follows a value that was not ready, and no failure.
    Retry {
        retry: Retry,
        error: Option<&'a E>,
        is_polling: bool,
    },
    /// With no stop, the call succeeded.
    End {
        stop: Option<Stop>,
        error: Option<&'a E>,
    },
    /// For `.metered`: the name and value of a gauge, which may be of a target's gate.
    Gauge(Option<&'a str>, &'static str, f64),
}

#[cfg(feature = "std")]
impl<'a, E> Step<'a, E> {
    /// The same step, for an observer of another type of error, which is kept in `place`.
    pub(crate) fn map<F>(self, place: &'a mut Option<F>, convert: fn(&E) -> F) -> Step<'a, F> {
        let show = move |error: Option<&E>| error.map(move |error| &*place.insert(convert(error)));
        match self {
            Self::Replaced {
                is_logged,
                is_metered,
            } => Step::Replaced {
                is_logged,
                is_metered,
            },
            Self::Begin => Step::Begin,
            Self::Ask => Step::Ask,
            Self::Wait(waiting) => Step::Wait(waiting),
            Self::Attempt => Step::Attempt,
            Self::Outcome(outcome) => Step::Outcome(outcome),
            Self::Admitted(attempt, target) => Step::Admitted(attempt, target),
            Self::AtTarget(target, outcome, took) => Step::AtTarget(target, outcome, took),
            Self::Fork => Step::Fork,
            Self::Switch => Step::Switch,
            Self::Join => Step::Join,
            Self::Hedge => Step::Hedge,
            Self::HedgeWon => Step::HedgeWon,
            Self::Outlived { error, hint } => Step::Outlived {
                error: show(error),
                hint,
            },
            Self::Reset => Step::Reset,
            Self::Counted(reason, tally) => Step::Counted(reason, tally),
            Self::Retry {
                retry,
                error,
                is_polling,
            } => Step::Retry {
                retry,
                error: show(error),
                is_polling,
            },
            Self::End { stop, error } => Step::End {
                stop,
                error: show(error),
            },
            Self::Gauge(target, name, value) => Step::Gauge(target, name, value),
        }
    }
}

impl<E> Clone for Step<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Step<'_, E> {}

/// What the `.observe` option sees.
///
/// `error` is the error that the attempt just returned. It is `None` when there is none: after a
/// timeout, a cut stream or a cancelled wait.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event<'a, E> {
    /// An attempt failed, and the wait for the next is about to begin.
    #[non_exhaustive]
    Retry {
        /// The decision.
        retry: Retry,
        /// The attempt's error.
        error: Option<&'a E>,
    },
    /// An attempt is slow, and a second has begun beside it.
    Hedge,
    /// That second attempt gave the answer.
    HedgeWon,
    /// One of the two failed, and the other runs on.
    #[non_exhaustive]
    Outlived {
        /// The attempt's error.
        error: Option<&'a E>,
    },
    /// The call ended without success.
    #[non_exhaustive]
    Stop {
        /// Why it ended.
        stop: Stop,
        /// The attempt's error.
        error: Option<&'a E>,
    },
}

impl<E> Clone for Event<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Event<'_, E> {}

/// What the `.on_wait` option sees: a wait that is about to begin, or has grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Waiting {
    pub(crate) cause: WaitCause,
    pub(crate) expected: Option<Duration>,
}

impl Waiting {
    /// Why the call waits.
    #[must_use]
    pub const fn cause(&self) -> WaitCause {
        self.cause
    }

    /// How long it will take, from now. `None` at a gate that cannot tell, such as a semaphore.
    #[must_use]
    pub const fn expected(&self) -> Option<Duration> {
        self.expected
    }
}

/// Why a call waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum WaitCause {
    /// The policy's schedule, after a failure for this reason.
    Schedule(Reason),
    /// The server's hint, after a failure for this reason.
    Hint(Reason),
    /// A gate, such as a throttle, is not yet letting the attempt through.
    Gate,
}

/// What the `.on_end` option sees: how a call went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ended {
    pub(crate) attempts: u32,
    pub(crate) elapsed: Duration,
    pub(crate) waited: Duration,
    pub(crate) stop: Option<Stop>,
}

impl Ended {
    /// How many attempts were made, a dropped one included.
    #[must_use]
    pub const fn attempts(&self) -> u32 {
        self.attempts
    }

    /// The time from the call's start to its end.
    #[must_use]
    pub const fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// How much of that it spent waiting, for retries and at gates.
    #[must_use]
    pub const fn waited(&self) -> Duration {
        self.waited
    }

    /// Why the retries ended, or `None` if the call succeeded.
    #[must_use]
    pub const fn stop(&self) -> Option<Stop> {
        self.stop
    }
}
