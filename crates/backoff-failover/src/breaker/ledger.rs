//! When to open: the recent attempts, in the order that they *began*.
//!
//! The order in which they end misleads. If errors come at once and answers take ten seconds, a
//! batch with 5% of failures begins with nothing else; if errors are timeouts, it ends so.

use std::collections::VecDeque;
use std::time::Duration;

use super::thresholds::Thresholds;

/// How many attempts are kept from before the oldest that still runs.
const KEPT: usize = 1 << 13;
/// The most that are kept, at two bytes each, however long one runs.
const MOST_KEPT: usize = 1 << 18;
/// The most failures that heavy traffic adds to `min_failures`. They must fit in [`KEPT`].
const MOST_RIDDEN_OUT: f64 = 1000.0;
/// With fewer attempts running than this, `min_failures` is not raised for them.
const FEW_RUNNING: u32 = 8;
/// A call's attempts after its first failure are not fresh evidence: its request may be at fault.
const REPEAT_WEIGHT: f64 = 0.25;

/// What an attempt says of the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sign {
    Running,
    Succeeded,
    Failed,
    /// A rate limit or a permanent error.
    Answered,
    /// The caller gave up.
    Dropped,
    NotMade,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    sign: Sign,
    is_repeat: bool,
}

impl Entry {
    /// Failures and successes cancel out at `failure_ratio`. What is neither weighs a little
    /// against opening, or the few failures among very many of those would add up.
    fn weight(self, failure_ratio: f64) -> f64 {
        let success = failure_ratio / (1.0 - failure_ratio);
        let weight = match self.sign {
            Sign::Failed => 1.0,
            Sign::Succeeded => -success,
            Sign::Running => -success / 2.0,
            Sign::Answered | Sign::Dropped => -success.min(2.0) / 8.0,
            Sign::NotMade => 0.0,
        };
        weight * if self.is_repeat { REPEAT_WEIGHT } else { 1.0 }
    }
}

#[derive(Debug)]
pub(super) struct Ledger {
    entries: VecDeque<Entry>,
    /// The ticket of the first entry.
    first: u64,
    /// How many entries at the front have ended.
    settled: usize,
    running: u32,
    /// The answers of about the last `ride_out`, as counted at `answered_at`.
    answers: f64,
    answered_at: Duration,
}

impl Ledger {
    pub(super) const fn new() -> Self {
        Self {
            entries: VecDeque::new(),
            first: 0,
            settled: 0,
            running: 0,
            answers: 0.0,
            answered_at: Duration::ZERO,
        }
    }

    /// Enters an attempt, and returns its ticket.
    pub(super) fn begin(&mut self, is_repeat: bool) -> u64 {
        while (self.entries.get(self.settled)).is_some_and(|entry| entry.sign != Sign::Running) {
            self.settled += 1;
        }
        while self.settled > KEPT || self.entries.len() >= MOST_KEPT {
            self.entries.pop_front();
            self.first += 1;
            self.settled = self.settled.saturating_sub(1);
        }
        let (ticket, sign) = (self.first + self.entries.len() as u64, Sign::Running);
        self.entries.push_back(Entry { sign, is_repeat });
        self.running = self.running.saturating_add(1);
        ticket
    }

    /// Records how an attempt ended, and returns whether the server is now taken to be down.
    pub(super) fn end(&mut self, ticket: u64, sign: Sign, now: Duration, set: &Thresholds) -> bool {
        self.running = self.running.saturating_sub(1);
        let index = ticket.checked_sub(self.first).map(|index| index as usize);
        let Some(index) = index.filter(|index| *index < self.entries.len()) else {
            return false;
        };
        self.entries[index].sign = sign;
        match sign {
            Sign::Failed => return self.is_down_around(index, now, set),
            Sign::Succeeded | Sign::Answered => {
                self.answers = self.recent_answers(now, set) + 1.0;
                self.answered_at = now;
            }
            // Callers that wait at another gate ask often, and would push the evidence out.
            Sign::NotMade if index + 1 == self.entries.len() => drop(self.entries.pop_back()),
            Sign::NotMade | Sign::Dropped | Sign::Running => {}
        }
        false
    }

