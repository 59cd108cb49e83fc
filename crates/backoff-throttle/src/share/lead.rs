//! The leader's work: an ordinary throttle is shown the fleet's attempts as if they were its own.
//!
//! So a fleet learns by the same rules as one process, and this file holds none of them.

use std::collections::VecDeque;
use std::time::Duration;

use super::super::Throttle;
use super::super::seconds::{after, between};
use super::super::state::Engaged;
use super::super::traffic::{Number, Ticket};
use super::crowding::Crowding;
use super::format::{self, Counts, Levels, Orders, Rejection};
use super::pacer::Flow;
use backoff_core::gate::Outcome;
use backoff_core::{Reason, Verdict};

/// The most events of a kind that one digest is replayed as, and the most that run at once.
const MOST: u64 = 20_000;
/// The seconds in which an attempt is usually heard of.
const DELAY: f64 = 0.05;
/// The seconds in which orders reach every member.
const SPREAD: f64 = 0.3;
/// The seconds in which members that were alone have all heard of a new leader.
const GATHERING: f64 = 1.0;
/// Times from two members may be this many seconds out.
const JITTER: f64 = 0.02;
/// A pace that nobody has called at for this many seconds is dropped.
const UNWANTED: f64 = 30.0;
/// A rejection is matched by its cost among this many attempts to either side of its time.
const NEAR: usize = 4;
/// A new throttle is shown this many of the successes that came before it.
const PAST_SUCCESSES: u64 = 64;

#[derive(Debug)]
pub(super) struct Lead {
    throttle: Throttle,
    /// The attempts that have not ended, oldest first.
    running: VecDeque<Ticket>,
    orders: Orders,
    /// When they were given.
    at: Duration,
    /// When some member last had callers.
    wanted: Duration,
    /// Until then, members that were alone may still be going at their own paces.
    gathered: Duration,
    crowding: Crowding,
    slowdown: Option<Slowdown>,
    /// Whether a rejection may have moved the next turn since the last orders.
    has_moved: bool,
    /// The call that was last rejected, and its own note of that.
    last: (u64, Option<u32>),
}

/// The latest one.
#[derive(Clone, Copy, Debug)]
struct Slowdown {
    at: Duration,
    /// When the attempt that caused it began, and its number.
    began: Duration,
    rejected: Number,
    /// A number after that one, but from before the slowdown.
    later: Number,
    running: usize,
}

/// Where a throttle that takes over from another begins.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Handover {
    pub(super) paces: [Option<f64>; 2],
    pub(super) hold: Option<Duration>,
    /// Whether the paces may be far too low, so that it searches upwards from them.
    pub(super) is_guess: bool,
}

impl Handover {
    pub(super) fn scaled(mut self, by: f64) -> Self {
        self.paces = self.paces.map(|pace| pace.map(|pace| pace * by));
        self
    }

    pub(super) fn limits(&self, now: Duration) -> bool {
        self.paces != [None, None] || self.hold > Some(now)
    }

    /// The first turn comes after the part of a gap that `phase` leaves.
    pub(super) fn give_to(self, throttle: &mut Engaged<'_>, phase: f64, now: Duration) {
        if self.limits(now) {
            throttle
                .learner(now)
                .take_over(self.paces, self.hold, self.is_guess, phase, now);
        }
    }
}

impl Lead {
    pub(super) fn new(
        term: u64,
        leader: u64,
        from: Handover,
        successes: u64,
        now: Duration,
    ) -> Self {
        let throttle = Throttle::new();
        for _ in 0..successes.min(PAST_SUCCESSES) {
            throttle.traffic().end(&throttle.traffic().begin(1), true);
        }
        throttle.change(|it| from.give_to(it, 1.0, now));
        Self {
            throttle,
            running: VecDeque::new(),
            orders: Orders {
                term,
                leader,
                are_last: false,
                // No other leader's count is taken for this one's.
                slowdowns: leader,
                hold: None,
                paces: [None, None],
                dealt: [0.0, 0.0],
                slots: None,
                are_settled: false,
            },
            at: now,
            wanted: now,
            gathered: after(now, if from.is_guess { GATHERING } else { 0.0 }),
            crowding: Crowding::default(),
            slowdown: None,
            has_moved: true,
            last: (0, None),
        }
    }

