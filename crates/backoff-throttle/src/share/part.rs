//! What a shared throttle holds under its lock: its shares, and what it has to tell.

use std::task::Waker;
use std::time::Duration;

use super::super::known::Limits;
use super::super::seconds::{after, between};
use super::super::traffic::Ticket;
use super::format::{self, Counts, Orders, Rejection};
use super::known::Known;
use super::pacer::{Flow, Pacer};
use super::slots::Slots;
use backoff_core::gate::Quota;

/// A member is calling for this many seconds after an attempt.
const CALLING: f64 = 1.0;
/// An attempt that costs more than this many seconds of the fleet's pace would wait in vain.
const OUTSIZE: f64 = 75.0;
/// A member that is rejected pauses for this many seconds, at most once in so many. That
/// eases the server until new orders have gone round.
const FLINCH: (f64, f64) = (0.2, 2.0);
/// A hold that has stood for this many seconds is not going to be lifted.
const FIRM: f64 = 1.0;

#[derive(Debug)]
pub(in super::super) struct Part {
    pub(super) id: u64,
    pub(super) counts: Counts,
    pub(super) last_call: Option<Duration>,
    /// `None` while the throttle's own learner decides.
    pub(super) led: Option<Led>,
    /// Of requests, and of cost. They begin with the first call or exchange.
    pub(super) known: [Option<Known>; 2],
    pub(super) slots: Slots,
    pub(super) share: f64,
    /// From 0 to 1, and far from that of the members who joined just before and after.
    pub(super) phase: f64,
    /// The end of the latest `hold_until`, anywhere in the fleet.
    pub(super) imposed: Option<Duration>,
    pub(super) news: News,
    flinched: Option<Duration>,
    bell: Waker,
}

/// The orders that are being followed.
#[derive(Debug)]
pub(super) struct Led {
    orders: Orders,
    /// When the latest slowdown was heard of.
    slowed: Duration,
    /// When the hold ends, and when it was heard of.
    hold: Option<(Duration, Duration)>,
    pub(super) pacers: [Option<Pacer>; 2],
}

/// What the next post is to carry.
#[derive(Debug, Default)]
pub(super) struct News {
    pub(super) hold: bool,
    pub(super) success: Option<Duration>,
    pub(super) rejection: Option<(Duration, Rejection)>,
    pub(super) quotas: [Option<(Duration, Quota)>; 4],
    /// It should not wait for the next exchange.
    pub(super) is_urgent: bool,
    has_rung: bool,
}

impl Part {
    pub(super) fn new(id: u64, share: f64, limits: &Limits, bell: Waker) -> Self {
        let mut slots = Slots::default();
        slots.set_limit(limits.running.map(|limit| limit as u64), |_| 1);
        Self {
            id,
            counts: Counts::default(),
            last_call: None,
            led: None,
            known: [None, None],
            slots,
            share,
            phase: 0.0,
            imposed: None,
            news: News::default(),
            flinched: None,
            bell,
        }
    }

    pub(in super::super) fn is_led(&self) -> bool {
        self.led.is_some()
    }

    /// Whether a newcomer may be turned away on a forecast. A wait for a slot depends on the others,
    /// and a lone worker that is turned away would lose job after job.
    pub(in super::super) fn foretells(&self, waiting: usize) -> bool {
        waiting > 0
            && self.permit().is_none()
            && self.led.as_ref().is_none_or(|led| led.orders.are_settled)
    }

    pub(in super::super) fn held_until(&self) -> Option<Duration> {
        let led = self.led.as_ref()?;
        self.imposed.max(led.hold.map(|(until, _)| until))
    }

    pub(in super::super) fn surely_held_until(&self, now: Duration) -> Duration {
        let hold = self.led.as_ref().and_then(|led| led.hold);
        let firm = hold.filter(|(_, since)| between(*since, now) >= FIRM);
        self.imposed
            .max(firm.map(|(until, _)| until))
            .unwrap_or_default()
    }

    /// The fleet's learned pace.
    pub(in super::super) fn pace(&self, of_cost: bool) -> Option<f64> {
        let led = self.led.as_ref()?;
        led.pacers[usize::from(of_cost)].as_ref().map(Pacer::pace)
    }

    /// The fleet's limit on attempts at once.
    pub(in super::super) fn running_limit(&self) -> Option<usize> {
        self.slots.limit().map(|limit| limit as usize)
    }

