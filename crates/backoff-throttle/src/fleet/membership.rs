//! A throttle's side of a fleet: what it may send, and when it must ask the store again.
//!
//! Out of touch with the store, the throttle's own limiter takes over. That is the last copy of the
//! fleet's, in which each attempt then counts once for every process.

use std::task::Waker;
use std::time::Duration;

use super::entry::{Change, Entry, Grant, LATEST, LEASE, LONGEST_HOLD, PATIENCE, SOONEST};
use super::lease::Lease;
use super::ledger::Census;
use super::outbox::Outbox;
use super::store::Checkpoint;
use crate::limiter::{Limiter, News, Windows};
use crate::limits::Limits;
use crate::usage::Usage;

/// After an outage it keeps to its share for this long, in which the others come back too.
const REJOIN: Duration = Duration::from_secs(2);
/// After its last call it goes on asking for this long, ever less often, to know of the others.
const LINGER: Duration = Duration::from_secs(8);

#[derive(Debug, Default)]
pub(crate) struct Membership {
    pub(super) id: u64,
    /// The limits that it was built with, and whether the fleet has yet to hear of a change to them.
    pub(crate) built: Limits,
    has_new_limits: bool,
    /// The least number of processes to assume.
    pub(super) processes: u64,
    /// What calls for an exchange, and the time that it last called for.
    pub(super) bell: Option<Waker>,
    pub(super) rung_for: Option<Duration>,
    /// Whether it is out of touch with the store.
    pub(super) is_alone: bool,
    pub(super) is_leaving: bool,
    /// Since when a caller has been waiting for the store.
    pub(super) needed_since: Option<Duration>,
    pub(super) lease: Lease,
    outbox: Outbox,
    /// Its own hold is said in each entry until it ends, in case one is lost.
    hold: Option<Duration>,
    /// The epoch of the log that it last heard, and its own entry's position there.
    heard: Option<(u64, u64)>,
    others: Census,
    /// Just after an outage, its share of the known limits, and until when it keeps to that too.
    share: Option<(Windows, Duration)>,
    /// When the last exchange began, and whether it is still under way.
    asked_at: Duration,
    is_asking: bool,
    now: Duration,
}

