use core::time::Duration;

use rand_core::Rng;

use crate::decision::History;
use crate::{AsPolicy, Classify, Clock, Retry, Stop};

/// The decisions of one call, for a caller that keeps the count and does the waiting.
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
    history: History,
}

impl<P: AsPolicy, R: Rng, C: Clock> Backoff<P, R, C> {
    /// Begins a call. The deadline counts from here, so make one `Backoff` for each call.
    #[inline]
    pub fn new(policy: P, rng: R, clock: C) -> Self {
        let history = History::begin(policy.as_ref(), &clock);
        Self {
            policy,
            rng,
            clock,
            history,
        }
    }

    /// Resumes a call that began when the clock read `start`, such as a stored job.
    pub fn started_at(mut self, start: Duration) -> Self {
        self.history.set_start(start);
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
        self.history.retries = retries;
        let (policy, verdict) = (self.policy.as_ref(), error.classify());
        let retry = self
            .history
            .decide(policy, verdict, || self.rng.next_u64(), &self.clock)?;
        if policy.deadline.is_some() {
            self.clock.count_wait(retry.delay());
        }
        Ok(retry)
    }
}