    /// How many of those are this member's.
    pub(in super::super) fn permit(&self) -> Option<usize> {
        self.slots.permit().map(|permit| permit as usize)
    }

    pub(in super::super) fn sets_no_limit(&self, now: Duration) -> bool {
        let is_paced = self.pace(false).or(self.pace(true)).is_some();
        !is_paced && self.permit().is_none() && self.held_until() <= Some(now)
    }

    /// When an attempt of this cost may begin.
    pub(in super::super) fn turn(&self, cost: u64) -> Duration {
        self.expected(0, 0.0, cost)
    }

    /// When a caller of this cost can expect to go, with others `ahead` who cost `before` in all.
    pub(in super::super) fn expected(&self, ahead: usize, before: f64, cost: u64) -> Duration {
        let known = (self.known.iter().zip([(ahead as f64, 1), (before, cost)]))
            .map(|(it, (before, weight))| Some(it.as_ref()?.turn(before, weight)));
        let led = self.led.iter().flat_map(|Led { pacers, .. }| {
            let requests = pacers[0].as_ref().map(|it| it.turn(ahead as f64 + 1.0));
            [
                requests,
                pacers[1]
                    .as_ref()
                    .map(|it| it.turn(before + charge(it, cost))),
            ]
        });
        let flinch = self.flinched.filter(|_| {
            self.is_led()
                && (self.pace(false).or(self.pace(true)).is_some() || self.permit().is_some())
        });
        known
            .chain(led)
            .fold(
                self.held_until().max(flinch.map(|at| after(at, FLINCH.0))),
                Option::max,
            )
            .unwrap_or_default()
    }

    /// Comes before the first turn, and before each exchange.
    pub(in super::super) fn begin(&mut self, limits: &Limits, now: Duration) {
        for (known, allowance) in self
            .known
            .iter_mut()
            .zip([limits.requests[0], limits.cost[0]])
        {
            if known.is_none() {
                *known = allowance.map(|allowance| Known::new(allowance, self.share, now));
            }
        }
    }

    pub(in super::super) fn take(&mut self, cost: u64, now: Duration) {
        self.news.is_urgent |= !self.is_calling(now);
        self.last_call = Some(now);
        self.count(cost);
        for (known, weight) in self.known.iter_mut().zip([1, cost]) {
            known.iter_mut().for_each(|it| it.take(weight, now));
        }
        self.each_led_pacer(cost, |pacer, weight| pacer.take(weight, now));
    }

    /// The attempt stays counted: the others have heard of it, or soon will.
    pub(in super::super) fn give_back(&mut self, cost: u64) {
        self.each_led_pacer(cost, Pacer::give_back);
        for (known, weight) in self.known.iter_mut().zip([1, cost]) {
            known
                .iter_mut()
                .for_each(|it| it.pacer.give_back(it.weigh(weight)));
        }
    }

    pub(in super::super) fn succeeded(&mut self, ticket: Option<&Ticket>) {
        self.news.success = self.news.success.max(ticket.and_then(|ticket| ticket.at));
        self.counts.successes += 1;
    }

    /// `last` is the call's own note of its last rejection.
    pub(in super::super) fn rejected(
        &mut self,
        ticket: Option<&Ticket>,
        hint: Option<Duration>,
        last: &mut Option<u32>,
        now: Duration,
    ) {
        if ticket.is_none() {
            self.count(1);
        }
        self.counts.rejections += 1;
        let began = ticket.and_then(|ticket| ticket.at).unwrap_or(now);
        let led = self.led.as_ref().filter(|led| began >= led.slowed);
        let number = self.counts.rejections as u32;
        let number = if self.is_led() {
            *last.get_or_insert(number)
        } else {
            number
        };
        let rejection = Rejection {
            call: self.id ^ u64::from(number),
            slowdowns: led.map(|led| led.orders.slowdowns),
            lag: between(began, now),
            hint,
            cost: ticket.map_or(1, |ticket| ticket.cost),
        };
        self.news.rejection = Some((now, rejection));
        if self.flinched.is_none_or(|at| between(at, now) >= FLINCH.1) {
            self.flinched = Some(now);
        }
        self.news.is_urgent = true;
    }

    pub(in super::super) fn impose(&mut self, until: Duration) {
        if Some(until) > self.imposed {
            self.imposed = Some(until);
            (self.news.hold, self.news.is_urgent) = (true, true);
        }
    }

