use core::time::Duration;

use super::error::PolicyError;
use crate::time::nanos;

/// How a wait is spread, so that callers that failed together do not return together.
///
/// The wait is capped first, then drawn uniformly from the part of its range under the cap.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Jitter {
    /// Exactly the wait.
    None,
    /// From zero to the wait.
    Full,
    /// From half the wait to all of it.
    Equal,
    /// The wait, give or take this fraction of it (0 to 1).
    Proportional(f64),
    /// From the base to three times the previous wait, in place of the schedule's own growth:
    /// its multiplier or steps only stand in for a previous wait that is unknown, as in a resumed
    /// job. It needs room between the base and the cap, so it does not spread a constant schedule.
    Decorrelated,
}

/// What a wait may be, before any random word is drawn.
pub(crate) enum Choice {
    Exactly(Duration),
    /// Any number of nanoseconds from the first to the second, inclusive. It never spans
    /// all of `u64`.
    Between(u64, u64),
}

/// A jitter's range, in the integers that a decision uses.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Spread {
    below: u64,
    above: u64,
}

impl Spread {
    pub(crate) const fn of(jitter: Jitter) -> Result<Self, PolicyError> {
        let (below, above) = match jitter {
            Jitter::None | Jitter::Decorrelated => (0, 0),
            Jitter::Full => (u64::MAX, 0),
            Jitter::Equal => (1 << 63, 0),
            Jitter::Proportional(number) => match nanos::fraction(number) {
                Some(fraction) => (fraction, fraction),
                None => return Err(PolicyError::JITTER),
            },
        };
        Ok(Self { below, above })
    }

    /// The shortest and longest result for a `wait` that is at most `cap`.
    #[inline]
    pub(crate) fn around(self, wait: u64, cap: u64) -> (u64, u64) {
        let above = nanos::scale(wait, self.above).min(cap - wait);
        (wait - nanos::scale(wait, self.below), wait + above)
    }
}
