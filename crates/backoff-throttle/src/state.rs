//! All that an engaged throttle knows, and when that lets the next attempt begin.

use std::time::Duration;

use super::call_time::CallTime;
use super::dismissals::Dismissals;
use super::known::{Allowances, Limits, Windows};
use super::learn::{Learner, Rejection};
use super::line::{Line, Wakers};
use super::seconds::{after, between};
use super::share::Part;
use super::told::Told;
use super::traffic::{Ticket, Traffic};
use backoff_core::gate::{Outcome, Quota};
use backoff_core::{Fault, Reason, Stop};

#[derive(Debug, Default)]
pub(super) struct State {
    /// `None` until there is a rejection or a hold, and again once they are long past.
    pub(super) learner: Option<Learner>,
    pub(super) line: Line,
    pub(super) told: Told,
    pub(super) call_time: CallTime,
    pub(super) dismissals: Dismissals,
    /// If it is shared with other processes. While they have a leader, there is no `learner`.
    pub(super) part: Option<Box<Part>>,
    requests: Windows,
    costs: Windows,
    /// The latest time that any caller has read.
    pub(super) latest: Duration,
}

/// A throttle's state under its lock, with the parts that need none.
pub(super) struct Engaged<'a> {
    pub(super) state: &'a mut State,
    pub(super) limits: &'a Limits,
    pub(super) traffic: &'a Traffic,
    pub(super) wakers: &'a mut Wakers,
}

impl State {
    /// What was spent of the known limits in their last period: of requests, and of cost.
    pub(super) fn known_spent(&self, now: Duration) -> [f64; 2] {
        [self.requests.spent(now), self.costs.spent(now)]
    }

    /// Whether a new throttle would do as well, at `now`.
    pub(super) fn is_spent(&self, now: Duration) -> bool {
        let is_quiet = self.learner.as_ref().is_none_or(|it| it.is_quiet(now));
        is_quiet
            && self.told.is_empty(now)
            && self.requests.is_empty(now)
            && self.costs.is_empty(now)
    }
}