    pub(in super::super) fn heard_quota(&mut self, quota: &Quota, now: Duration) {
        self.news.quotas[format::quota_slot(quota)] = Some((now, *quota));
    }

    /// The waker to call, once for each post, if there is news or a caller who has no slot.
    pub(in super::super) fn bell(&mut self, has_waiters: bool) -> Option<Waker> {
        self.news.is_urgent |= has_waiters && self.permit() == Some(0);
        let rings = self.news.is_urgent && !std::mem::replace(&mut self.news.has_rung, true);
        rings.then(|| self.bell.clone())
    }

    /// Makes the next attempt news.
    pub(super) fn forget_calls(&mut self) {
        self.last_call = None;
    }

    pub(super) fn is_calling(&self, now: Duration) -> bool {
        self.last_call.is_some_and(|at| between(at, now) < CALLING)
    }

    /// Every pacer, with what an attempt of this cost weighs at it.
    pub(super) fn each_pacer(&mut self, cost: u64, mut visit: impl FnMut(&mut Pacer, f64)) {
        self.each_led_pacer(cost, &mut visit);
        for (known, weight) in self.known.iter_mut().zip([1, cost]) {
            if let Some(known) = known {
                let weight = known.weigh(weight);
                visit(&mut known.pacer, weight);
            }
        }
    }

    /// Takes up orders that were given `at`. `head` is the cost of the caller who is next.
    /// Returns whether the hold grew.
    pub(super) fn follow(
        &mut self,
        at: Duration,
        orders: Orders,
        head: Option<u64>,
        now: Duration,
    ) -> bool {
        let (is_calling, phase) = (head.is_some() || self.is_calling(now), self.phase);
        let led = self.led.get_or_insert(Led {
            orders,
            slowed: now,
            hold: None,
            pacers: [None, None],
        });
        let old = std::mem::replace(&mut led.orders, orders);
        if old.slowdowns != orders.slowdowns {
            led.slowed = now;
        }
        let until = orders.hold.map(|hold| format::shifted(at, hold));
        let (was_held, is_held) = (
            led.hold.filter(|(until, _)| *until > now),
            until > Some(now),
        );
        // The same hold comes in each exchange, a little sooner or later.
        let grew = is_held && was_held.is_none_or(|(old, _)| until > Some(after(old, 0.1)));
        let since = was_held.filter(|_| !grew).map_or(now, |(_, since)| since);
        led.hold = until.map(|until| (until, since));

        for (unit, slot) in led.pacers.iter_mut().enumerate() {
            let Some(pace) = orders.paces[unit] else {
                *slot = None;
                continue;
            };
            let flow = Flow {
                from: at.max(until.unwrap_or_default()),
                dealt: orders.dealt[unit],
                pace,
            };
            let first = if is_calling { phase } else { 1.0 };
            let pacer = slot.get_or_insert_with(|| Pacer::new(flow, self.share, first, now));
            pacer.follow(
                flow,
                (old.term, old.leader) == (orders.term, orders.leader),
                now,
            );
            if old.slowdowns != orders.slowdowns {
                pacer.slow_down([1, head.unwrap_or(0)][unit] as f64, now);
            }
        }
        if let Some(cost) = head.filter(|_| is_held) {
            self.each_led_pacer(cost, |pacer, weight| pacer.stagger(weight, phase));
        }
        grew
    }

    fn count(&mut self, cost: u64) {
        // A cost that no limit could hold means "unknown".
        let cost = u32::try_from(cost).unwrap_or(0);
        self.counts.attempts += 1;
        self.counts.cost = self.counts.cost.wrapping_add(cost.into());
    }

    fn each_led_pacer(&mut self, cost: u64, mut visit: impl FnMut(&mut Pacer, f64)) {
        let Some(Led {
            pacers: [requests, costs],
            ..
        }) = &mut self.led
        else {
            return;
        };
        requests.iter_mut().for_each(|pacer| visit(pacer, 1.0));
        if let Some(pacer) = costs {
            let weight = charge(pacer, cost);
            visit(pacer, weight);
        }
    }
}

fn charge(pacer: &Pacer, cost: u64) -> f64 {
    if cost as f64 > OUTSIZE * pacer.pace() {
        0.0
    } else {
        cost as f64
    }
}

#[cfg(test)]
mod tests;
