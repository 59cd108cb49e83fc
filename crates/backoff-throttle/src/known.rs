//! The limits that the user knows.

use std::collections::VecDeque;
use std::time::Duration;

use backoff_core::GateError;

/// Attempts that are closer than this share of the period are remembered as one, once there are
/// this many.
const SLOTS: u32 = 256;

/// `known`, with one more. That replaces any of the same period.
pub(super) const fn with_allowance(
    mut known: Allowances,
    amount: u64,
    period: Duration,
) -> Result<Allowances, GateError> {
    let (mut carried, mut place) = (Some(Allowance { amount, period }), 0);
    while let (Some(new), true) = (carried, place < known.len()) {
        match known[place] {
            Some(old) if old.period.as_nanos() > new.period.as_nanos() => {}
            Some(old) if old.period.as_nanos() == new.period.as_nanos() => {
                (known[place], carried) = (Some(new), None)
            }
            old => (known[place], carried) = (Some(new), old),
        }
        place += 1;
    }
    let checked = GateError::unless(&[
        (amount > 0, "a throttle's limit must not be zero"),
        (!period.is_zero(), "a throttle's period must not be zero"),
        (
            carried.is_none(),
            "a throttle takes limits for at most four periods, of requests and of cost",
        ),
    ]);
    match checked {
        Ok(()) => Ok(known),
        Err(error) => Err(error),
    }
}

pub(super) const fn check_running(attempts: usize) -> Result<(), GateError> {
    GateError::unless(&[(attempts > 0, "a throttle's `max_running` must not be zero")])
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits {
    pub(super) requests: Allowances,
    pub(super) cost: Allowances,
    pub(super) running: Option<usize>,
}

/// The limits in one unit, the longest period first: enough for a second, a minute, an hour and a day.
pub(super) type Allowances = [Option<Allowance>; 4];

/// At most `amount` in any `period`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub(super) amount: u64,
    pub(super) period: Duration,
}

/// What was spent of an allowance in the last period. A server's bucket, fixed window or sliding
/// window of that size accepts whatever this does.
#[derive(Debug, Default)]
pub(super) struct Window {
    slots: VecDeque<Slot>,
    spent: u128,
}

#[derive(Debug)]
struct Slot {
    began: Duration,
    ends: Duration,
    spent: u128,
}

impl Limits {
    pub(super) const NONE: Self = Self {
        requests: [None; 4],
        cost: [None; 4],
        running: None,
    };

    pub(super) fn are_none(&self) -> bool {
        self.requests[0].is_none() && self.cost[0].is_none() && self.running.is_none()
    }
}

impl Allowance {
    pub(super) fn per_second(self) -> f64 {
        self.amount as f64 / self.period.as_secs_f64()
    }

    /// One that could never fit takes the whole period.
    pub(super) fn charge(self, weight: u64) -> u128 {
        weight.min(self.amount).into()
    }
}

impl Window {
    pub(super) fn turn(&self, allowance: Option<Allowance>, weight: u64) -> Duration {
        let Some(allowance) = allowance else {
            return Duration::ZERO;
        };
        let wanted = self.spent + allowance.charge(weight);
        let mut excess = wanted.saturating_sub(allowance.amount.into());
        let mut turn = Duration::ZERO;
        for slot in &self.slots {
            if excess == 0 {
                break;
            }
            (turn, excess) = (slot.ends, excess.saturating_sub(slot.spent));
        }
        turn
    }

    /// When the last of `weight` has passed, if it all waits from `now`.
    pub(super) fn last_turn(
        &self,
        allowance: Option<Allowance>,
        weight: u64,
        now: Duration,
    ) -> Duration {
        let Some(Allowance { amount, period }) = allowance else {
            return Duration::ZERO;
        };
        let periods = weight.saturating_sub(1) / amount;
        let first = self.turn(allowance, weight - periods * amount).max(now);
        first.saturating_add(period.saturating_mul(periods.try_into().unwrap_or(u32::MAX)))
    }

    pub(super) fn take(&mut self, allowance: Option<Allowance>, weight: u64, now: Duration) {
        let Some(allowance) = allowance else { return };
        while let Some(slot) = self.slots.front().filter(|slot| slot.ends <= now) {
            self.spent -= slot.spent;
            self.slots.pop_front();
        }
        let (spent, ends) = (
            allowance.charge(weight),
            now.saturating_add(allowance.period),
        );
        self.spent += spent;
        let is_crowded = self.slots.len() >= SLOTS as usize;
        let near = if is_crowded {
            allowance.period / SLOTS
        } else {
            Duration::ZERO
        };
        match self.slots.back_mut() {
            Some(last) if now.saturating_sub(last.began) <= near => {
                (last.spent, last.ends) = (last.spent + spent, last.ends.max(ends));
            }
            _ => self.slots.push_back(Slot {
                began: now,
                ends,
                spent,
            }),
        }
    }

    /// Takes back what was spent at `at`.
    pub(super) fn give_back(&mut self, allowance: Option<Allowance>, weight: u64, at: Duration) {
        let slot = self.slots.iter_mut().rev().find(|slot| slot.began <= at);
        if let (Some(allowance), Some(slot)) = (allowance, slot) {
            let back = allowance.charge(weight).min(slot.spent);
            (slot.spent, self.spent) = (slot.spent - back, self.spent - back);
        }
    }

    pub(super) fn spent(&self, now: Duration) -> f64 {
        let ended = self.slots.iter().take_while(|slot| slot.ends <= now);
        (self.spent - ended.map(|slot| slot.spent).sum::<u128>()) as f64
    }

    pub(super) fn is_empty(&self, now: Duration) -> bool {
        self.slots.back().is_none_or(|slot| slot.ends <= now)
    }
}

/// A window for each of some [`Allowances`]. An attempt must fit in them all.
#[derive(Debug, Default)]
pub(super) struct Windows([Window; 4]);

impl Windows {
    pub(super) fn turn(&self, all: Allowances, weight: u64) -> Duration {
        let turns = self
            .0
            .iter()
            .zip(all)
            .map(|(window, it)| window.turn(it, weight));
        turns.fold(Duration::ZERO, Duration::max)
    }

    pub(super) fn last_turn(&self, all: Allowances, weight: u64, now: Duration) -> Duration {
        let turns = self
            .0
            .iter()
            .zip(all)
            .map(|(window, it)| window.last_turn(it, weight, now));
        turns.fold(Duration::ZERO, Duration::max)
    }

    pub(super) fn take(&mut self, all: Allowances, weight: u64, now: Duration) {
        (self.0.iter_mut().zip(all)).for_each(|(window, it)| window.take(it, weight, now));
    }

    pub(super) fn give_back(&mut self, all: Allowances, weight: u64, at: Duration) {
        (self.0.iter_mut().zip(all)).for_each(|(window, it)| window.give_back(it, weight, at));
    }

    /// Of the first, whose period is the longest.
    pub(super) fn spent(&self, now: Duration) -> f64 {
        self.0[0].spent(now)
    }

    pub(super) fn is_empty(&self, now: Duration) -> bool {
        self.0.iter().all(|window| window.is_empty(now))
    }
}

#[cfg(test)]
mod tests;
