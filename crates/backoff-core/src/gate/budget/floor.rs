//! The tokens that time earns a budget.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use crate::gate::GateError;

/// A reading this far behind the last is another thread's, or a clock that stepped back.
const BEHIND_MILLIS: u32 = 60_000;
const DAY_MILLIS: u128 = 86_400_000;

pub(super) const fn check(tokens: u32, period: Duration, capacity: u32) -> Result<(), GateError> {
    let millis = period.as_millis();
    GateError::unless(&[
        (
            tokens <= capacity,
            "a budget's floor must be at most its `capacity`",
        ),
        (tokens > 0, "a budget's floor must be at least 1 retry"),
        (
            millis >= tokens as u128 && millis <= DAY_MILLIS,
            "a budget's floor must have a `period` of at most a day, and a millisecond for each retry",
        ),
    ])
}

#[derive(Debug)]
pub(super) struct Floor {
    pub(super) tokens: u32,
    /// The milliseconds that earn one token.
    gap: u32,
    /// The millisecond up to which tokens have been given. It wraps every 49 days, since small
    /// chips have no 64-bit atomics; at worst, that delays a token by one period.
    paid_until: AtomicU32,
}

impl Floor {
    /// The values have passed [`check`].
    pub(super) const fn new(tokens: u32, period: Duration) -> Self {
        Self {
            tokens,
            gap: period.as_millis() as u32 / tokens,
            paid_until: AtomicU32::new(0),
        }
    }

    /// Takes the whole tokens that were earned by `now`, which are at most `tokens`.
    pub(super) fn collect(&self, now: Duration) -> u32 {
        let (now, mut earned) = (now.as_millis() as u32, 0);
        _ = self.paid_until.fetch_update(Relaxed, Relaxed, |paid| {
            let elapsed = now.wrapping_sub(paid);
            let is_behind = elapsed.wrapping_neg() < BEHIND_MILLIS;
            earned = if is_behind { 0 } else { elapsed / self.gap };
            // Part of a token carries over, unless the floor is full.
            let part = if earned < self.tokens {
                elapsed % self.gap
            } else {
                0
            };
            (earned > 0).then(|| now.wrapping_sub(part))
        });
        earned.min(self.tokens)
    }
}