impl Engaged<'_> {
    pub(super) fn saw(&mut self, now: Duration) {
        self.state.latest = self.state.latest.max(now);
        if let Some(part) = &mut self.state.part {
            part.begin(self.limits, now);
        }
    }

    /// When an attempt of this cost may begin, if none ends first.
    pub(super) fn turn(&self, cost: u64) -> Duration {
        if !self.has_slot() {
            return Duration::MAX;
        }
        let learned = self
            .state
            .learner
            .as_ref()
            .map(|it| it.turn(cost, self.traffic.running()));
        let learned = learned.max(self.state.part.as_ref().map(|it| it.turn(cost)));
        let news = (self.state.told.awaits_news(cost)).filter(|_| self.traffic.running() > 0);
        (self.known_turn(cost).max(self.state.told.turn(cost)))
            .max(learned.max(news).unwrap_or_default())
    }

    /// The part of [`turn`](Self::turn) that no news could bring forward.
    pub(super) fn sure_turn(&self, cost: u64) -> Duration {
        let learner = self.state.learner.as_ref();
        let hold = learner.and_then(|it| it.surely_held_until(self.traffic.running()));
        let hold = hold.max(
            self.state
                .part
                .as_ref()
                .map(|it| it.surely_held_until(self.state.latest)),
        );
        self.known_turn(cost).max(
            hold.max(self.state.told.spent_until(cost))
                .unwrap_or_default(),
        )
    }

    /// A fleet shares out the first allowance by demand, and each of the others equally.
    fn own(&self, mut allowances: Allowances) -> Allowances {
        let members = self.state.told.rivals() as u64 + 1;
        (allowances.iter_mut().skip(1).flatten())
            .for_each(|it| it.amount = (it.amount / members).max(1));
        allowances
    }

    fn known_turn(&self, cost: u64) -> Duration {
        let requests = self.state.requests.turn(self.own(self.limits.requests), 1);
        requests.max(self.state.costs.turn(self.own(self.limits.cost), cost))
    }

    pub(super) fn has_slot(&self) -> bool {
        let permit = self.state.part.as_ref().and_then(|it| it.permit());
        (permit.or(self.limits.running)).is_none_or(|most| self.traffic.running() < most)
    }

    pub(super) fn running_limit(&self) -> Option<usize> {
        let learner = self.state.learner.as_ref();
        let learned = learner.and_then(|it| it.running_limit(self.state.latest));
        let permit = self.state.part.as_ref().and_then(|it| it.permit());
        learned
            .into_iter()
            .chain(permit.or(self.limits.running))
            .min()
    }

    /// When a caller of this cost can expect to go, with others `ahead` of it.
    pub(super) fn expected(&self, ahead: usize, cost: u64, now: Duration) -> Duration {
        let State { learner, line, .. } = &*self.state;
        let first = line.head_cost().filter(|_| ahead > 0).unwrap_or(cost);
        let paced = learner
            .as_ref()
            .map(|it| after(it.turn(first, 0).max(now), it.span(ahead as f64)));

        let before = ahead as f64 * line.mean_cost();
        let requests =
            self.state
                .requests
                .last_turn(self.own(self.limits.requests), ahead as u64 + 1, now);
        // A cost that is unknown weighs nothing there.
        let own: u64 = u32::try_from(cost).unwrap_or(0).into();
        let most = (self.limits.cost.iter().flatten())
            .map(|it| it.amount)
            .min()
            .unwrap_or(0);
        let all = (before as u64).saturating_add(own.min(most));
        let costs = self
            .state
            .costs
            .last_turn(self.own(self.limits.cost), all, now);
        let told = self.state.told.last_turn(ahead as f64, before, own, now);

        let slots = self.running_limit().map(|most| {
            let to_end = (self.traffic.running() + ahead + 1).saturating_sub(most);
            after(
                now,
                self.state.call_time.usual() * to_end as f64 / most.max(1) as f64,
            )
        });
        let shared = self
            .state
            .part
            .as_ref()
            .map(|it| it.expected(ahead, before, cost));
        let times = [paced, slots, shared]
            .into_iter()
            .flatten()
            .chain([requests, costs, told]);
        times.fold(now, Duration::max)
    }

    /// Begins an attempt, whose turn must have come.
    pub(super) fn take(&mut self, cost: u64, now: Duration) -> Ticket {
        self.count(cost, now);
        let state = &mut *self.state;
        state.part.iter_mut().for_each(|it| it.take(cost, now));
        state.told.take(cost, state.call_time.enough(), now);
        let stamp = state
            .learner
            .as_mut()
            .map(|learner| learner.take(cost, now));
        if state
            .learner
            .as_ref()
            .is_none_or(|it| it.sets_no_limit(now))
        {
            state.learner.take_if(|learner| learner.is_quiet(now));
            let is_free = state.part.as_ref().is_none_or(|it| it.sets_no_limit(now));
            if is_free && self.limits.are_none() && state.told.is_empty(now) {
                // Busy callers would otherwise keep the line going for ever.
                state.line.pass_those_before(u64::MAX, self.wakers);
            }
        }
        Ticket {
            at: Some(now),
            stamp,
            ..self.traffic.begin(cost)
        }
    }

    /// Moves a kept turn to `now` in the known limits, if they have room for it then.
    pub(super) fn recount(&mut self, kept: &Ticket, now: Duration) -> bool {
        self.uncount(kept);
        let fits = self.known_turn(kept.cost) <= now;
        if fits {
            self.count(kept.cost, now);
        }
        fits
    }

    fn count(&mut self, cost: u64, now: Duration) {
        let (requests, costs) = (self.own(self.limits.requests), self.own(self.limits.cost));
        self.state.requests.take(requests, 1, now);
        self.state.costs.take(costs, cost, now);
    }

    fn uncount(&mut self, ticket: &Ticket) {
        if let Some(at) = ticket.recounted.or(ticket.at) {
            let (requests, costs) = (self.own(self.limits.requests), self.own(self.limits.cost));
            self.state.requests.give_back(requests, 1, at);
            self.state.costs.give_back(costs, ticket.cost, at);
        }
    }

    /// The server never saw an attempt that had its turn.
    pub(super) fn give_back(&mut self, ticket: &Ticket) {
        if ticket.at.is_none() {
            return;
        }
        self.uncount(ticket);
        self.state.told.give_back(ticket.cost);
        self.state
            .part
            .iter_mut()
            .for_each(|it| it.give_back(ticket.cost));
        if let Some(learner) = &mut self.state.learner {
            learner.give_back(ticket);
        }
    }

    /// `last` is the call's own note of its last rejection.
    pub(super) fn ended(
        &mut self,
        ticket: Option<&Ticket>,
        outcome: Outcome,
        last: &mut Option<u32>,
        now: Duration,
    ) {
        self.saw(now);
        let took = ticket
            .and_then(|ticket| ticket.at)
            .map(|at| between(at, now));
        match outcome {
            Outcome::Succeeded => {
                self.state
                    .part
                    .iter_mut()
                    .for_each(|it| it.succeeded(ticket));
                took.inspect(|took| self.state.call_time.finished(*took));
                if let Some(learner) = &mut self.state.learner {
                    learner.succeeded(ticket, now);
                }
            }
            Outcome::Abandoned(Some(Stop::Deadline)) => {
                took.inspect(|took| self.state.call_time.cut_short(*took));
            }
            Outcome::Failed(verdict) if verdict.fault() == Fault::Server(Reason::RateLimited) => {
                self.state.told.rejected();
                if let Some(part) = &mut self.state.part {
                    part.rejected(ticket, verdict.retry_after(), last, now);
                    if part.is_led() {
                        return;
                    }
                }
                let rejection = Rejection {
                    ticket,
                    hint: verdict.retry_after(),
                    last,
                    next: self.traffic.next(),
                    call_time: self.state.call_time.usual(),
                    now,
                };
                if self.learner(now).rejected(rejection) {
                    self.wake_watched();
                }
            }
            _ => {}
        }
    }

    pub(super) fn hold_until(&mut self, until: Duration) {
        if let Some(part) = &mut self.state.part {
            part.impose(until);
            if part.is_led() {
                return self.wake_watched();
            }
        }
        let next = self.traffic.next();
        if self.learner(until).hold_until(until, next) {
            self.wake_watched();
        }
    }

    /// Callers must wait longer than they were told.
    pub(super) fn wake_watched(&mut self) {
        let now = self.state.latest;
        let end = self.expected(self.state.line.len(), 0, now);
        self.state.line.wake_watched(end, now, self.wakers);
    }

    pub(super) fn hear_quota(&mut self, quota: &Quota, now: Duration) {
        self.saw(now);
        self.state.told.hear(quota, self.traffic, now);
        self.state
            .part
            .iter_mut()
            .for_each(|it| it.heard_quota(quota, now));
    }

    /// Ends each change. Returns whether the throttle is still engaged.
    pub(super) fn settle(&mut self) -> bool {
        if let Some(part) = &mut self.state.part {
            self.wakers.add(part.bell(self.state.line.len() > 0));
        }
        let Some(cost) = self.state.line.head_cost() else {
            self.state.dismissals = Dismissals::new();
            self.state.told.forget_stale(self.state.latest);
            let State { learner, told, .. } = &*self.state;
            return learner.is_some()
                || self.state.part.is_some()
                || !self.limits.are_none()
                || !told.is_empty(self.state.latest);
        };
        let turn = self.turn(cost).max(self.state.latest);
        self.state.line.wake_front(turn, self.wakers);
        true
    }

    pub(super) fn learner(&mut self, now: Duration) -> &mut Learner {
        let new = || Learner::new(self.traffic.next(), self.traffic.successes(), now);
        self.state.learner.get_or_insert_with(new)
    }
}

#[cfg(test)]
mod tests;
