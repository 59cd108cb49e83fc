//! All that an engaged throttle knows: its limiter, its queue, and in a fleet its lease.

use std::time::Duration;

use backoff_core::gate::{Outcome, Quota};
use backoff_core::{Fault, Reason, Stop};

use crate::call_time::CallTime;
use crate::fleet::Membership;
use crate::limiter::{Acceptance, Limiter, News, Reading, Rejection};
use crate::limits::Limits;
use crate::queue::{Queue, Wakers, Want};
use crate::refusals::Refusals;
use crate::seconds::{after, between};
use crate::traffic::{Ticket, Traffic};
use crate::unsettled::Unsettled;
use crate::usage::Usage;

#[derive(Debug, Default)]
pub(crate) struct State {
    /// While it is in touch with a fleet, this is only the latest copy of the fleet's.
    pub(crate) limiter: Limiter,
    pub(crate) unsettled: Unsettled,
    pub(crate) queue: Queue,
    pub(crate) call_time: CallTime,
    pub(crate) refusals: Refusals,
    pub(crate) fleet: Option<Box<Membership>>,
    /// Those of `set_limits`, here or elsewhere in its fleet.
    pub(crate) changed_limits: Option<Limits>,
    /// The latest time that any caller has read.
    pub(crate) latest: Duration,
}

/// A throttle's state under its lock, with the parts that need none.
pub(crate) struct Engaged<'a> {
    pub(crate) state: &'a mut State,
    pub(crate) limits: Limits,
    pub(crate) traffic: &'a Traffic,
    pub(crate) wakers: &'a mut Wakers,
}

/// When an engaged throttle let an attempt go, and how often its law had cut by then.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp {
    pub(crate) at: Duration,
    pub(crate) cuts: u32,
}

pub(crate) fn is_rejection(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Failed(it) if it.fault() == Fault::Server(Reason::RateLimited))
}