    pub(super) fn hold_until(&self, until: Duration) {
        self.throttle.hold_until(until);
    }

    /// Shows the throttle what has `risen` since the last orders, spread evenly over that time.
    pub(super) fn replay(
        &mut self,
        risen: Counts,
        fleet: &Levels,
        rejection: Option<(Duration, Rejection)>,
        success: Option<Duration>,
        now: Duration,
    ) {
        if fleet.calling > 0 {
            self.wanted = now;
        }
        // Their rejections would make a guess that is far too low look like the limit.
        let is_led = |it: &Rejection| it.slowdowns.is_some();
        let rejection = rejection.filter(|(_, it)| now >= self.gathered || is_led(it));
        self.crowding.ran(fleet.running.min(MOST) as usize, now);
        let counts = [risen.attempts, risen.rejections, risen.successes].map(|it| it.min(MOST));
        let steps = counts.into_iter().max().unwrap_or(0);
        let (mut cost, mut attempts) = (risen.cost, risen.attempts);
        for step in 1..=steps {
            let time = after(self.at, between(self.at, now) * step as f64 / steps as f64).min(now);
            let [begins, is_rejected, succeeds] =
                counts.map(|it| it * step / steps > it * (step - 1) / steps);
            if begins {
                let each = cost / attempts;
                (cost, attempts) = (cost - each, attempts - 1);
                self.begin(each, fleet.hungry > 0, time);
            }
            if let Some((ended, rejection)) = rejection.filter(|_| is_rejected) {
                self.reject(ended, rejection, risen.rejections == 1, time);
            }
            if succeeds {
                self.succeed(success, time);
            }
        }
        // The rest failed in other ways, or their process died.
        let surplus = self
            .running
            .len()
            .saturating_sub(fleet.running.min(MOST) as usize);
        for ticket in self.running.drain(..surplus) {
            self.throttle.traffic().end(&ticket, false);
        }
        // These began before this member led.
        while (self.running.len() as u64) < fleet.running.min(MOST) {
            self.running.push_front(self.throttle.traffic().begin(1));
        }
    }

    pub(super) fn orders(&mut self, now: Duration) -> Orders {
        let old = self.orders;
        let old_hold = old.hold.map(|hold| format::shifted(self.at, hold));
        let are_last = self.throttle.change(|it| {
            it.saw(now);
            it.state.learner.is_none()
                || (it.state.is_spent(now) && between(self.wanted, now) > UNWANTED)
        });
        let hold = self.throttle.held_until();
        for unit in 0..2 {
            let flow = Flow {
                from: self.at.max(old_hold.unwrap_or_default()),
                dealt: old.dealt[unit],
                pace: old.paces[unit].unwrap_or(0.0),
            };
            self.orders.dealt[unit] = flow.dealt_by(now);
        }

        self.orders.hold = hold.map(|until| between(now, until) - between(until, now));
        self.orders.paces = [self.throttle.pace(), self.throttle.cost_pace()];
        if let Some(pace) = self.orders.paces[0].filter(|_| std::mem::take(&mut self.has_moved)) {
            // Turns fall on whole numbers, and the next is to come when the throttle would give it.
            let turn = self
                .throttle
                .change(|it| it.state.learner.as_ref().map(|it| it.turn(0, 0)));
            let wait = pace * between(now.max(hold.unwrap_or_default()), turn.unwrap_or_default());
            self.orders.dealt[0] = self.orders.dealt[0].floor() + 1.0 - wait.clamp(0.001, 1.0);
        }
        self.crowding.limit_to(self.throttle.running_limit(), now);
        self.orders.slots = self.throttle.running_limit().map(|slots| slots as u64);
        self.orders.are_settled = self
            .throttle
            .lock()
            .learner
            .as_ref()
            .is_some_and(|it| it.is_steady());
        if are_last {
            (self.orders.are_last, self.orders.paces, self.orders.slots) =
                (true, [None, None], None);
        }
        self.at = now;
        self.orders
    }

