//! What a member knows of the others.

use std::f64::consts::TAU;
use std::time::Duration;

use super::super::super::seconds::between;
use super::super::format::{Counts, Levels, SEATS, WHOLE};
use super::super::message::Digest;

/// After a fault, the others are back at the store within this.
const SETTLING: Duration = Duration::from_millis(2500);
/// Processes that start together have all posted within this.
const GATHERING: Duration = Duration::from_millis(300);
/// Counts that rose over more than this many seconds are not news.
const LONGEST_GAP: f64 = 3.0;
/// The exchanges with the same hungry members, after which they fall into line.
const STEADY: u32 = 3;
/// The multiples of this, less their whole parts, are spread evenly however many there are.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// The fleet, as the latest digest showed it.
#[derive(Debug, Default)]
pub(super) struct View {
    /// When it came, and its epoch.
    heard: Option<(Duration, u64)>,
    pub(super) seat: u64,
    pub(super) counts: Vec<u64>,
    pub(super) others: Levels,
    /// For how many exchanges the same members have been hungry.
    steady: u32,
    /// Whether there has been a fault that has not settled, and an answer since.
    pub(super) has_missed: bool,
    is_back: bool,
    /// Until then, others may still be on their way to the store.
    pub(super) settles: Duration,
    /// Whether the throttle had learned anything for itself by then.
    pub(super) had_learned: bool,
}

impl View {
    pub(super) fn miss(&mut self) {
        (self.has_missed, self.is_back) = (true, false);
    }

    /// Returns how far the counts have risen.
    pub(super) fn update(&mut self, digest: &Digest, own: &Levels, now: Duration) -> Counts {
        let mut others = Levels::of_others(&digest.levels, &own.write());
        let previous = self.heard.replace((now, digest.epoch));
        let was_emptied = previous.is_some_and(|(_, epoch)| epoch != digest.epoch);
        if was_emptied || (self.has_missed && !self.is_back) {
            (self.settles, self.has_missed, self.is_back) =
                (now.saturating_add(SETTLING), true, true);
        } else if previous.is_none() {
            self.settles = now.saturating_add(GATHERING);
        }
        self.has_missed &= now < self.settles;
        // Until the others are back, they are taken to be as they were.
        if now < self.settles {
            others.members = others.members.max(self.others.members);
            others.calling = others.calling.max(self.others.calling);
        }
        if self.has_missed {
            others.appetite = others.appetite.max(self.others.appetite);
        }
        let is_same =
            (others.full_seats, others.appetite) == (self.others.full_seats, self.others.appetite);
        self.steady = if is_same {
            self.steady.saturating_add(1)
        } else {
            0
        };
        (self.others, self.seat) = (others, digest.seat);

        let is_news =
            previous.is_some_and(|(at, _)| !was_emptied && between(at, now) < LONGEST_GAP);
        let risen = Counts::between(&self.counts, &digest.counts);
        self.counts.clone_from(&digest.counts);
        if is_news { risen } else { Counts::default() }
    }

    /// Its place among those that use all of their share, from 0 to 1.
    pub(super) fn place(&self) -> f64 {
        let (full, seats, own) = (
            self.others.appetite / WHOLE + 1,
            self.others.full_seats,
            1 << (self.seat % SEATS),
        );
        match u64::from((seats | own).count_ones()) == full {
            true => f64::from((seats & (own - 1)).count_ones()) / full as f64,
            false => self.phase(),
        }
    }

    pub(super) fn phase(&self) -> f64 {
        ((self.seat % (1 << 32)) as f64 * GOLDEN).fract()
    }

    /// Where it is to fall in, if those members alone use the pace. The order begins with whoever
    /// makes them move least, or they would all stall or burst when one joins.
    pub(super) fn place_in_line(&self, own: &Levels) -> Option<f64> {
        let Levels {
            appetite, drift, ..
        } = self.others;
        let are_equal = own.appetite == WHOLE && appetite % WHOLE == 0 && self.steady >= STEADY;
        let [cos, sin] =
            [0, 1].map(|at| (drift[at] + own.drift[at]) as f64 - (appetite + WHOLE) as f64);
        let full = (appetite / WHOLE + 1) as f64;
        are_equal.then(|| self.place() + (sin.atan2(cos) / TAU * full).round() / full)
    }
}

#[cfg(test)]
mod tests;
