use core::time::Duration;

use super::id::{Later, NONE_LATER};
use crate::failure::{Fault, Stop, Verdict};
use crate::time::Clock;

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Outcome {
    /// It returned `Ok`, or its stream ended whole.
    Succeeded,
    /// It returned an error, was cut short, or passed its `.attempt_timeout`. Read the verdict's
    /// [`fault`](Verdict::fault), which holds whether or not the call is repeated. A server's hint is
    /// cut to the policy's `max_retry_after`, so that it cannot hold a gate for longer.
    Failed(Verdict),
    /// It was given up while it ran: for this stop, which is `Cancelled` or `Deadline`, or with
    /// none because the call was dropped or panicked.
    Abandoned(Option<Stop>),
    /// It was given up before it began, so the server saw nothing. Unless
    /// [`Gate::leave`](super::Gate::leave) follows, the caller will ask again.
    NotMade,
}

impl Outcome {
    pub(crate) fn with_hint_at_most(self, longest: Option<Duration>) -> Self {
        match (self, longest) {
            (Self::Failed(verdict), Some(longest)) if verdict.fault() != Fault::Denied => {
                Self::Failed(verdict.after(verdict.retry_after().unwrap_or_default().min(longest)))
            }
            _ => self,
        }
    }
}

/// What a [`Gate`](super::Gate) is told of an attempt that has ended.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub(super) outcome: Outcome,
    pub(super) clock: Option<&'a dyn Clock>,
    pub(super) later: Later<'a>,
}

impl<'a> Report<'a> {
    /// A report, for a gate's own tests or for a gate that holds others.
    #[must_use]
    pub const fn new(outcome: Outcome, clock: Option<&'a dyn Clock>) -> Self {
        Self {
            outcome,
            clock,
            later: NONE_LATER,
        }
    }

    /// How the attempt ended.
    #[must_use]
    pub const fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Reads the caller's clock. A success or a failure always has one; a call that is being
    /// dropped has none.
    #[must_use]
    pub fn now(&self) -> Option<Duration> {
        self.clock.map(Clock::now)
    }
}

opaque_debug!(Report<'_>);
