use core::time::Duration;

use super::layer::{Additive, Layer};
use crate::Clock;

/// A span of time, and when it last began. With no limit it never reads the clock.
#[derive(Clone, Debug)]
struct Countdown {
    limit: Option<Duration>,
    start: Duration,
}

impl Countdown {
    const fn new(limit: Option<Duration>) -> Self {
        let start = Duration::ZERO;
        Self { limit, start }
    }

    fn begin(&mut self, clock: &impl Clock) {
        if self.limit.is_some() {
            self.start = clock.now();
        }
    }

    fn elapsed(&self, clock: &impl Clock) -> Duration {
        clock.now().saturating_sub(self.start)
    }

    fn left(&self, clock: &impl Clock) -> Option<Duration> {
        Some(self.limit?.saturating_sub(self.elapsed(clock)))
    }
}

/// Set by `.timeout`.
#[derive(Clone, Debug)]
pub struct Timeout(Countdown);

/// Set by `.attempt_timeout`.
#[derive(Clone, Debug)]
pub struct AttemptTimeout(Countdown);

/// Set by `.reset_after`.
#[derive(Clone, Debug)]
pub struct ResetAfter(Countdown);

impl Timeout {
    pub(crate) const fn new(limit: Option<Duration>) -> Self {
        Self(Countdown::new(limit))
    }
}

impl AttemptTimeout {
    pub(crate) const fn new(limit: Option<Duration>) -> Self {
        Self(Countdown::new(limit))
    }
}

impl ResetAfter {
    pub(crate) const fn new(healthy: Option<Duration>) -> Self {
        Self(Countdown::new(healthy))
    }
}

impl Additive for Timeout {}
impl Additive for AttemptTimeout {}
impl Additive for ResetAfter {}

impl<E> Layer<E> for Timeout {
    fn call_begins(&mut self, clock: &impl Clock) {
        self.0.begin(clock);
    }

    fn is_open(&self) -> bool {
        self.0.limit.is_none()
    }

    fn call_left(&self, clock: &impl Clock) -> Option<Duration> {
        self.0.left(clock)
    }
}

impl<E> Layer<E> for AttemptTimeout {
    fn attempt_begins(&mut self, clock: &impl Clock) {
        self.0.begin(clock);
    }

    fn is_open(&self) -> bool {
        self.0.limit.is_none()
    }

    fn attempt_left(&self, clock: &impl Clock) -> Option<Duration> {
        self.0.left(clock)
    }
}

impl<E> Layer<E> for ResetAfter {
    fn attempt_begins(&mut self, clock: &impl Clock) {
        self.0.begin(clock);
    }

    fn is_open(&self) -> bool {
        self.0.limit.is_none()
    }

    fn was_healthy(&self, silence: Duration, clock: &impl Clock) -> Option<bool> {
        let healthy = self.0.limit?;
        let lasted = self.0.elapsed(clock).checked_sub(silence);
        Some(lasted.is_some_and(|lasted| lasted >= healthy))
    }
}
