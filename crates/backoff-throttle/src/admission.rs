//! The answer to a caller that asks an engaged throttle: go, wait, or give up.

use std::time::Duration;

use backoff_core::Stop;
use backoff_core::gate::{Admission, Ask};

use crate::queue::{Place, Waiter, Want};
use crate::seconds::span;
use crate::state::Engaged;
use crate::usage::Usage;

/// A watched caller whose turn is later than it was told asks again this often, at first.
const RECOUNT: Duration = Duration::from_millis(250);

/// A caller in the queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Queued {
    since: Duration,
    /// When it first expected to go.
    hoped: Option<Duration>,
}

pub(crate) enum Answer {
    Go,
    Wait(Queued, Admission),
    Stop(Stop),
}

/// Where a caller stands, at one asking.
struct Prospect {
    want: Want,
    is_new: bool,
    is_head: bool,
    /// When the head may go, or this caller if it need not wait for the head.
    next_turn: Duration,
    expected: Duration,
    /// How much longer the head has, if it has not taken a turn that is due.
    grace: Option<Duration>,
    deadline: Option<Duration>,
    /// How much longer it bears a server that accepts nothing, if nothing else bounds that.
    patience: Option<Duration>,
}

impl Engaged<'_> {
    /// The call has been trying to get through `since` then.
    pub(crate) fn ask(
        &mut self,
        place: Place,
        queued: Option<Queued>,
        ask: &Ask<'_>,
        since: Duration,
        now: Duration,
    ) -> Answer {
        let is_new = queued.is_none();
        let mut queued = queued.unwrap_or(Queued {
            since: now,
            hoped: None,
        });
        let prospect = self.prospect(place, is_new, ask, since, now);
        let goes = prospect.is_head && prospect.next_turn == now;
        let stop = self.stop(place, &prospect, ask, now);
        if goes || stop.is_some() {
            let cost = stop.is_none().then_some(ask.cost());
            self.state.queue.leave(place, cost, self.wakers);
            (self.state.fleet.iter_mut().filter(|_| stop.is_some())).for_each(|it| it.refresh());
            return stop.map_or_else(|| self.go(), Answer::Stop);
        }

        let due = self.next_asking(place, &mut queued, &prospect, ask, now);
        let waiter = Waiter {
            waker: ask.waker(),
            want: prospect.want,
            deadline: prospect.deadline,
            is_watched: ask.is_watched(),
            due: Some(due),
        };
        self.state.queue.stand(place, waiter, self.wakers);
        let is_imminent = (self.state.fleet.as_ref()).is_some_and(|it| it.asks_at_once(now));
        let admission = Admission::Queue {
            expected: (prospect.expected > now || is_imminent).then(|| prospect.expected - now),
            ask_in: (due < Duration::MAX).then(|| due.saturating_sub(now)),
        };
        Answer::Wait(queued, admission)
    }

    fn go(&mut self) -> Answer {
        self.state.refusals.earn();
        Answer::Go
    }

    fn prospect(
        &mut self,
        place: Place,
        is_new: bool,
        ask: &Ask<'_>,
        since: Duration,
        now: Duration,
    ) -> Prospect {
        let (queue, want) = (&self.state.queue, self.state.queue.want_of(ask, now));
        let mut before = queue.before(place);
        let head = queue.head().filter(|_| before != Usage::NONE);
        let mut next_turn = self.turn(Usage::NONE, head.unwrap_or(want)).max(now);
        let mut grace = None;
        if head.is_none() {
            self.state.queue.head_asked();
        } else if next_turn == now && is_new && self.turn(before, want) <= now {
            // With a permit for each, waiting for them to wake would only keep the queue going.
            before = Usage::NONE;
        } else if next_turn == now {
            grace = self.state.queue.grace(place, now, self.wakers);
            if grace.is_none() {
                (before, next_turn) = (Usage::NONE, self.turn(Usage::NONE, want).max(now));
            }
        }
        let is_head = before == Usage::NONE;
        let expected = match next_turn {
            Duration::MAX => self.expected(before, want, now),
            _ if is_head && next_turn == now => now,
            _ => self.expected(before, want, now).max(next_turn),
        };
        let deadline = ask.time_left().map(|left| now.saturating_add(left));
        let waited = now.saturating_sub(since);
        let patience = (ask.max_retries().filter(|_| deadline.is_none()))
            .and_then(|retries| self.state.limiter.patience_left(waited, retries));
        Prospect {
            want,
            is_new,
            is_head,
            next_turn,
            expected,
            grace,
            deadline,
            patience,
        }
    }

    fn stop(&mut self, place: Place, it: &Prospect, ask: &Ask<'_>, now: Duration) -> Option<Stop> {
        let spent_for = self.state.limiter.quota_spent_for(ask.cost());
        if (it.deadline).is_some_and(|end| self.is_too_late(place, it, ask.cost(), end, now)) {
            Some(Stop::Deadline)
        } else if ask.longest_hint().is_some_and(|most| spent_for > most) {
            // The server is asking for that wait, as it would with a hint.
            Some(Stop::RetryAfterTooLong(spent_for))
        } else if it.patience == Some(Duration::ZERO) {
            Some(Stop::Unavailable(self.state.limiter.forecast(
                Usage::NONE,
                0,
                0,
            )))
        } else {
            None
        }
    }

    fn is_too_late(
        &mut self,
        place: Place,
        it: &Prospect,
        cost: u64,
        deadline: Duration,
        now: Duration,
    ) -> bool {
        let sure_wait = self.state.limiter.sure_wait(cost, self.traffic.in_flight());
        if self.after(sure_wait) >= deadline {
            return true;
        }
        let end_of = |begins: Duration| begins.saturating_add(span(self.state.call_time.enough()));
        // A turn is never left unused: one who may not finish goes if nobody else could.
        let is_wanted = self.state.queue.has_other_who_can(place, end_of(now));
        if !it.is_new {
            return is_wanted && end_of(now) >= deadline;
        }
        let misses = it.expected >= deadline || (is_wanted && end_of(it.expected) >= deadline);
        // A learned pace may yet grow, so it is no ground for turning a caller away.
        misses && self.state.limiter.cuts() == 0 && self.state.refusals.spend()
    }

    /// When it asks again, unless it is woken first.
    fn next_asking(
        &self,
        place: Place,
        queued: &mut Queued,
        it: &Prospect,
        ask: &Ask<'_>,
        now: Duration,
    ) -> Duration {
        // Forecasts that keep falling short must not have everybody asking all the time.
        let overdue = now.saturating_sub(*queued.hoped.get_or_insert(it.expected));
        let turn = match it.grace {
            Some(grace) => now.saturating_add(grace),
            None if it.is_head => it.next_turn.min(self.recheck()),
            None => {
                // A slot or a lease can come at any moment.
                let from = Some(it.next_turn).filter(|turn| *turn < Duration::MAX);
                let rest = it.expected.saturating_sub(from.unwrap_or(now)).max(overdue);
                let waited = now.saturating_sub(queued.since);
                let look_in = self.state.queue.look_in(place, rest, waited);
                from.unwrap_or(now).saturating_add(look_in)
            }
        };
        let recount = now.saturating_add(RECOUNT.max(overdue / 4));
        let enough = span(self.state.call_time.enough());
        let times = [
            ask.is_watched().then(|| it.expected.max(recount)),
            // It is told as soon as it can no longer finish.
            it.deadline.map(|end| end.saturating_sub(enough)),
            it.patience.map(|left| now.saturating_add(left)),
        ];
        (times.into_iter().flatten().filter(|time| *time > now)).fold(turn, Duration::min)
    }
}
