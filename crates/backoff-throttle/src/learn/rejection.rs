//! What one rejection changes.

use std::time::Duration;

use super::super::seconds::{after, between};
use super::super::traffic::{Number, Ticket};
use super::Learner;
use super::doubt::{Ruling, Standing};
use super::floor::Refusal;
use super::hold::PLAINLY;
use super::meter::{FIRST, Meter, Unit};
use super::sizes::weight;
use crate::traffic::Stamp;

/// The bounds of a hold that has no hint, in seconds.
const PAUSES: (f64, f64) = (0.25, 30.0);

#[derive(Debug)]
pub(in super::super) struct Rejection<'a> {
    /// `None` for an attempt that never asked.
    pub(in super::super) ticket: Option<&'a Ticket>,
    pub(in super::super) hint: Option<Duration>,
    /// The call's own note of its last rejection, by the count of all of them.
    pub(in super::super) last: &'a mut Option<u32>,
    /// The number of the next attempt to begin.
    pub(in super::super) next: Number,
    /// The seconds that a call takes.
    pub(in super::super) call_time: f64,
    pub(in super::super) now: Duration,
}

impl Learner {
    /// Returns whether callers must now wait longer.
    pub(in super::super) fn rejected(&mut self, rejection: Rejection<'_>) -> bool {
        let Rejection { ticket, now, .. } = rejection;
        let stamp = ticket.and_then(|ticket| self.stamp(ticket));
        if let Some(stamp) = stamp.filter(|stamp| stamp.saved_up) {
            self.sizes.never_fitted(stamp.charged);
        }
        // One call that is rejected twice, while no other is, is refused for what it is.
        let is_again = *rejection.last == Some(self.rejections) && self.successes >= PLAINLY;
        let is_its_own = is_again || ticket.is_some_and(|ticket| self.is_outsize(ticket.cost));
        let mut slowed = false;
        if !is_its_own {
            self.rejections = self.rejections.wrapping_add(1);
            self.troubled = self.troubled.max(now);
            slowed = self.learn(&rejection, stamp);
        }
        *rejection.last = Some(self.rejections);
        if let Some(stamp) = stamp {
            self.requests.discount(stamp.requests, 1.0);
            self.costs.discount(stamp.cost, stamp.charged);
        }
        slowed
    }

    fn learn(&mut self, rejection: &Rejection<'_>, stamp: Option<Stamp>) -> bool {
        let &Rejection { ticket, now, .. } = rejection;
        if let Some(began) = ticket.and_then(|ticket| ticket.at) {
            let lag = between(began, now);
            // It errs on the long side, and one very late answer cannot make it absurd.
            self.lag = lag.min(2.0 * self.lag + 1.0).max(0.75 * self.lag);
        }
        rejection.hint.inspect(|hint| self.hold.hinted(*hint, now));
        ticket.inspect(|ticket| self.doubt.weigh(ticket.running));
        let is_late = |ticket: &Ticket| self.has_slowed_since(ticket.number);
        if ticket.map_or(self.slowed.is_some(), is_late) {
            return self.rejected_too(rejection);
        }
        if ticket.is_some_and(|it| self.slots.explains(it.running, rejection.call_time, now)) {
            self.slow_down(rejection);
            return false;
        }

        self.doubt.rejected();
        // Unless calls are plainly succeeding, one rejection holds them all. It is too little to
        // measure a pace by.
        let is_unproven =
            self.successes < PLAINLY && (self.slowed.is_none() || rejection.hint.is_some());
        if is_unproven && !self.doubt.is_run() && !self.is_settled() {
            return self.block(rejection);
        }
        let began = ticket.and_then(|ticket| ticket.at);
        let (Some(ticket), Some(stamp), Some(began)) = (ticket, stamp, began) else {
            return self.doubt.is_run() && self.block(rejection);
        };
        let is_brief = between(self.requests.marked_at(), began) < 2.0 * self.lag;
        if self.requests.accepted_before(stamp.requests) < 1.0 {
            let is_sure = self.doubt.believes() && !self.doubt.is_noisy();
            return (self.doubt.is_run() || is_sure) && self.block(rejection);
        }
        if self.doubt.is_run() && is_brief {
            return self.block(rejection);
        }
        let (at, sent, hint) = (began, stamp.cost, rejection.hint);
        let weight = weight(ticket.cost);
        let yielded = self.costs.yielded(Refusal {
            at,
            sent,
            weight,
            hint,
        });
        (self.sizes).rejected(weight, yielded.is_some_and(|it| (it - 1.0).abs() < 0.1));
        self.slow(rejection, stamp, began)
    }

    /// A rejection of an attempt from before the latest slowdown.
    fn rejected_too(&mut self, rejection: &Rejection<'_>) -> bool {
        let &Rejection { ticket, now, .. } = rejection;
        if ticket.is_some_and(|ticket| self.slots.rejected_too(ticket.running)) {
            return false;
        }
        let was_open = self.hold.is_open() && !self.is_guess;
        self.hold.rejected(ticket.map(|ticket| ticket.number));
        self.doubt.rejected_too();
        let holds = self.doubt.is_run() || self.successes < PLAINLY;
        let hint = rejection
            .hint
            .filter(|_| holds && !was_open && !self.hold.is_open());
        hint.is_some_and(|hint| !self.has_stock_hint() && self.hold_for(hint, now))
    }

    /// Nothing is being accepted, so there is no pace to measure.
    fn block(&mut self, rejection: &Rejection<'_>) -> bool {
        let now = rejection.now;
        if self.reveals_slots(rejection) {
            return true;
        }
        if self.requests.pace().is_none() && self.costs.pace().is_none() {
            self.is_guess = true;
            self.doubt.forget();
            self.requests.search(FIRST, self.scale(Unit::Request), now);
        }
        self.slow_down(rejection);
        self.doubt.set_alarm(true);
        if let Some(window) = self.hold.stock_hint() {
            (self.requests).fit(window.as_secs_f64(), self.scale(Unit::Request), now);
        }
        let pause = self.pause(between(self.requests.marked_at(), now));
        self.hold_for(rejection.hint.unwrap_or(pause), now);
        true
    }

