//! A member's share of one pace.
//!
//! Credit comes in as a share of what the pace has *dealt* to the whole fleet. All members read
//! that from the same orders, so one that hears of a hold late pays back what it ran
//! ahead, and they stay as evenly spaced as they were.

use std::time::Duration;

use super::super::seconds::{after, between};

/// Timers fire late, so turns that were missed within this many seconds are made up.
const CATCH_UP: f64 = 0.03;
/// After a slowdown a member skips about a turn, but no more than this many seconds' worth.
const CUSHION: f64 = 0.25;
/// The part of the way to its place that a member moves in one exchange.
const PULL: f64 = 0.25;

/// `dealt` by the time `from`, and `pace` more in each second after.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    pub(super) from: Duration,
    pub(super) dealt: f64,
    pub(super) pace: f64,
}

#[derive(Debug)]
pub(super) struct Pacer {
    flow: Flow,
    share: f64,
    /// What may be sent, as of when the flow had dealt `reckoned`.
    credit: f64,
    reckoned: f64,
    /// What an attempt usually weighs, which is as much as may be saved with nobody waiting.
    usual: f64,
    /// Since the last post: what came in, and the part of it that there was room for.
    offered: f64,
    kept: f64,
}

impl Flow {
    pub(super) fn dealt_by(&self, now: Duration) -> f64 {
        self.dealt + self.pace * between(self.from, now)
    }
}

impl Pacer {
    pub(super) fn new(flow: Flow, share: f64, credit: f64, now: Duration) -> Self {
        Self {
            flow,
            share,
            credit,
            reckoned: flow.dealt_by(now),
            usual: 1.0,
            offered: 0.0,
            kept: 0.0,
        }
    }

    /// That of the whole fleet.
    pub(super) fn pace(&self) -> f64 {
        self.flow.pace
    }

    pub(super) fn own_pace(&self) -> f64 {
        self.flow.pace * self.share
    }

    pub(super) fn turn(&self, weight: f64) -> Duration {
        if weight <= self.credit.max(0.0) && self.credit >= 0.0 {
            return Duration::ZERO;
        }
        let dealt = self.reckoned + (weight - self.credit) / self.share;
        after(self.flow.from, (dealt - self.flow.dealt) / self.flow.pace)
    }

    pub(super) fn take(&mut self, weight: f64, now: Duration) {
        self.accrue(weight, now);
        self.credit -= weight;
        self.usual += (weight - self.usual) / 8.0;
    }

    pub(super) fn give_back(&mut self, weight: f64) {
        self.credit += weight;
    }

    /// Turns that it saved at a fast pace would be a burst at a slow one, and those that it owes
    /// would take long to pay, so only the part of a turn stays: its place among the others. Then
    /// it skips one. A fleet is less even than one throttle, so an empty bucket needs some in hand.
    pub(super) fn slow_down(&mut self, wanted: f64, now: Duration) {
        self.accrue(wanted, now);
        self.credit = self.credit.min(self.room(wanted));
        self.credit = self.credit.max(self.credit.rem_euclid(self.usual.max(1.0)));
        self.credit -= (CUSHION * self.own_pace()).min(self.usual + CATCH_UP * self.own_pace());
    }

    /// `wanted` is the weight of the caller who is next, or zero.
    pub(super) fn accrue(&mut self, wanted: f64, now: Duration) {
        let dealt = self.flow.dealt_by(now);
        let income = (dealt - self.reckoned) * self.share;
        let credit = (self.credit + income).min(self.room(wanted).max(self.credit));
        self.offered += income;
        self.kept += credit - self.credit;
        (self.credit, self.reckoned) = (credit, dealt);
    }

    /// A flow that does not continue the last is counted from now.
    pub(super) fn follow(&mut self, flow: Flow, continues: bool, now: Duration) {
        self.flow = flow;
        if !continues {
            self.reckoned = flow.dealt_by(now);
        }
    }

    pub(super) fn set_share(&mut self, share: f64) {
        self.share = share;
    }

    /// The fraction of its share that it has used since this was last asked.
    pub(super) fn appetite(&mut self) -> f64 {
        let (offered, kept) = (self.offered, self.kept);
        (self.offered, self.kept) = (0.0, 0.0);
        match offered > 0.0 {
            true => (kept / offered).clamp(0.0, 1.0),
            false => f64::from(self.credit < self.usual),
        }
    }

    /// Members that are all ready would go at once, so each gives up a different part of a turn.
    pub(super) fn stagger(&mut self, wanted: f64, phase: f64) {
        if self.credit >= wanted {
            self.credit = wanted * phase;
        }
    }

    /// Members with equal shares take turns in the order of their `place`, from 0 to 1. This is how
    /// far it is from its own, in turns.
    pub(super) fn drift(&self, place: f64) -> f64 {
        self.reckoned * self.share - place - self.credit
    }

    pub(super) fn fall_in(&mut self, place: f64) {
        let off = self.drift(place);
        self.credit += PULL * (off - off.round());
    }

    /// Lets this much go at once, in place of what was granted before.
    pub(super) fn grant(&mut self, burst: f64, wanted: f64) {
        self.credit = self.credit.min(self.room(wanted)).max(burst);
    }

    fn room(&self, wanted: f64) -> f64 {
        wanted.max(self.usual) + CATCH_UP * self.own_pace()
    }
}

#[cfg(test)]
mod tests;