impl Membership {
    pub(crate) fn saw(&mut self, limiter: &mut Limiter, now: Duration) {
        self.share.take_if(|(_, until)| now >= *until);
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.now, now));
        self.share.iter_mut().for_each(|it| it.0.advance(elapsed));
        (self.outbox.news.iter_mut()).for_each(|it| it.age(elapsed.as_secs_f64()));
        if self.gives_up_at().is_some_and(|time| now >= time) {
            self.go_alone(limiter);
        }
    }

    /// When its lease has a permit of this cost after `before`. `None` while it is alone.
    pub(crate) fn turn(&self, limiter: &Limiter, before: Usage, cost: u64) -> Option<Duration> {
        let (own, size) = (Usage::of(cost), self.size());
        let leased = self.lease.turn(before.plus(own), limiter.cuts(), self.now);
        let share = self.share.as_ref().and_then(|(windows, until)| {
            let wait = windows.wait(before.times(size), own.times(size));
            (!wait.is_zero()).then(|| self.now.saturating_add(wait).min(*until))
        });
        let turn = leased.unwrap_or(Duration::MAX);
        (!self.is_alone).then(|| turn.max(share.unwrap_or_default()))
    }

    pub(crate) const fn leased_slots(&self) -> Option<u64> {
        self.lease.grant.slots
    }

    /// Its part of a limit on attempts at once, where the store cannot say.
    pub(crate) fn share_of(&self, slots: u64) -> u64 {
        match self.is_alone || self.share.is_some() {
            true => (slots / self.size()).max(1),
            false => slots,
        }
    }

    /// What the whole fleet is likely to use, while this process uses `own`.
    pub(crate) const fn ahead(&self, own: Usage) -> Usage {
        own.times(self.others.waiting + 1)
    }

    pub(crate) const fn others_in_flight(&self) -> u64 {
        self.others.in_flight
    }

    /// Whether a caller with no permit waits only for a round trip, as far as is known.
    pub(crate) fn asks_at_once(&self, now: Duration) -> bool {
        !self.is_alone && self.lease.ask_at(true).max(self.lease.ask_at(false)) <= now
    }

    /// When the callers stop waiting for the store.
    pub(crate) fn gives_up_at(&self) -> Option<Duration> {
        Some(self.needed_since?.saturating_add(PATIENCE))
    }

    pub(crate) fn spend(&mut self, cost: u64, in_flight: u64) {
        self.lease.spend(cost, in_flight, self.now);
        self.owe(Usage::of(cost));
    }

    pub(crate) fn owe(&mut self, usage: Usage) {
        let shared = usage.times(self.size());
        (self.share.iter_mut()).for_each(|it| it.0.take(shared, Duration::ZERO));
        self.lease.used = self.lease.used.plus(usage);
        self.outbox.spend(usage, self.now);
    }

    /// Asks for a permit and a slot that nobody waits for, unless the store has just had none.
    pub(crate) fn fetch_spare(&mut self, cost: u64) {
        if self.asks_at_once(self.now) {
            (self.lease.spare, self.outbox.is_urgent) = (Some(cost), true);
        }
    }

    /// Its lease was granted under the old ones.
    pub(crate) fn change_limits(&mut self) {
        (self.has_new_limits, self.outbox.is_urgent) = (true, true);
        self.lease.grant.permits.clear();
    }

    pub(super) fn change(&self, changed: Option<Limits>) -> Option<Change> {
        let is_new = self.has_new_limits;
        changed.map(|limits| Change { limits, is_new })
    }

    /// Takes on the fleet's change to its limits, unless it has a later one.
    pub(super) fn hear_change(&mut self, changed: &mut Option<Limits>, fleets: Option<Limits>) {
        self.has_new_limits &= *changed != fleets;
        if !self.has_new_limits {
            *changed = fleets.or(*changed);
        }
    }

    pub(crate) fn give_back(&mut self, usage: Usage, at: Duration) {
        let (shared, ago) = (usage.times(self.size()), self.now.saturating_sub(at));
        (self.share.iter_mut()).for_each(|it| it.0.give_back(shared, ago));
        let is_unsaid = at >= self.lease.from;
        self.outbox.give_back(usage, at, is_unsaid);
        if is_unsaid {
            self.lease.used = self.lease.used.minus(usage);
        }
    }

    pub(crate) fn hold_until(&mut self, until: Duration) {
        (self.hold, self.outbox.is_urgent) = (self.hold.max(Some(until)), true);
    }

    /// Keeps news for the next entry.
    pub(crate) fn note(&mut self, news: &News, is_urgent: bool) {
        self.outbox.is_urgent |= is_urgent;
        self.outbox.note(news);
    }

    /// Somebody has relied on the copy of the fleet's state, and may again.
    pub(crate) const fn refresh(&mut self) {
        self.outbox.is_read = true;
    }

    /// When the next exchange is due. `settles` is when it will next have news of an attempt.
    pub(super) fn due(&self, in_flight: u64, settles: Option<Duration>) -> Option<Duration> {
        let (lease, outbox, slots) = (&self.lease, &self.outbox, self.lease.grant.slots);
        let after = |gap: Duration| self.asked_at.saturating_add(gap);
        let holds = !lease.grant.permits.is_empty() || slots > Some(in_flight);
        let has_ended = in_flight < lease.in_flight;
        // Others wait for a slot that it has freed and may not fill again.
        let frees = has_ended && slots.is_some_and(|slots| slots <= in_flight);
        let idle = lease.used_at.map(|at| self.asked_at.saturating_sub(at));
        let times = [
            self.needed_since,
            (outbox.is_urgent || frees).then(|| after(SOONEST)),
            settles.map(|time| time.max(after(SOONEST))),
            (holds || has_ended || !outbox.is_empty()).then(|| after(LEASE)),
            (outbox.is_read || self.heard.is_none() || self.is_alone).then(|| after(PATIENCE)),
            (in_flight > 0).then(|| after(LATEST)),
            (idle.filter(|idle| *idle < LINGER)).map(|idle| after(idle.max(LATEST))),
        ];
        let due = times
            .into_iter()
            .flatten()
            .min()
            .filter(|_| !self.is_asking)?;
        Some(if self.is_alone { after(PATIENCE) } else { due })
    }

    /// Ends the lease, and begins an exchange. `entry` has the throttle's queue.
    pub(super) fn write(&mut self, entry: &mut Entry, limiter: &Limiter, queue: Usage) {
        let (now, period) = (self.now, limiter.longest_period());
        (self.asked_at, self.is_asking) = (now, true);
        self.hold.take_if(|until| *until <= now);
        (entry.member, entry.limits, entry.is_last) = (self.id, self.built, self.is_leaving);
        entry.hold = self.hold.map(|until| (until - now).min(LONGEST_HOLD));
        entry.matters_for = limiter.closed_for().min(LONGEST_HOLD).max(period);
        if self.is_alone && !self.is_leaving {
            // It only knocks. A frozen store may yet run each try, and would count it again.
            (self.outbox.spent).retain(|(at, _)| at.saturating_add(period) >= now);
            self.outbox.news.clear();
            entry.demand.waiting = 0;
        } else {
            self.outbox.empty_into(entry, now);
            self.lease.end(&mut entry.demand, queue, now);
        }
    }

    /// Ends an exchange, with the ledger just after its entry.
    pub(super) fn hear(&mut self, own: &mut Limiter, head: &Checkpoint, grant: Grant) {
        (self.is_asking, self.needed_since) = (false, None);
        self.outbox.was_delivered();
        if self.now.saturating_sub(self.asked_at) > PATIENCE {
            // It can no longer be sure of its permits' times.
            return self.go_alone(own);
        }
        // A store that restarts from a snapshot, or a replica that takes over, has lost the end of the log.
        let last = self.heard.replace((head.epoch, head.position));
        let is_lost =
            last.is_some_and(|it| it.0 != head.epoch || it.1 >= head.position) && !own.is_blank();
        if self.is_alone || is_lost {
            return self.rejoin(own, is_lost);
        }
        // While it keeps to its share, the log may not yet know of all the others.
        let known = self.share.as_ref().map_or(0, |_| self.others.all);
        (*own, self.others) = head.ledger.view_for(self.id);
        self.others.all = self.others.all.max(known);
        self.lease.begin(grant, own.cuts(), self.now);
        self.outbox.news.iter().for_each(|news| own.hear(news));
        (self.hold).inspect(|until| own.hold_for(until.saturating_sub(self.now)));
    }

    /// Ends an exchange that failed.
    pub(super) fn miss(&mut self, limiter: &mut Limiter) {
        self.is_asking = false;
        self.outbox.was_lost();
        self.go_alone(limiter);
    }

    fn go_alone(&mut self, limiter: &mut Limiter) {
        (self.is_alone, self.needed_since, self.share) = (true, None, None);
        (self.lease.grant, self.others.waiting, self.others.in_flight) = (Grant::default(), 0, 0);
        limiter.share_between(self.size());
    }

    /// It takes no lease until it has said what it spent alone, or all that it knew if the log `is_lost`.
    fn rejoin(&mut self, limiter: &mut Limiter, is_lost: bool) {
        self.share = Some((limiter.windows.clone(), self.now.saturating_add(REJOIN)));
        limiter.share_between(1);
        if is_lost {
            self.outbox.memory = Some(Box::new(limiter.clone()));
            self.outbox.spent.clear();
        }
        (self.is_alone, self.outbox.is_urgent) = (false, true);
    }

    fn size(&self) -> u64 {
        self.processes.max(self.others.all + 1)
    }
}
