//! A gate that callers who share a rate limit pass one at a time.

use core::task::Waker;
use core::time::Duration;
use std::sync::{Mutex, PoisonError};

use crate::options::Shared;
use crate::options::layer::{Additive, Admission, Layer};
use crate::{Clock, Reason, Verdict};

/// Makes callers that share a rate limit hold back together until the server's hint has passed.
#[derive(Debug, Default)]
pub struct Throttle {
    held_until: Mutex<Option<Duration>>,
}

impl Throttle {
    /// A throttle that holds nobody back yet.
    #[must_use]
    pub const fn new() -> Self {
        let held_until = Mutex::new(None);
        Self { held_until }
    }

    /// Holds every caller until the clock reads `until`. It never shortens a hold.
    pub fn hold_until(&self, until: Duration) {
        let mut held = self
            .held_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *held = Some(until).max(*held);
    }

    /// When the latest hold ends, on the callers' clock.
    #[must_use]
    pub fn held_until(&self) -> Option<Duration> {
        *self
            .held_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsRef<Self> for Throttle {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Set by `.throttle`.
#[derive(Debug)]
pub struct Throttled<H>(H);

impl<H> Throttled<H> {
    pub(crate) const fn new(throttle: H) -> Self {
        Self(throttle)
    }
}

impl<H> Additive for Throttled<H> {}

impl<E, H: Shared<Throttle>> Layer<E> for Throttled<H> {
    fn admit(&mut self, clock: &impl Clock, _: &impl Fn() -> Waker) -> Admission {
        let until = self.0.shared().and_then(Throttle::held_until);
        match until.map(|until| until.saturating_sub(clock.now())) {
            None | Some(Duration::ZERO) => Admission::Go,
            Some(left) => Admission::Wait {
                ask_in: left,
                at_least: left,
            },
        }
    }

    fn failed(&mut self, verdict: Verdict, max_retry_after: Duration, clock: &impl Clock) {
        if let (Some(throttle), Some(Reason::RateLimited), Some(hint)) =
            (self.0.shared(), verdict.reason(), verdict.retry_after())
        {
            throttle.hold_until(clock.now().saturating_add(hint.min(max_retry_after)));
        }
    }
}
