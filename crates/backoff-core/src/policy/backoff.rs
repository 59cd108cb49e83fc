use core::time::Duration;

use rand_core::Rng;

use super::decision::{self, Plan, Tally};
use super::{AsPolicy, Retry};
use crate::failure::{Classify, Stop};
use crate::time::Clock;

/// The decisions of one call, for a caller that keeps the count and does the waiting.
///
/// Make one for each call. A clone goes on with the *same* call: it has the same start, and its
/// generator draws the same jitter, so callers that clone one `Backoff` retry in step.
///
/// ```
/// use backoff_core::{Backoff, FastRng, NoClock, Policy, Reason, Stop};
///
/// let mut backoff = Backoff::new(&Policy::DEFAULT, FastRng::with_seed(7), NoClock);
/// let retry = backoff.next(0, &Reason::Network).unwrap();
/// assert!((400..=600).contains(&retry.delay().as_millis()));
/// assert_eq!(backoff.decide(2, &Reason::Network), Err(Stop::Exhausted));
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Backoff<P, R, C> {
    policy: P,
    rng: R,
    clock: C,
    start: Duration,
    tally: Tally,
}

impl<P: AsPolicy, R: Rng, C: Clock> Backoff<P, R, C> {
    /// Begins a call. The deadline counts from here, so make one `Backoff` for each call.
    #[inline]
    pub fn new(policy: P, rng: R, clock: C) -> Self {
        let deadline = policy.as_ref().deadline;
        let start = deadline.map_or(Duration::ZERO, |_| clock.now());
        Self {
            policy,
            rng,
            clock,
            start,
            tally: Tally::default(),
        }
    }

    /// Resumes a call that began when the clock read `start`, such as a stored job.
    pub fn started_at(mut self, start: Duration) -> Self {
        self.start = start;
        self
    }

    /// The retry to make after `error`, if any. `retries` were made so far: 0 at first.
    #[inline]
    #[must_use]
    pub fn next<E: Classify + ?Sized>(&mut self, retries: u32, error: &E) -> Option<Retry> {
        self.decide(retries, error).ok()
    }

    /// The same decision as [`next`](Self::next), with the reason for a stop.
    #[inline]
    pub fn decide<E: Classify + ?Sized>(&mut self, retries: u32, error: &E) -> Result<Retry, Stop> {
        self.tally.retries = retries;
        let (policy, verdict) = (self.policy.as_ref(), error.classify());
        let reason = policy.guard(verdict).reason().ok_or(Stop::Permanent)?;
        let plan = Plan::new(policy, reason, verdict.retry_after(), self.tally)?;
        let retry = plan.draw(&mut self.tally, || self.rng.next_u64());
        let left = decision::time_left(policy.deadline, self.start, &self.clock);
        decision::ends_in_time(retry.delay(), left)?;
        if policy.deadline.is_some() {
            self.clock.count_wait(retry.delay());
        }
        Ok(retry)
    }
}
