//! One call's dealings with one target.

use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Gates, Outcome, Report};
use backoff_core::{Fault, Gate, Reason, Repeat, Stop};

use crate::target::TargetGates;

#[derive(Default)]
pub(super) struct History {
    pub(super) passes: <Gates<'static> as Gate>::Pass,
    standing: Standing,
    /// How many of the call's attempts have failed here, and how many of those met a rate limit.
    pub(super) failures: u32,
    pub(super) rejections: u32,
    /// Whether the call's other attempt is running here, while this pass is its hedge's.
    pub(super) is_taken: bool,
    /// Whether the latest had a hint, which no signal may shorten.
    is_hinted: bool,
    away: Away,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    #[default]
    Outside,
    Queued,
    /// Its queue let the call go for want of time. To join it again would only wake the others, for ever.
    TooLate,
    /// It was chosen, but another of the call's gates keeps it waiting.
    Kept,
}

/// How long the call's own failures here keep it away.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

    /// Takes in what the call's other attempt knows of this target.
    pub(super) fn learn_from(&mut self, other: &Self, is_taken: bool) {
        self.failures = self.failures.max(other.failures);
        self.rejections = self.rejections.max(other.rejections);
        if other.away > self.away {
            (self.away, self.is_hinted) = (other.away, other.is_hinted);
        }
        self.is_taken = is_taken;
    }

    /// Ends a wait that is only the schedule's.
    pub(super) fn wake(&mut self) {
        if self.is_eligible() && !self.is_hinted {
            self.away = Away::default();
        }
    }

    pub(super) fn admit(&mut self, target: &TargetGates, ask: &Ask<'_>) -> Admission {
        if self.standing == Standing::TooLate {
            return Admission::Refuse(Stop::Deadline);
        }
        let ask = ask.with_retry(self.failures > 0 || ask.is_hedge());
        // A retry is reserved only now that it is known to come here.
        let reserved = match ask.is_retry() && self.standing == Standing::Outside {
            true => target.all.reserve(&mut self.passes, &ask),
            false => Ok(()),
        };
        let admit = |()| target.all.admit(&mut self.passes, &ask);
        let admission = reserved.map_or_else(Admission::Refuse, admit);
        match admission {
            Admission::Refuse(Stop::Deadline) if self.is_queued() => {
                self.leave(target);
                self.standing = Standing::TooLate;
            }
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
                // If a retry follows, `divert` sets its wait in place of the hint.
                if verdict.repeat() == Repeat::Elsewhere {
                    self.away = Away::ForGood;
                } else if let Some((now, hint)) = report.now().zip(verdict.retry_after()) {
                    self.away = Away::Until(now.saturating_add(hint));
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
