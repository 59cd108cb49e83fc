//! The policy's rules, in order. Every form of retrying decides here.

use core::time::Duration;

use super::jitter::Choice;
use super::{LongRetryAfter, Policy, Retry};
use crate::failure::{Reason, Stop};
use crate::time::{Clock, nanos};

/// What a policy remembers of one call between decisions.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Tally {
    pub(crate) retries: u32,
    /// The schedule's previous wait in nanoseconds, or 0.
    pub(crate) previous: u64,
}

/// A retry that the count and the hint allow, before its jitter is drawn.
pub(crate) struct Plan {
    reason: Reason,
    max_retries: Option<u32>,
    choice: Choice,
    /// Whether the wait is the server's, and not the schedule's.
    pub(crate) hinted: bool,
}

// Both steps are always inlined so that a build for size can fold a `const` policy away.
impl Plan {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(
        policy: &Policy,
        reason: Reason,
        hint: Option<Duration>,
        tally: Tally,
    ) -> Result<Self, Stop> {
        if u64::from(tally.retries) >= policy.max_retries {
            return Err(Stop::Exhausted);
        }
        let longest = policy.max_retry_after;
        let immediate = policy.schedule.get_immediate_retries();
        let (choice, hinted) = match (hint, policy.on_long_retry_after) {
            (None, _) if tally.retries < immediate => (Choice::Between(0, 0), false),
            (Some(hint), _) if hint <= longest => {
                (lengthened(hint, policy.retry_after_fraction), true)
            }
            (Some(hint), LongRetryAfter::Stop) => return Err(Stop::RetryAfterTooLong(hint)),
            (Some(_), LongRetryAfter::Clamp) if !longest.is_zero() => {
                (Choice::Exactly(longest), true)
            }
            _ => {
                let step = tally.retries.saturating_sub(immediate);
                (policy.schedule.choice(step, tally.previous), false)
            }
        };
        Ok(Self {
            reason,
            max_retries: policy.get_max_retries(),
            choice,
            hinted,
        })
    }

    /// Draws the wait, and counts the retry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn draw(&self, tally: &mut Tally, random: impl FnOnce() -> u64) -> Retry {
        let delay = match self.choice {
            Choice::Exactly(wait) => wait,
            Choice::Between(mut wait, longest) => {
                if wait != longest {
                    wait += nanos::scale(longest - wait + 1, random());
                }
                if !self.hinted {
                    tally.previous = wait;
                }
                nanos::to_duration(wait)
            }
        };
        tally.retries = tally.retries.saturating_add(1);
        Retry::new(tally.retries, self.max_retries, delay, self.reason)
    }
}

#[inline]
fn lengthened(hint: Duration, fraction: u64) -> Choice {
    if fraction == 0 || nanos::is_endless(hint) {
        return Choice::Exactly(hint);
    }
    let hint = nanos::from_duration(hint);
    Choice::Between(hint, hint.saturating_add(nanos::scale(hint, fraction)))
}

/// What is left of `limit` since `start`. A clock that went backwards has used none of it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn time_left(
    limit: Option<Duration>,
    start: Duration,
    clock: &impl Clock,
) -> Option<Duration> {
    Some(nanos::sub(limit?, nanos::sub(clock.now(), start)))
}

/// A wait that would end at or past a deadline is not begun.
#[inline]
pub(crate) fn ends_in_time(wait: Duration, time_left: Option<Duration>) -> Result<(), Stop> {
    match time_left {
        Some(left) if wait >= left => Err(Stop::Deadline),
        _ => Ok(()),
    }
}
