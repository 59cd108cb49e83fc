//! The limits that the user knows.

use std::time::Duration;

use backoff_core::GateError;

use crate::usage::Unit;

/// `known`, with one more. That replaces any of the same period.
pub(crate) const fn with_allowance(
    mut known: Allowances,
    amount: u64,
    period: Duration,
) -> Result<Allowances, GateError> {
    let mut place = 0;
    while place < known.len()
        && matches!(known[place], Some(old) if old.period.as_nanos() != period.as_nanos())
    {
        place += 1;
    }
    let checked = GateError::unless(&[
        (amount > 0, "a throttle's limit must not be zero"),
        (!period.is_zero(), "a throttle's period must not be zero"),
        (
            place < known.len(),
            "a throttle takes limits for at most four periods, of requests and of cost",
        ),
    ]);
    if let Err(error) = checked {
        return Err(error);
    }
    known[place] = Some(Allowance { amount, period });
    Ok(known)
}

pub(crate) const fn check_running(attempts: usize) -> Result<(), GateError> {
    GateError::unless(&[(attempts > 0, "a throttle's `max_running` must not be zero")])
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Limits {
    pub(crate) requests: Allowances,
    pub(crate) cost: Allowances,
    pub(crate) running: Option<usize>,
}

/// The limits in one unit: enough for a second, a minute, an hour and a day.
pub(crate) type Allowances = [Option<Allowance>; 4];

/// At most `amount` in any `period`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Allowance {
    pub(crate) amount: u64,
    pub(crate) period: Duration,
}

impl Limits {
    pub(crate) const NONE: Self = Self {
        requests: [None; 4],
        cost: [None; 4],
        running: None,
    };

    pub(crate) fn allowances(&self) -> impl Iterator<Item = (Unit, Allowance)> {
        let of = |unit: Unit, all: Allowances| all.into_iter().flatten().map(move |it| (unit, it));
        of(Unit::Requests, self.requests).chain(of(Unit::Cost, self.cost))
    }

    pub(crate) fn are_none(&self) -> bool {
        self.allowances().next().is_none() && self.running.is_none()
    }

    /// These, with those of `earlier` that they do not replace and have room for.
    pub(crate) fn over(mut self, earlier: &Self) -> Self {
        for (all, earlier) in [
            (&mut self.requests, earlier.requests),
            (&mut self.cost, earlier.cost),
        ] {
            for old in earlier.into_iter().flatten() {
                let is_its_place =
                    |it: &&mut Option<Allowance>| it.is_none_or(|new| new.period == old.period);
                (all.iter_mut().find(is_its_place)).map(|place| place.get_or_insert(old));
            }
        }
        self.running = self.running.or(earlier.running);
        self
    }
}
