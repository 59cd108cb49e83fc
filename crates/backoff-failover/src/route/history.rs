//! One call's dealings with one target.

use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Gates, Outcome, Report};
use backoff_core::{Fault, Gate, Reason, Repeat};

use crate::target::TargetGates;

#[derive(Default)]
pub(super) struct History {
    pub(super) passes: <Gates<'static> as Gate>::Pass,
    standing: Standing,
    /// How many of the call's attempts have failed here, and how many of those met a rate limit.
    pub(super) failures: u32,
    pub(super) rejections: u32,
    /// Whether the latest had a hint, which no signal may shorten.
    is_hinted: bool,
    away: Away,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    #[default]
    Outside,
    Queued,
    /// It was chosen, but another of the call's gates keeps it waiting.
    Kept,
}

/// How long the call's own failures here keep it away.
#[derive(Clone, Copy, PartialEq)]
enum Away {
    Until(Duration),
    ForGood,
}

impl Default for Away {
    fn default() -> Self {
        Self::Until(Duration::ZERO)
    }
}

impl History {
    /// Whether the call may still go here, now or later.
    pub(super) fn is_eligible(&self) -> bool {
        self.away != Away::ForGood
    }

    pub(super) fn is_kept(&self) -> bool {
        self.standing == Standing::Kept
    }

    pub(super) fn is_queued(&self) -> bool {
        self.standing == Standing::Queued
    }

    /// What is left of the call's own wait before a retry here.
    pub(super) fn wait_left(&self, now: Duration) -> Duration {
        match self.away {
            Away::Until(end) => end.saturating_sub(now),
            Away::ForGood => Duration::ZERO,
        }
    }

    /// With `None`, for good.
    pub(super) fn stay_away_until(&mut self, end: Option<Duration>) {
        self.away = end.map_or(Away::ForGood, Away::Until);
    }

    /// Ends a wait that is only the schedule's.
    pub(super) fn wake(&mut self) {
        if self.is_eligible() && !self.is_hinted {
            self.away = Away::default();
        }
    }

    pub(super) fn admit(&mut self, target: &TargetGates, ask: &Ask<'_>) -> Admission {
        let ask = ask.with_retry(self.failures > 0);
        // A retry is reserved only now that it is known to come here.
        let reserved = match ask.is_retry() && self.standing == Standing::Outside {
            true => target.all.reserve(&mut self.passes, &ask),
            false => Ok(()),
        };
        let admit = |()| target.all.admit(&mut self.passes, &ask);
        let admission = reserved.map_or_else(Admission::Refuse, admit);
        match admission {
            Admission::Refuse(_) => self.leave(target),
            _ if admission.is_go() => self.standing = Standing::Outside,
            _ => self.standing = Standing::Queued,
        }
        admission
    }

    pub(super) fn end(&mut self, target: &TargetGates, report: &Report<'_>) {
        match report.outcome() {
            Outcome::Failed(verdict) => {
                self.failures = self.failures.saturating_add(1);
                if verdict.fault() == Fault::Server(Reason::RateLimited) {
                    self.rejections = self.rejections.saturating_add(1);
                }
                self.is_hinted = verdict.retry_after().is_some();
                if verdict.repeat() == Repeat::Elsewhere {
                    self.away = Away::ForGood;
                }
            }
            Outcome::NotMade => self.standing = Standing::Kept,
            _ => {}
        }
        target.all.end(&mut self.passes, report);
    }

    pub(super) fn leave(&mut self, target: &TargetGates) {
        self.standing = Standing::Outside;
        target.all.leave(&mut self.passes);
    }
}
