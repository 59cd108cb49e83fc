//! One call's dealings with a throttle. While that is idle, they only count.

use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Gate, Outcome, Permit, Quota, Report};
use backoff_core::{Clock, Stop};

use crate::Throttle;
use crate::admission::{Answer, Queued};
use crate::queue::Place;
use crate::state::{Engaged, Stamp, is_rejection};
use crate::traffic::Ticket;
use crate::usage::Usage;

/// How long a permit that was not used stays good.
const PERMIT_LASTS: Duration = Duration::from_secs(1);

/// Where one call stands with a [`Throttle`]: its [`Gate::Pass`].
#[derive(Clone, Debug, Default)]
pub struct ThrottlePass {
    standing: Standing,
    /// It has one once it has asked an engaged throttle.
    place: Option<Place>,
    /// Whether its latest attempt was rejected.
    was_rejected: bool,
    /// When it first asked an engaged throttle, since it last got past the server's limit.
    since: Option<Duration>,
    /// How far the call's clock is behind the others, if it is a `NoClock`.
    behind: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
enum Standing {
    #[default]
    Outside,
    Queued(Queued),
    /// It has no stamp if the throttle was idle.
    InFlight(Ticket, Option<Stamp>),
    /// It has a permit of this cost, but another gate keeps it waiting. It has no slot meanwhile.
    Kept(u64, Stamp),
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
        // An idle throttle's queue is empty, so there is no place to give up.
        pass.standing = Standing::InFlight(self.traffic().begin(ask.cost()), None);
        Admission::Go
    }

    #[inline]
    fn end(&self, pass: &mut ThrottlePass, report: &Report<'_>) {
        pass.was_rejected = is_rejection(report.outcome());
        if pass.was_rejected || self.is_engaged() {
            return self.end_engaged(pass, report);
        }
        if let Standing::InFlight(ticket, _) = &pass.standing {
            (self.traffic()).end(ticket, report.outcome() == Outcome::Succeeded);
        }
        pass.standing = Standing::Outside;
    }

    fn covers_retry(&self, pass: &mut ThrottlePass, _: &Ask<'_>) -> bool {
        pass.was_rejected
    }

    fn leave(&self, pass: &mut ThrottlePass) {
        match std::mem::take(&mut pass.standing) {
            Standing::Queued(_) => self.change(|it| {
                (pass.place).inspect(|place| it.state.queue.leave(*place, None, it.wakers));
            }),
            Standing::Kept(cost, stamp) => self.change(|it| it.give_back(Usage::of(cost), stamp)),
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
        self.change(|it| {
            it.saw(now);
            it.hear_quota(*quota);
        });
    }
}

impl Throttle {
    #[cold]
    fn admit_engaged(&self, pass: &mut ThrottlePass, ask: &Ask<'_>) -> Admission {
        let reading = ask.now();
        self.change(|it| {
            if reading.is_zero() && !matches!(pass.standing, Standing::Queued(_)) {
                pass.behind = it.state.latest;
            }
            let now = reading.saturating_add(pass.behind);
            it.saw(now);
            if ask.is_hedge() && !it.has_room_for_hedge(ask, now) {
                return Admission::Refuse(Stop::Refused("the throttle has no room for a hedge"));
            }
            let since = *pass.since.get_or_insert(now);
            // While nothing is accepted, one call must not spend all its attempts as the probes.
            if matches!(pass.standing, Standing::Outside) && it.state.limiter.is_probing() {
                pass.place = None;
            }
            let place = *(pass.place).get_or_insert_with(|| it.state.queue.next_place(ask, now));
            let answer = match pass.standing {
                Standing::Queued(queued) => it.ask(place, Some(queued), ask, since, now),
                Standing::Kept(cost, stamp) => {
                    it.give_back(Usage::of(cost), stamp);
                    match it.is_still_good(stamp) {
                        true => Answer::Go,
                        false => it.ask(place, None, ask, since, now),
                    }
                }
                _ => it.ask(place, None, ask, since, now),
            };
            let admission;
            (pass.standing, admission) = match answer {
                Answer::Go => {
                    let (ticket, stamp) = it.begin(ask.cost());
                    (Standing::InFlight(ticket, Some(stamp)), Admission::Go)
                }
                Answer::Wait(queued, admission) => (Standing::Queued(queued), admission),
                Answer::Stop(stop) => (Standing::Outside, Admission::Refuse(stop)),
            };
            admission
        })
    }

    #[cold]
    fn end_engaged(&self, pass: &mut ThrottlePass, report: &Report<'_>) {
        let (outcome, now) = (report.outcome(), report.now());
        let (ticket, stamp) = match std::mem::take(&mut pass.standing) {
            Standing::InFlight(ticket, stamp) => (Some(ticket), stamp),
            _ => (None, None),
        };
        match (outcome, ticket.zip(stamp)) {
            (Outcome::NotMade, Some((ticket, stamp))) => {
                pass.standing = Standing::Kept(ticket.cost, stamp);
            }
            _ if !pass.was_rejected => pass.since = None,
            _ => {}
        }
        self.change(|it| {
            ticket.inspect(|ticket| it.traffic.end(ticket, outcome == Outcome::Succeeded));
            it.saw(now.unwrap_or_default().saturating_add(pass.behind));
            if let (Some(ticket), Some(stamp), Some(place), Some(actual)) =
                (ticket, stamp, pass.place, report.actual_cost())
            {
                it.state.queue.correct(place, ticket.cost, actual);
                it.correct(ticket.cost, actual, stamp);
            }
            it.ended(ticket, stamp, outcome);
        });
    }
}

impl Engaged<'_> {
    /// Nobody waits, the server has not been rate limiting, and a permit is in hand. A fleet fetches
    /// one, for when the hedge asks again.
    fn has_room_for_hedge(&mut self, ask: &Ask<'_>, now: Duration) -> bool {
        if self.state.queue.len() > 0 || self.state.limiter.has_law() {
            return false;
        }
        let has_permit = self.turn(Usage::NONE, self.state.queue.want_of(ask, now)) <= now;
        let fleet = self.state.fleet.iter_mut().filter(|_| !has_permit);
        fleet.for_each(|it| it.fetch_spare(ask.cost()));
        has_permit
    }

    /// A permit that was kept is good if nothing has tightened since, and every known limit still
    /// counts it. It is then counted anew, from now.
    fn is_still_good(&self, kept: Stamp) -> bool {
        let (limiter, latest) = (&self.state.limiter, self.state.latest);
        let halves = limiter.windows.periods().map(|period| period / 2);
        latest.saturating_sub(kept.at) <= halves.fold(PERMIT_LASTS, Duration::min)
            && kept.cuts == limiter.cuts()
            && !limiter.is_closed()
            && self.has_slot(0)
    }
}
