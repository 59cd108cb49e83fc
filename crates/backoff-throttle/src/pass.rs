//! One call's dealings with a throttle. While that is idle, they only count.

use std::time::Duration;

use super::Throttle;
use super::state::Engaged;
use super::traffic::Ticket;
use super::turn::{Queued, Turn};
use backoff_core::Clock;
use backoff_core::gate::{Admission, Ask, Gate, Outcome, Permit, Quota, Report};
use backoff_core::{Fault, Reason};

/// How long a turn that was not used stays good.
const TURN_LASTS: Duration = Duration::from_secs(1);

/// Where one call stands with a [`Throttle`]: its [`Gate::Pass`].
#[derive(Clone, Debug, Default)]
pub struct ThrottlePass {
    standing: Standing,
    /// The throttle's count of rejections, just after this call's latest.
    last_rejection: Option<u32>,
    /// Whether its latest attempt was rejected.
    was_rejected: bool,
    /// How far the call's clock is behind the others, if it is a `NoClock`.
    behind: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
enum Standing {
    #[default]
    Outside,
    InLine(Queued),
    Attempting(Ticket),
    /// It had its turn, but another gate keeps it waiting. It is not running meanwhile.
    Kept(Ticket),
}

impl Gate for Throttle {
    type Pass = ThrottlePass;

    fn gauges(&self, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        let limit = |limit: Option<f64>| limit.unwrap_or(f64::INFINITY);
        let hold = self.held_until().map(|end| end.saturating_sub(clock.now()));
        let running_limit = self.running_limit().map(|most| most as f64);
        show(
            "backoff_throttle_hold_seconds",
            hold.unwrap_or_default().as_secs_f64(),
        );
        show("backoff_throttle_pace", limit(self.pace()));
        show("backoff_throttle_cost_pace", limit(self.cost_pace()));
        show("backoff_throttle_running_limit", limit(running_limit));
        show("backoff_throttle_running", self.running() as f64);
        show("backoff_throttle_waiting", self.waiting() as f64);
    }

    #[inline]
    fn admit(&self, pass: &mut ThrottlePass, ask: &Ask<'_>) -> Admission {
        if self.is_engaged() {
            return self.admit_engaged(pass, ask);
        }
        // An idle throttle's line is empty, so there is no place to give up.
        pass.standing = Standing::Attempting(self.traffic().begin(ask.cost()));
        Admission::Go
    }

    #[inline]
    fn end(&self, pass: &mut ThrottlePass, report: &Report<'_>) {
        let outcome = report.outcome();
        let ticket = match std::mem::take(&mut pass.standing) {
            Standing::Attempting(ticket) => Some(ticket),
            _ => None,
        };
        if let Some(ticket) = &ticket {
            self.traffic().end(ticket, outcome == Outcome::Succeeded);
        }
        let is_rejection = matches!(outcome, Outcome::Failed(verdict) if verdict.fault() == Fault::Server(Reason::RateLimited));
        pass.was_rejected = is_rejection;
        if is_rejection || self.is_engaged() {
            self.end_engaged(pass, ticket, report);
        }
    }

    fn covers_retry(&self, pass: &mut ThrottlePass, _: &Ask<'_>) -> bool {
        pass.was_rejected
    }

    fn leave(&self, pass: &mut ThrottlePass) {
        match std::mem::take(&mut pass.standing) {
            Standing::InLine(queued) => {
                self.change(|it| it.state.line.leave(queued.place, it.wakers))
            }
            Standing::Kept(ticket) => self.change(|it| it.give_back(&ticket)),
            other => pass.standing = other,
        }
    }

    fn overhear(&self, pass: &mut ThrottlePass, report: &Report<'_>) {
        self.leave(pass);
        self.end(pass, report);
    }

    fn detach(&self, pass: &mut ThrottlePass, _: &dyn Clock) -> Option<Permit> {
        let (throttle, mut pass) = (self.handle(), std::mem::take(pass));
        Some(Permit::new(move |report| throttle.end(&mut pass, report)))
    }

    fn hear_quota(&self, quota: &Quota, clock: &dyn Clock) {
        let now = clock.now();
        self.change(|it| it.hear_quota(quota, now));
    }
}

impl Throttle {
    #[cold]
    fn admit_engaged(&self, pass: &mut ThrottlePass, ask: &Ask<'_>) -> Admission {
        let reading = ask.now();
        self.change(|it| {
            if reading.is_zero() && !matches!(pass.standing, Standing::InLine(_)) {
                pass.behind = it.state.latest;
            }
            let now = reading.saturating_add(pass.behind);
            let queued = match pass.standing {
                Standing::InLine(queued) => Some(queued),
                Standing::Kept(ticket) => {
                    if let Some(ticket) = it.renew(&ticket, now) {
                        pass.standing = Standing::Attempting(ticket);
                        return Admission::Go;
                    }
                    it.give_back(&ticket);
                    None
                }
                _ => None,
            };
            let admission;
            (pass.standing, admission) = match it.ask(queued, ask, now) {
                Turn::Go(ticket) => (Standing::Attempting(ticket), Admission::Go),
                Turn::Wait(queued, admission) => (Standing::InLine(queued), admission),
                Turn::Stop(stop) => (Standing::Outside, Admission::Refuse(stop)),
            };
            admission
        })
    }

    #[cold]
    fn end_engaged(&self, pass: &mut ThrottlePass, ticket: Option<Ticket>, report: &Report<'_>) {
        let now = report.now().map(|now| now.saturating_add(pass.behind));
        if let (Outcome::NotMade, Some(ticket)) = (report.outcome(), ticket) {
            pass.standing = Standing::Kept(ticket);
        }
        self.change(|it| {
            let now = now.unwrap_or(it.state.latest);
            it.ended(
                ticket.as_ref(),
                report.outcome(),
                &mut pass.last_rejection,
                now,
            );
        });
    }
}

impl Engaged<'_> {
    /// A turn that was kept is good if it is recent, and nothing has tightened since.
    fn renew(&mut self, kept: &Ticket, now: Duration) -> Option<Ticket> {
        let is_recent = kept
            .at
            .is_some_and(|at| now.saturating_sub(at) <= TURN_LASTS);
        let learner = self.state.learner.as_ref();
        let has_slowed = learner.is_some_and(|learner| learner.has_slowed_since(kept.number));
        let is_held = self.state.part.as_ref().and_then(|it| it.held_until()) > Some(now);
        let has_slot = self
            .running_limit()
            .is_none_or(|most| self.traffic.running() < most);
        (is_recent && !has_slowed && !is_held && has_slot && self.recount(kept, now)).then(|| {
            Ticket {
                at: kept.at,
                recounted: Some(now),
                stamp: kept.stamp,
                ..self.traffic.begin(kept.cost)
            }
        })
    }
}

#[cfg(test)]
mod tests;
