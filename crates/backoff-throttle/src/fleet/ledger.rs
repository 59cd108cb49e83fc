//! What a fleet's entries add up to, and what each of them earns.
//!
//! Nothing is promised beyond a lease. A process that must wait longer only has permits set aside
//! for as long as it keeps asking, so one that dies takes no more than a lease with it.

use std::time::Duration;

use backoff_core::Quota;

use super::entry::{
    Demand, Entry, Grant, HORIZON, LATEST, LEASE, LONGEST_HOLD, PATIENCE, SOONEST, millis,
};
use super::slots::{self, Claim};
use crate::limiter::{Limiter, News, Reading};
use crate::limits::Limits;
use crate::queue::Want;
use crate::usage::Usage;

/// A lease's permits fall due in at most this many steps.
const STEPS: u64 = 16;
/// The milliseconds of silence after which a process's attempts in flight are taken to be over.
const DEAD: u64 = 3000;
/// Those after which it no longer counts, when the others work out their shares for an outage.
const FORGOTTEN: u64 = 10_000;

/// A fleet's whole state, as of some entry in its [`Log`](super::Log).
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Ledger {
    /// The store's time. All times here are in milliseconds.
    now: u64,
    limiter: Limiter,
    accounts: Vec<Account>,
    /// The latest live change: processes that were built with the first limits keep to the second.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    change: Option<Box<(Limits, Limits)>>,
}

/// What the fleet knows of one process.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "[u64; 13]", into = "[u64; 13]"))]
struct Account {
    member: u64,
    seen: u64,
    /// If it has not asked again by then, it no longer waits.
    due: u64,
    /// The permits that it has used. The least served go first, as in fair queueing.
    served: u64,
    lease: Usage,
    /// The permits that it waits for beyond that, and the cost of each.
    wants: u64,
    each: u64,
    slots: Claim,
}

/// How many other processes there are, how many of them wait, and their attempts in flight.
#[derive(Debug, Default)]
pub(super) struct Census {
    pub(super) all: u64,
    pub(super) waiting: u64,
    pub(super) in_flight: u64,
}

impl Ledger {
    /// One that goes on from what was stored in another form, at that time of the store's: the
    /// rest of a hold, the learned paces of requests and of cost, and quotas.
    #[must_use]
    pub fn resume(
        at: Duration,
        hold: Option<Duration>,
        paces: [Option<f64>; 2],
        quotas: &[Quota],
    ) -> Self {
        let mut limiter = Limiter::default();
        limiter.resume_at(paces[0], paces[1]);
        hold.inspect(|hold| limiter.hold_for(*hold));
        (quotas.iter()).for_each(|quota| limiter.hear(&News::Quota(Reading::of(*quota))));
        Self {
            now: millis(at),
            limiter,
            ..Self::default()
        }
    }

    /// Takes in an entry. Only its own process needs to know when each of its permits is due.
    pub(super) fn apply(&mut self, at: Duration, entry: &Entry, is_own: bool) -> Grant {
        self.advance(millis(at));
        let known = (self.accounts.iter()).position(|it| it.member == entry.member);
        let mut own = known.map_or_else(Account::default, |at| self.accounts.swap_remove(at));
        let limits = self.limits_of(entry);
        self.take_in(entry, &limits);
        if entry.is_last {
            return Grant::default();
        }

        // A lease that was left untouched counts too, or callers who are not polled would always be first.
        let spent = entry.spent.iter().map(|(_, usage)| usage.requests);
        let served = spent
            .reduce(u64::saturating_add)
            .unwrap_or(own.lease.requests);
        own.served = own.served.saturating_add(served);
        if own.wants == 0 {
            // It has no credit for the time in which it did not wait.
            let served = |it: &Account| it.served;
            let least = self
                .accounts
                .iter()
                .filter(|it| it.wants > 0)
                .map(served)
                .min();
            let level = least.or(self.accounts.iter().map(served).max());
            own.served = own.served.max(level.unwrap_or(0));
        }
        (own.member, own.seen) = (entry.member, self.now);
        let claims = self.accounts.iter().map(|it| &it.slots);
        let (slots, slots_in) = slots::allot(
            &mut own.slots,
            &entry.demand,
            limits.running,
            claims,
            self.now,
        );
        let mut grant = self.lease(&mut own, &entry.demand, slots, is_own);
        grant.slots_in = slots_in;
        let asks_in = grant.permits_in.max(slots_in).max(LEASE);
        own.due = self.now.saturating_add(millis(asks_in + HORIZON));
        self.accounts.push(own);
        grant
    }