    /// Whether the best stretch of attempts through this failure is heavy enough, even after all
    /// the answers to attempts that began later.
    fn is_down_around(&self, index: usize, now: Duration, set: &Thresholds) -> bool {
        // Whole, so that `min_failures` is exact for a quiet caller.
        let ridden_out = self.recent_answers(now, set).floor().min(MOST_RIDDEN_OUT);
        // The more that run, the longer the streak that chance puts among them before any answers.
        let by_chance = 2 * (self.running / FEW_RUNNING + 1).ilog2();
        let needed = f64::from(set.min_failures + by_chance) + ridden_out;
        let weigh = |entry: &Entry| entry.weight(set.failure_ratio);
        let (before, _) = heaviest(self.entries.range(..index).rev().map(weigh), needed);
        let (from_here, length) = heaviest(self.entries.range(index..).map(weigh), needed);
        let spare = before + from_here - needed;
        let later = self.entries.range(index + length..);
        let ended = later.filter(|entry| matches!(entry.sign, Sign::Succeeded | Sign::Failed));
        spare >= 0.0 && spare + ended.map(weigh).sum::<f64>() >= 0.0
    }

    fn recent_answers(&self, now: Duration, set: &Thresholds) -> f64 {
        if set.ride_out.is_zero() {
            return 0.0;
        }
        let age = now.saturating_sub(self.answered_at);
        self.answers * (-age.div_duration_f64(set.ride_out)).exp()
    }
}

/// The greatest sum of a prefix, and its length. The search ends `slack` below the best so far.
fn heaviest(weights: impl Iterator<Item = f64>, slack: f64) -> (f64, usize) {
    let (mut sum, mut best) = (0.0, (0.0, 0));
    for (weight, length) in weights.zip(1..) {
        sum += weight;
        if sum > best.0 {
            best = (sum, length);
        } else if sum < best.0 - slack {
            break;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settle(ledger: &mut Ledger, attempts: usize, sign: Sign) {
        for _ in 0..attempts {
            let ticket = ledger.begin(false);
            ledger.end(ticket, sign, Duration::ZERO, &Thresholds::DEFAULT);
        }
    }

    #[test]
    fn memory_is_bounded_even_behind_an_attempt_that_never_ends() {
        let mut ledger = Ledger::new();
        settle(&mut ledger, 20_000, Sign::Succeeded);
        assert_eq!(ledger.entries.len(), 8193);
        let endless = ledger.begin(false);
        settle(&mut ledger, 262_143, Sign::Succeeded);
        assert_eq!((ledger.entries.len(), ledger.first), (262_144, endless));
        settle(&mut ledger, 2, Sign::Succeeded);
        assert_eq!(ledger.entries.len(), 8193);
        assert!(!ledger.end(endless, Sign::Failed, Duration::ZERO, &Thresholds::DEFAULT));
    }

    #[test]
    fn attempts_that_were_not_made_take_no_room() {
        let mut ledger = Ledger::new();
        settle(&mut ledger, 3, Sign::Failed);
        settle(&mut ledger, 100, Sign::NotMade);
        assert_eq!(ledger.entries.len(), 3);
    }

    #[test]
    fn attempt_that_was_not_made_leaves_those_that_began_after_it() {
        let mut ledger = Ledger::new();
        let unmade = ledger.begin(false);
        settle(&mut ledger, 1, Sign::Failed);
        ledger.end(unmade, Sign::NotMade, Duration::ZERO, &Thresholds::DEFAULT);
        assert_eq!(ledger.entries.back().unwrap().sign, Sign::Failed);
    }

    #[test]
    fn heaviest_stretch_is_the_shortest_of_equals_and_crosses_no_dip_beyond_the_slack() {
        for (weights, expected) in [
            ([2.0, -1.0, 1.0], (2.0, 1)),
            ([2.0, -3.0, 9.0], (8.0, 3)),
            ([2.0, -4.0, 9.0], (2.0, 1)),
        ] {
            assert_eq!(heaviest(weights.into_iter(), 3.0), expected, "{weights:?}");
        }
    }
}