impl Engaged<'_> {
    /// Moves the time on to `now`, and settles each attempt at the moment that it was due.
    pub(crate) fn saw(&mut self, now: Duration) {
        let now = now.max(self.state.latest);
        loop {
            let state = &mut *self.state;
            let due = (state.unsettled.due(state.limiter.lag())).filter(|due| *due <= now);
            let elapsed = due.unwrap_or(now).saturating_sub(state.latest);
            if !elapsed.is_zero() {
                state.limiter.advance(elapsed, state.queue.len() > 0);
                state.latest += elapsed;
            }
            if due.is_none() {
                break;
            }
            state
                .unsettled
                .pop(state.latest)
                .inspect(|news| self.hear(news));
        }
        self.state.limiter.windows.name(&self.limits);
        if let Some(fleet) = &mut self.state.fleet {
            fleet.saw(&mut self.state.limiter, now);
        }
    }

    /// When an attempt may begin after `before`, if there is no news first.
    pub(crate) fn turn(&self, before: Usage, want @ Want { cost, .. }: Want) -> Duration {
        let (limiter, in_flight) = (&self.state.limiter, self.traffic.in_flight());
        if !self.has_slot(before.requests) {
            return Duration::MAX;
        }
        let leased = (self.state.fleet.as_ref()).and_then(|it| it.turn(limiter, before, cost));
        match leased {
            Some(leased) => leased.max(self.after(limiter.sure_wait(cost, 0))),
            None => {
                let wait = limiter.wait(before, cost, self.in_flight_for_law(in_flight));
                self.after(wait.max(limiter.spread(before, want)))
            }
        }
    }

    /// When the head of the queue should ask again, though its turn seems later.
    pub(crate) fn recheck(&self) -> Duration {
        let State { limiter, fleet, .. } = &*self.state;
        let settles = self.state.unsettled.due(limiter.lag());
        let times = [
            settles.filter(|_| limiter.has_law()),
            fleet.as_ref().and_then(|it| it.gives_up_at()),
        ];
        (times.into_iter().flatten()).fold(self.after(limiter.recheck()), Duration::min)
    }

    /// When a caller can expect to go, after `before`.
    pub(crate) fn expected(&self, before: Usage, want: Want, now: Duration) -> Duration {
        let (state, in_flight) = (&*self.state, self.traffic.in_flight());
        let all = state.fleet.as_ref().map_or(before, |it| it.ahead(before));
        let forecast = state.limiter.forecast(all, want.cost, in_flight);
        let paced = self.after(forecast.max(state.limiter.spread(all, want)));
        let slot = self.slots().map(|most| {
            let to_end = (in_flight + before.requests + 1).saturating_sub(most);
            after(now, state.call_time.usual() * to_end as f64 / most as f64)
        });
        paced.max(slot.unwrap_or(now))
    }

    /// Whether one more could be in flight, after so many others.
    pub(crate) fn has_slot(&self, before: u64) -> bool {
        let leased = self.state.fleet.as_ref().and_then(|it| it.leased_slots());
        let in_flight = self.traffic.in_flight().saturating_add(before);
        (self.slots().into_iter().chain(leased)).all(|most| in_flight < most)
    }

    /// Begins an attempt, whose turn must have come.
    pub(crate) fn begin(&mut self, cost: u64) -> (Ticket, Stamp) {
        let (ticket, others) = (self.traffic.begin(cost), self.in_flight_for_law(0));
        let state = &mut *self.state;
        let (at, cuts) = (state.latest, state.limiter.cuts());
        state.limiter.take(Usage::of(cost), Duration::ZERO);
        let presumed = Acceptance::of(cost, cuts, others.saturating_add(ticket.beside));
        state.unsettled.push(ticket.number, at, presumed);
        (state.fleet.iter_mut()).for_each(|it| it.spend(cost, ticket.beside + 1));
        (ticket, Stamp { at, cuts })
    }

    /// Counts what an attempt really cost, in place of its estimate.
    pub(crate) fn correct(&mut self, estimate: u64, actual: u64, stamp: Stamp) {
        let Some(owed) = actual.checked_sub(estimate).map(Usage::only_cost) else {
            return self.give_back(Usage::only_cost(estimate - actual), stamp);
        };
        self.state.limiter.take(owed, Duration::ZERO);
        (self.state.fleet.iter_mut()).for_each(|it| it.owe(owed));
    }

    /// Replaces the known limits.
    pub(crate) fn set_limits(&mut self, limits: Limits) {
        self.state.limiter.windows.replace(&self.limits, &limits);
        (self.limits, self.state.changed_limits) = (limits, Some(limits));
        (self.state.fleet.iter_mut()).for_each(|it| it.change_limits());
    }

    /// An attempt that had its permit did not use this much of it.
    pub(crate) fn give_back(&mut self, usage: Usage, stamp: Stamp) {
        let state = &mut *self.state;
        let ago = state.latest.saturating_sub(stamp.at);
        state.limiter.give_back(usage, ago);
        (state.fleet.iter_mut()).for_each(|it| it.give_back(usage, stamp.at));
    }

    /// An attempt has no ticket if it never asked, and no stamp if the throttle was idle.
    pub(crate) fn ended(&mut self, ticket: Option<Ticket>, stamp: Option<Stamp>, how: Outcome) {
        let now = self.state.latest;
        let took = stamp.map(|it| between(it.at, now));
        match (how, took) {
            (Outcome::Succeeded, Some(took)) => self.state.call_time.finished(took),
            (Outcome::Abandoned(Some(Stop::Deadline)), Some(took)) => {
                self.state.call_time.cut_short(took);
            }
            _ => {}
        }
        match (how, ticket) {
            (Outcome::Failed(verdict), _) if is_rejection(how) => {
                let rejection = Rejection {
                    cost: ticket.map_or(0, |it| it.cost),
                    cuts: stamp.map_or(0, |it| it.cuts),
                    beside: self.in_flight_for_law(ticket.map_or(0, |it| it.beside)),
                    took,
                    ago: 0.0,
                    hint: verdict.retry_after().unwrap_or_default().as_secs_f64(),
                    was_presumed: false,
                };
                self.rejected(ticket, rejection);
            }
            (Outcome::NotMade, Some(ticket)) => self.state.unsettled.withdraw(ticket.number, now),
            (_, Some(ticket)) => self.state.unsettled.accept(ticket.number, now),
            (_, None) => {}
        }
        self.saw(now);
    }

    pub(crate) fn hold_until(&mut self, until: Duration) {
        if let Some(wait) = until.checked_sub(self.state.latest) {
            (self.state.fleet.iter_mut()).for_each(|it| it.hold_until(until));
            self.telling_of_delay(|state| state.limiter.hold_for(wait));
        }
    }

    pub(crate) fn hear_quota(&mut self, quota: Quota) {
        self.hear(&News::Quota(Reading {
            quota,
            in_flight: self.traffic.usage_in_flight(),
            call_time: self.state.call_time.enough(),
        }));
    }

    /// Wakes the callers who show their waits, if `change` holds them or cuts the pace.
    pub(crate) fn telling_of_delay(&mut self, change: impl FnOnce(&mut State)) {
        let now = self.state.latest;
        let delays = |it: &State| (it.limiter.held_until(now).max(Some(now)), it.limiter.cuts());
        let before = delays(self.state);
        change(self.state);
        let after = delays(self.state);
        if after.0 > before.0 || after.1 > before.1 {
            let end = self.expected(self.state.queue.usage(), Want::default(), now);
            self.state.queue.wake_watched(end, now, self.wakers);
        }
    }

    /// Ends each change. Returns whether the throttle is still engaged.
    pub(crate) fn settle(&mut self) -> bool {
        self.ring_for_exchange();
        let state = &mut *self.state;
        let Some(head) = state.queue.head() else {
            state.refusals = Refusals::new();
            return !(state.limiter.is_idle() && state.fleet.is_none() && self.limits.are_none());
        };
        let times = [self.turn(Usage::NONE, head), self.recheck()];
        let [turn, recheck] = times.map(|time| time.max(self.state.latest));
        self.state.queue.wake_front(turn, recheck, self.wakers);
        true
    }

    /// The time after a wait. No wait is no later than any caller's reading of the clock.
    pub(crate) fn after(&self, wait: Duration) -> Duration {
        match wait.is_zero() {
            true => Duration::ZERO,
            false => self.state.latest.saturating_add(wait),
        }
    }

    fn rejected(&mut self, ticket: Option<Ticket>, mut rejection: Rejection) {
        let state = &mut *self.state;
        if ticket.is_some_and(|it| state.unsettled.reject(it.number, state.latest, rejection)) {
            return;
        }
        (rejection.was_presumed, rejection.ago) =
            (rejection.took.is_some(), rejection.took.unwrap_or(0.0));
        if rejection.took.is_none() {
            state.limiter.count_accepted(self.traffic.successes());
        }
        // An idle throttle kept no list. Those still in flight tell whether this was a stray.
        if let Some(ticket) = ticket.filter(|it| state.unsettled.has_none_after(it.number)) {
            let presumed = Acceptance::of(self.traffic.usage_in_flight().mean_cost(), 0, 0);
            for number in self.traffic.latest_after(ticket.number) {
                state.unsettled.push(number, state.latest, presumed);
            }
        }
        self.hear(&News::Rejected(rejection));
    }

    fn hear(&mut self, news: &News) {
        self.telling_of_delay(|state| {
            let was_probing = state.limiter.is_probing();
            state.limiter.hear(news);
            if let Some(fleet) = &mut state.fleet {
                fleet.note(news, was_probing || state.limiter.is_closed());
            }
        });
    }

    /// The most that this process may have in flight, by the known limit.
    pub(crate) fn slots(&self) -> Option<u64> {
        let most = self.limits.running? as u64;
        Some(
            self.state
                .fleet
                .as_ref()
                .map_or(most, |it| it.share_of(most)),
        )
    }

    fn in_flight_for_law(&self, own: u64) -> u64 {
        let others = self.state.fleet.as_ref().map(|it| it.others_in_flight());
        own.saturating_add(others.unwrap_or(0))
    }
}