    /// The limiter as `member` should take it to be if it hears no more, and the other processes.
    pub(super) fn view_for(&self, member: u64) -> (Limiter, Census) {
        let mut limiter = self.limiter.clone();
        let leased = self.others(member).map(|it| it.lease);
        (limiter.windows).reserve(leased.fold(Usage::NONE, Usage::plus), LEASE);
        let census = Census {
            all: self.others(member).count() as u64,
            waiting: self.others(member).filter(|it| it.wants > 0).count() as u64,
            in_flight: self.in_flight(member),
        };
        (limiter, census)
    }

    /// The limits that have been set in place of those that a process was `built` with.
    pub(super) fn change_of(&self, built: &Limits) -> Option<Limits> {
        let (from, to) = self.change.as_deref()?;
        (from == built).then_some(*to)
    }

    fn limits_of(&mut self, entry: &Entry) -> Limits {
        if let Some(change) = entry.change.filter(|it| it.is_new || self.change.is_none()) {
            let earlier = self.change_of(&entry.limits).unwrap_or(entry.limits);
            self.limiter.windows.replace(&earlier, &change.limits);
            self.change = Some(Box::new((entry.limits, change.limits)));
        }
        let known = self.change_of(&entry.limits);
        (known.or(entry.change.map(|it| it.limits))).unwrap_or(entry.limits)
    }

    fn others(&self, member: u64) -> impl Iterator<Item = &Account> {
        self.accounts.iter().filter(move |it| it.member != member)
    }

    fn in_flight(&self, but: u64) -> u64 {
        (self.others(but).map(|it| it.slots.in_flight)).fold(0, u64::saturating_add)
    }

    fn advance(&mut self, now: u64) {
        let elapsed = now.saturating_sub(self.now);
        let waiting = self.accounts.iter().filter(|it| it.wants > 0);
        let wanted = waiting.map(|it| it.due.saturating_sub(self.now).min(elapsed));
        let wanted = wanted.max().unwrap_or(0);
        for (span, is_wanted) in [(wanted, true), (elapsed - wanted, false)] {
            if span > 0 {
                self.limiter.advance(Duration::from_millis(span), is_wanted);
            }
        }
        self.now = self.now.max(now);
        self.accounts.retain_mut(|it| {
            let silence = Duration::from_millis(self.now.saturating_sub(it.seen));
            if let Some(ago) = silence.checked_sub(PATIENCE + LEASE) {
                // It may have used all of its lease, up to the last moment.
                (self.limiter.windows).take(std::mem::take(&mut it.lease), ago);
            }
            if self.now > it.due {
                (it.wants, it.slots.wanted) = (0, 0);
            }
            if millis(silence) > DEAD {
                (it.slots.in_flight, it.slots.held) = (0, 0);
            }
            millis(silence) <= FORGOTTEN
        });
    }

    fn take_in(&mut self, entry: &Entry, limits: &Limits) {
        let (others, limiter) = (self.in_flight(entry.member), &mut self.limiter);
        limiter.windows.is_shared = true;
        entry
            .memory
            .iter()
            .for_each(|it| limiter.restore(it, LONGEST_HOLD));
        limiter.windows.name(limits);
        for (ago, usage) in &entry.spent {
            limiter.take(*usage, Duration::from_millis(*ago));
        }
        for (ago, usage) in &entry.returned {
            limiter.give_back(*usage, Duration::from_millis(*ago));
        }
        for mut news in entry.news.iter().copied() {
            match &mut news {
                News::Quota(it) => {
                    let each = Usage::of(it.in_flight.mean_cost());
                    it.in_flight = it.in_flight.plus(each.times(others));
                }
                // The law hears of an attempt only when its lease ends.
                News::Rejected(it) => it.took = it.took.map(|it| it + HORIZON.as_secs_f64() / 2.0),
                News::Accepted(..) => {}
            }
            limiter.hear(&news);
        }
        entry.hold.inspect(|hold| limiter.hold_for(*hold));
    }

