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
    /// A word for logs and metrics.
    #[cfg(any(feature = "tracing", feature = "metrics"))]
    pub(crate) const fn as_str(self) -> &'static str {
        match self {
            Self::Succeeded => "success",
            Self::Failed(verdict) => match verdict.fault() {
                Fault::Server(reason) => reason.as_str(),
                Fault::Request => "request",
                Fault::Denied => "denied",
                Fault::Local => "local",
            },
            Self::Abandoned(_) | Self::NotMade => "dropped",
        }
    }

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
    pub(super) actual_cost: Option<u64>,
    pub(super) clock: Option<&'a dyn Clock>,
    pub(super) later: Later<'a>,
}

impl<'a> Report<'a> {
    /// A report, for a gate's own tests or for a gate that holds others.
    #[must_use]
    pub const fn new(outcome: Outcome, clock: Option<&'a dyn Clock>) -> Self {
        Self {
            outcome,
            actual_cost: None,
            clock,
            later: NONE_LATER,
        }
    }

    /// Sets the [`actual_cost`](Self::actual_cost).
    #[must_use]
    pub const fn with_actual_cost(mut self, cost: Option<u64>) -> Self {
        self.actual_cost = cost;
        self
    }

    /// What a success really cost, if the call says so with `.actual_cost`. Otherwise the
    /// [estimate](super::Ask::cost) stands.
    #[must_use]
    pub const fn actual_cost(&self) -> Option<u64> {
        match self.outcome {
            Outcome::Succeeded => self.actual_cost,
            _ => None,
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
