//! A member's share of a limit that the user knows.
//!
//! The allowance is paced evenly over its period. If that is long, the members also tell each other
//! what they have spent: they may burst while much is left, and stop when nothing is.

use std::time::Duration;

use super::super::known::Allowance;
use super::format::WHOLE;
use super::pacer::{Flow, Pacer};

/// Beside a shorter period than this, news of what the others spent is too old to use.
const LONG: Duration = Duration::from_secs(10);
/// That news is not trusted for longer.
const FRESH: Duration = Duration::from_secs(1);
/// The part of the allowance that only the even pace may spend, unless the member is the only one.
const RESERVE: f64 = 0.25;

#[derive(Debug)]
pub(super) struct Known {
    allowance: Allowance,
    pub(super) pacer: Pacer,
    /// What the fleet has left, and until when that is believed.
    left: (f64, Duration),
}

impl Known {
    pub(super) fn new(allowance: Allowance, share: f64, now: Duration) -> Self {
        let flow = Flow {
            from: now,
            dealt: 0.0,
            pace: allowance.per_second(),
        };
        Self {
            allowance,
            pacer: Pacer::new(flow, share, 1.0, now),
            left: (0.0, Duration::ZERO),
        }
    }

    pub(super) fn weigh(&self, weight: u64) -> f64 {
        self.allowance.charge(weight) as f64
    }

    /// When an attempt may go, after others who weigh `before` in all.
    pub(super) fn turn(&self, before: f64, weight: u64) -> Duration {
        let (weight, (left, until)) = (before + self.weigh(weight), self.left);
        let spent_until = if weight > left { until } else { Duration::ZERO };
        self.pacer.turn(weight).max(spent_until)
    }

    pub(super) fn take(&mut self, weight: u64, now: Duration) {
        self.pacer.take(self.weigh(weight), now);
        self.left.0 -= self.weigh(weight);
    }

    /// What this member has spent, as a level.
    pub(super) fn level(&self, spent: f64) -> u64 {
        (spent / self.allowance.amount as f64 * WHOLE as f64).round() as u64
    }

    /// `spent` is the fleet's level. With no count of its `members`, there is no burst.
    pub(super) fn hear(&mut self, spent: u64, members: Option<u64>, wanted: u64, now: Duration) {
        if self.allowance.period < LONG {
            return;
        }
        let amount = self.allowance.amount as f64;
        let left = (amount * (1.0 - spent as f64 / WHOLE as f64))
            .round()
            .max(0.0);
        self.left = (left, now.saturating_add(FRESH));
        let burst = match members {
            Some(1) => left,
            // Each may be granted twice before it hears what the others did with theirs.
            Some(members) => (left - RESERVE * amount) / (2 * members) as f64,
            None => 0.0,
        };
        self.pacer.grant(burst, self.weigh(wanted));
    }

    pub(super) fn lose_touch(&mut self, wanted: u64) {
        self.left.1 = Duration::ZERO;
        self.pacer.grant(0.0, self.weigh(wanted));
    }
}

#[cfg(test)]
mod tests;