    /// Grants the permits that fall due within the horizon, and sets aside the rest.
    fn lease(&self, own: &mut Account, demand: &Demand, slots: Option<u64>, is_own: bool) -> Grant {
        let startable = slots.map_or(u64::MAX, |it| it.saturating_sub(demand.in_flight));
        let waiting = demand.waiting.min(startable);
        let wanted = waiting.saturating_add(if slots == Some(0) { 0 } else { demand.expected });
        let in_flight = self.in_flight(own.member).saturating_add(demand.in_flight);
        let nth = |n: u64| {
            let before = self.set_aside(own, n).plus(demand.usage(n - 1));
            (before, if n == 1 { demand.first } else { demand.each })
        };
        let is_spread = demand.is_spread;
        let spread =
            |before: Usage, cost: u64| self.limiter.spread(before, Want { cost, is_spread });
        let wait = |n: u64| {
            let (before, cost) = nth(n);
            (self.limiter.wait(before, cost, in_flight)).max(spread(before, cost))
        };
        // A bisection, which first tries them all.
        let (mut granted, mut most, mut middle) = (0, wanted, wanted);
        while granted < most {
            match wait(middle) <= HORIZON {
                true => granted = middle,
                false => most = middle - 1,
            }
            middle = granted + (most - granted).div_ceil(2);
        }

        let steps = if is_own { granted.min(STEPS) } else { 0 };
        let step = |at: u64| granted - (steps - at) * (granted / steps);
        let permits = (1..=steps).map(step).map(|n| (wait(n), demand.usage(n)));
        let permits_in = (granted < wanted).then(|| {
            // The pace may grow meanwhile, and others may give up.
            let (before, cost) = nth(granted + 1);
            let forecast = self.limiter.forecast(before, cost, in_flight);
            (forecast.max(spread(before, cost)) / 2).clamp(SOONEST, LATEST)
        });
        let grant = Grant {
            permits: permits.collect(),
            slots,
            permits_in: permits_in.unwrap_or_default(),
            slots_in: Duration::ZERO,
        };
        own.lease = demand.usage(granted);
        // One that waits for a slot has its first job's cost set aside too.
        own.wants = if demand.waiting > 0 {
            wanted.max(1) - granted
        } else {
            0
        };
        own.each = if granted == 0 {
            demand.first
        } else {
            demand.each
        };
        grant
    }

    /// What comes before the `n`th permit of `own`: every lease, and the wants of the less served.
    fn set_aside(&self, own: &Account, n: u64) -> Usage {
        let before = |it: &Account| {
            let level = own
                .served
                .saturating_add(n - u64::from(it.member > own.member));
            let behind = level.saturating_sub(it.served.saturating_add(it.lease.requests));
            it.lease
                .plus(Usage::of(it.each).times(behind.min(it.wants)))
        };
        (self.accounts.iter().map(before)).fold(Usage::NONE, Usage::plus)
    }
}

// An account is stored as a row of numbers, since a large fleet has many.
#[rustfmt::skip]
impl From<Account> for [u64; 13] {
    fn from(it: Account) -> Self {
        let Account { member, seen, due, served, lease, wants, each, slots } = it;
        let Claim { limit, in_flight, held, wanted, since } = slots;
        [member, seen, due, served, lease.requests, lease.cost, wants, each, limit, in_flight, held, wanted, since]
    }
}

#[rustfmt::skip]
impl From<[u64; 13]> for Account {
    fn from(row: [u64; 13]) -> Self {
        let [member, seen, due, served, requests, cost, wants, each, limit, in_flight, held, wanted, since] = row;
        let (lease, slots) = (Usage { requests, cost }, Claim { limit, in_flight, held, wanted, since });
        Self { member, seen, due, served, lease, wants, each, slots }
    }
}