    fn begin(&mut self, cost: u64, is_pressed: bool, now: Duration) {
        let ticket = self.throttle.change(|it| {
            it.saw(now);
            // Counts arrive unevenly, which must not look like turns that nobody wanted.
            if let Some(learner) = it.state.learner.as_mut().filter(|_| is_pressed) {
                learner.leave_no_slack(now);
            }
            it.take(cost, now)
        });
        self.running.push_back(ticket);
    }

    /// `latest` is when the last attempt to succeed began. Whether that was after a rejected one
    /// tells an open server from a closed one, so it is not left to the order of the replay.
    fn succeed(&mut self, latest: Option<Duration>, now: Duration) {
        let Some(mut ticket) = self.running.pop_front() else {
            return;
        };
        if let Some(slowdown) = &self.slowdown {
            let is_open = latest > Some(after(slowdown.began, JITTER));
            if self.has_slowed_since(ticket.number)
                || ticket.at < Some(after(slowdown.at, SPREAD + DELAY))
            {
                ticket.number = if is_open {
                    slowdown.later
                } else {
                    slowdown.rejected
                };
            }
        }
        self.end(&ticket, Outcome::Succeeded, &mut None, now);
    }

    fn reject(&mut self, ended: Duration, rejection: Rejection, is_single: bool, now: Duration) {
        let heard = format::shifted(ended, DELAY - rejection.lag);
        let middle = self
            .running
            .partition_point(|ticket| ticket.at < Some(heard));
        let near = middle.saturating_sub(NEAR)..(middle + NEAR).min(self.running.len());
        let likeliest = near.min_by_key(|&at| {
            let Ticket { cost, at, .. } = self.running[at];
            (
                cost.abs_diff(rejection.cost),
                at.unwrap_or_default().abs_diff(heard),
            )
        });
        let ticket = likeliest.and_then(|at| self.running.remove(at));
        let mut ticket = ticket.unwrap_or_else(|| self.throttle.traffic().begin(rejection.cost));
        // Until every member has heard of a slowdown, the server still feels the old pace.
        let began = format::shifted(ended, -rejection.lag);
        let is_unaware = rejection.slowdowns != Some(self.orders.slowdowns);
        let late = self
            .slowdown
            .filter(|it| is_unaware || between(it.at, began) < SPREAD);
        ticket.number = late.map_or(ticket.number, |it| it.rejected);
        let reached = self.crowding.reached(ticket.running, began);
        let reached = reached.map(|slots| late.map_or(slots, |it| it.running.max(slots)));
        ticket.running = reached.unwrap_or(ticket.running.min(self.crowding.most()));

        let verdict = Verdict::retry(Reason::RateLimited);
        let verdict = rejection.hint.map_or(verdict, |hint| {
            verdict.after(hint.saturating_sub(now.saturating_sub(ended)))
        });
        let mut last = self
            .last
            .1
            .filter(|_| is_single && self.last.0 == rejection.call);
        let later = self.throttle.traffic().begin(1);
        self.throttle.traffic().end(&later, false);
        let had_slowed = self.has_slowed_since(ticket.number);
        self.end(&ticket, Outcome::Failed(verdict), &mut last, now);
        self.last = (rejection.call, last);
        if !had_slowed && self.has_slowed_since(ticket.number) {
            self.slowdown = Some(Slowdown {
                at: now,
                began,
                rejected: ticket.number,
                later: later.number,
                running: ticket.running,
            });
            self.orders.slowdowns += 1;
            self.has_moved = true;
        }
    }

    fn end(&self, ticket: &Ticket, outcome: Outcome, last: &mut Option<u32>, now: Duration) {
        self.throttle
            .traffic()
            .end(ticket, outcome == Outcome::Succeeded);
        self.throttle
            .change(|it| it.ended(Some(ticket), outcome, last, now));
    }

    fn has_slowed_since(&self, number: Number) -> bool {
        let state = self.throttle.lock();
        state
            .learner
            .as_ref()
            .is_some_and(|it| it.has_slowed_since(number))
    }
}

#[cfg(test)]
mod tests;
