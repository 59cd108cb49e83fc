//! The policy's rules, in order. Every form of retrying decides here.

use core::time::Duration;

use crate::jitter::Choice;
use crate::{Clock, LongRetryAfter, Policy, Retry, Stop, Verdict, nanos};

/// What one call remembers between decisions.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct History {
    pub(crate) retries: u32,
    // The start is held in two fields so that `retries` can fill a `Duration`'s padding.
    start_secs: u64,
    start_nanos: u32,
    /// The schedule's previous wait in nanoseconds, or 0.
    previous: u64,
}

impl History {
    /// The history of a call that begins now.
    #[inline]
    pub(crate) fn begin(policy: &Policy, clock: &impl Clock) -> Self {
        let mut history = Self::default();
        if policy.deadline.is_some() {
            history.set_start(clock.now());
        }
        history
    }

    #[inline]
    pub(crate) fn set_start(&mut self, start: Duration) {
        (self.start_secs, self.start_nanos) = (start.as_secs(), start.subsec_nanos());
    }

    /// The time until the policy's deadline. A clock that went backwards has used none of it.
    #[inline(always)]
    pub(crate) fn time_left(&self, policy: &Policy, clock: &impl Clock) -> Option<Duration> {
        Some(self.time_until(policy.deadline.as_ref()?, clock))
    }

    #[cold]
    fn time_until(&self, deadline: &Duration, clock: &impl Clock) -> Duration {
        let start = nanos::join(self.start_secs, self.start_nanos);
        nanos::sub(*deadline, nanos::sub(clock.now(), start))
    }

    /// Decides on a failure that came after `self.retries` retries.
    #[inline(always)]
    pub(crate) fn decide(
        &mut self,
        policy: &Policy,
        verdict: Verdict,
        random: impl FnOnce() -> u64,
        clock: &impl Clock,
    ) -> Result<Retry, Stop> {
        let reason = verdict.reason().filter(|reason| policy.allows(*reason));
        let reason = reason.ok_or(Stop::Permanent)?;
        if u64::from(self.retries) >= policy.max_retries {
            return Err(Stop::Exhausted);
        }
        let delay = self.delay(policy, verdict.retry_after(), random)?;
        ends_in_time(delay, self.time_left(policy, clock))?;
        let number = self.retries.saturating_add(1);
        Ok(Retry::new(number, policy.get_max_retries(), delay, reason))
    }

    #[inline(always)]
    fn delay(
        &mut self,
        policy: &Policy,
        hint: Option<Duration>,
        random: impl FnOnce() -> u64,
    ) -> Result<Duration, Stop> {
        let longest = policy.max_retry_after;
        let immediate = policy.schedule.get_immediate_retries();
        let obeyed = hint.is_some_and(|hint| hint <= longest);
        let choice = match (hint, policy.on_long_retry_after) {
            (None, _) if self.retries < immediate => Choice::Between(0, 0),
            (Some(hint), _) if obeyed => lengthened(hint, policy.retry_after_fraction),
            (Some(hint), LongRetryAfter::Stop) => return Err(Stop::RetryAfterTooLong(hint)),
            (Some(_), LongRetryAfter::Clamp) if !longest.is_zero() => return Ok(longest),
            _ => {
                let step = self.retries.saturating_sub(immediate);
                policy.schedule.choice(step, self.previous)
            }
        };
        // Drawing in one place lets a build for size inline it, and so fold a `const` policy.
        let wait = match choice {
            Choice::Exactly(wait) => return Ok(wait),
            Choice::Between(low, high) if low == high => low,
            Choice::Between(low, high) => low + nanos::scale(high - low + 1, random()),
        };
        if !obeyed {
            self.previous = wait;
        }
        Ok(nanos::to_duration(wait))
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

/// A wait that would end at or past a deadline is not begun.
#[inline]
pub(crate) fn ends_in_time(wait: Duration, time_left: Option<Duration>) -> Result<(), Stop> {
    match time_left {
        Some(left) if wait >= left => Err(Stop::Deadline),
        _ => Ok(()),
    }
}