    /// The hold after so many seconds of refusal without a hint. It overshoots the server's return
    /// by a quarter of this refusal, or of the one before, at most.
    fn pause(&mut self, refused_for: f64) -> Duration {
        let (before, latest) = self.refusals;
        self.refusals = (
            if refused_for < latest { latest } else { before },
            refused_for,
        );
        let is_lasting = refused_for > 2.0 * PAUSES.0;
        let expected = refused_for.max(if is_lasting { self.refusals.0 } else { 0.0 });
        after(Duration::ZERO, (expected / 4.0).clamp(PAUSES.0, PAUSES.1))
    }

    /// The server accepted some, and has now rejected one.
    fn slow(&mut self, rejection: &Rejection<'_>, stamp: Stamp, at: Duration) -> bool {
        let &Rejection { hint, now, .. } = rejection;
        // A guessed pace has let few costs through, and a pace of cost that is taken from those
        // can keep a large attempt, and all behind it, for a minute. Chance must not do that.
        let is_hasty = self.is_guess && self.doubt.may_be_chance();
        let is_for_cost = self.sizes.blames_cost() && stamp.charged > 0.0 && !is_hasty;
        let (unit, sent, weight) = match is_for_cost {
            true => (Unit::Cost, stamp.cost, stamp.charged),
            false => (Unit::Request, stamp.requests, 1.0),
        };
        let (scale, is_run) = (self.scale(unit), self.doubt.is_run());
        let refusal = Refusal {
            at,
            sent,
            weight,
            hint,
        };
        let may_not_fit = self.sizes.may_not_fit(stamp.charged, unit == Unit::Cost);
        let (settled, age) = (self.is_settled(), between(self.since, now));
        let meter = self.meter(unit);
        let standing = Standing {
            // Neither a large attempt that did not fit nor the end of a window is a sign of noise.
            fell: meter.fell(refusal) && !may_not_fit && meter.window(now).is_none(),
            settled,
            busy: meter.is_busy(scale),
            age,
            floor: meter.floor().unwrap_or(0.0) / scale.usual,
        };
        let ruling = self.doubt.rule(standing);
        if ruling == Ruling::Bear {
            return false;
        }
        if ruling != Ruling::Undo && self.reveals_slots(rejection) {
            return true;
        }

        let noise = self.doubt.noise();
        if ruling == Ruling::Undo {
            self.costs.release();
            let pace = self.requests.pace().unwrap_or(0.0);
            self.requests
                .search((2.0 * pace).max(FIRST), self.scale(Unit::Request), now);
        } else {
            let before = self.meter(unit).floor().filter(|_| ruling == Ruling::Ease);
            self.meter(unit).slow(refusal, noise, scale, now);
            before.inspect(|floor| self.meter(unit).ease_from(*floor, scale));
        }
        if ruling == Ruling::Test {
            self.meter(unit).deepen(scale);
        }
        if unit == Unit::Cost || ruling == Ruling::Undo {
            self.requests.mark(at, stamp.requests);
        }
        if unit == Unit::Request || ruling == Ruling::Undo {
            self.costs.mark(at, stamp.cost);
        }
        self.is_guess = false;
        self.slow_down(rejection);
        if self.doubt.is_noisy() {
            self.doubt.set_alarm(false);
        }
        let holds = ruling != Ruling::Undo && (is_run || self.successes < PLAINLY);
        if let Some(hint) = hint.filter(|_| holds && !self.has_stock_hint()) {
            self.hold_for(hint, now);
        }
        true
    }

    /// A stock hint holds only once the server is seen to accept nothing.
    fn has_stock_hint(&self) -> bool {
        self.hold.stock_hint().is_some() && self.successes >= PLAINLY
    }

    fn reveals_slots(&mut self, rejection: &Rejection<'_>) -> bool {
        let &Rejection { ticket, now, .. } = rejection;
        let ticket = ticket.filter(|_| !self.sizes.is_surely_cost() && !self.doubt.is_noisy());
        if !ticket.is_some_and(|ticket| self.slots.reveals(ticket.running, self.lag, now)) {
            return false;
        }
        let pace = self.requests.floor().unwrap_or(0.0).max(FIRST);
        self.requests.search(pace, self.scale(Unit::Request), now);
        self.slow_down(rejection);
        self.doubt.set_alarm(false);
        if let Some(hint) = rejection.hint.filter(|_| self.successes < PLAINLY) {
            self.hold_for(hint, now);
        }
        true
    }

    /// From now on, the attempts that are running are from before the latest slowdown.
    fn slow_down(&mut self, rejection: &Rejection<'_>) {
        self.slowed = Some(rejection.next);
        let first = rejection
            .ticket
            .map_or(rejection.next, |ticket| ticket.number);
        self.hold
            .begin_wave(first, self.successes < PLAINLY && self.rejections == 1);
    }

    fn hold_for(&mut self, wait: Duration, now: Duration) -> bool {
        let grew = self.hold.extend(now.saturating_add(wait));
        if grew {
            if self.successes >= PLAINLY {
                self.requests.shut_until(now.saturating_add(wait));
            }
            self.restart();
            self.scouts = true;
        }
        grew
    }

    fn meter(&mut self, unit: Unit) -> &mut Meter {
        match unit {
            Unit::Request => &mut self.requests,
            Unit::Cost => &mut self.costs,
        }
    }
}

#[cfg(test)]
mod tests;
