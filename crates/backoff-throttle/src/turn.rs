//! The answer to a caller that asks an engaged throttle: go, wait, or give up.

use std::time::Duration;

use super::line::{Place, Waiter};
use super::seconds::after;
use super::state::Engaged;
use super::traffic::Ticket;
use backoff_core::Stop;
use backoff_core::gate::{Admission, Ask};

/// A watched caller whose turn is later than it was told asks again this often.
const RECOUNT: Duration = Duration::from_millis(250);

/// A caller in line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Queued {
    pub(super) place: Place,
    since: Duration,
    /// When it first expected to go.
    hoped: Option<Duration>,
}

pub(super) enum Turn {
    Go(Ticket),
    Wait(Queued, Admission),
    Stop(Stop),
}

impl Engaged<'_> {
    pub(super) fn ask(&mut self, queued: Option<Queued>, ask: &Ask<'_>, now: Duration) -> Turn {
        self.saw(now);
        let is_new = queued.is_none();
        let mut queued = queued.unwrap_or_else(|| Queued {
            place: self.state.line.next_place(),
            since: now,
            hoped: None,
        });
        let (place, cost) = (queued.place, ask.cost());
        let mut ahead = self.state.line.ahead_of(place);
        let first = self.state.line.head_cost().filter(|_| ahead > 0);
        let mut turn = self.turn(first.unwrap_or(cost)).max(now);
        let mut grace = None;
        if ahead == 0 {
            self.state.line.head_asked();
        } else if turn == now {
            grace = self.state.line.grace(place, now, self.wakers);
            if grace.is_none() {
                (ahead, turn) = (0, self.turn(cost).max(now));
            }
        }

        let goes = ahead == 0 && turn == now;
        let expected = if goes {
            now
        } else {
            self.expected(ahead, cost, now)
        };
        let deadline = ask.time_left().map(|left| now.saturating_add(left));
        let is_too_late = |deadline| self.is_too_late(place, is_new, cost, expected, deadline, now);
        let stop = match deadline.is_some_and(is_too_late) {
            true => Some(Stop::Deadline),
            // The server is asking for that wait, as it would with a hint.
            false => (self
                .state
                .told
                .spent_until(cost)
                .map(|end| end.saturating_sub(now)))
            .filter(|wait| ask.longest_hint().is_some_and(|longest| *wait > longest))
            .map(Stop::RetryAfterTooLong),
        };
        if let Some(stop) = stop {
            self.state.line.leave(place, self.wakers);
            return Turn::Stop(stop);
        }
        if goes {
            self.state.line.leave(place, self.wakers);
            self.state.dismissals.earn();
            return Turn::Go(self.take(cost, now));
        }

        let overdue = now.saturating_sub(*queued.hoped.get_or_insert(expected));
        let look_in = || {
            // Forecasts that keep falling short must not have everybody asking all the time.
            let rest = expected.saturating_sub(turn).max(overdue);
            let waited = now.saturating_sub(queued.since);
            // A slot can come free at any moment.
            let from = if self.waits_for_slot() { now } else { turn };
            from.saturating_add(self.state.line.look_in(place, rest, waited))
        };
        let mut due = match grace {
            Some(grace) => now.saturating_add(grace),
            None if ahead == 0 => turn,
            None => look_in(),
        };
        if ask.is_watched() {
            due = due.min(expected.max(now.saturating_add(RECOUNT)));
        }
        // It is told as soon as it can no longer finish.
        let enough = after(Duration::ZERO, self.state.call_time.enough());
        let last_chance = deadline.map(|deadline| deadline.saturating_sub(enough));
        due = last_chance
            .filter(|last| *last > now)
            .map_or(due, |last| due.min(last));
        let waiter = Waiter {
            waker: ask.waker(),
            cost,
            deadline,
            is_watched: ask.is_watched(),
            due: Some(due),
        };
        self.state.line.stand(place, waiter, self.wakers);
        let admission = Admission::Queue {
            expected: (expected > now || ahead > 0).then(|| expected - now),
            ask_in: (due < Duration::MAX).then(|| due - now),
        };
        Turn::Wait(queued, admission)
    }

    fn waits_for_slot(&self) -> bool {
        self.running_limit()
            .is_some_and(|most| self.traffic.running() >= most)
    }

    fn is_too_late(
        &mut self,
        place: Place,
        is_new: bool,
        cost: u64,
        expected: Duration,
        deadline: Duration,
        now: Duration,
    ) -> bool {
        if self.sure_turn(cost) >= deadline {
            return true;
        }
        let enough = self.state.call_time.enough();
        // A turn is never left unused: one who may not finish goes if nobody else could.
        let is_wanted = self.state.line.has_other_who_can(place, after(now, enough));
        if !is_new {
            return is_wanted && after(now, enough) >= deadline;
        }
        let is_foretold = match &self.state.learner {
            Some(learner) => learner.is_steady(),
            None => true,
        };
        let misses = expected >= deadline || (is_wanted && after(expected, enough) >= deadline);
        let waiting = self.state.line.len();
        let is_foretold = is_foretold
            && self
                .state
                .part
                .as_ref()
                .is_none_or(|it| it.foretells(waiting));
        is_foretold && misses && self.state.dismissals.spend()
    }
}

#[cfg(test)]
mod tests;
