//! What can be set on a breaker, and the values that each setting takes.

use std::time::Duration;

use backoff_core::GateError;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy, Debug)]
pub(super) struct Thresholds {
    pub(super) failure_ratio: f64,
    pub(super) min_failures: u32,
    pub(super) ride_out: Duration,
    pub(super) first_pause: Duration,
    pub(super) longest_pause: Duration,
}

impl Thresholds {
    pub(super) const DEFAULT: Self = Self {
        failure_ratio: 2.0 / 3.0,
        min_failures: 8,
        ride_out: Duration::from_millis(500),
        first_pause: Duration::from_secs(1),
        longest_pause: Duration::from_secs(4),
    };

    pub(super) const fn check(&self) -> Result<(), GateError> {
        let (first, longest) = (self.first_pause, self.longest_pause);
        GateError::unless(&[
            (
                matches!(self.failure_ratio, 0.01..=0.99),
                "a breaker's `failure_ratio` must be from 0.01 to 0.99",
            ),
            (
                matches!(self.min_failures, 1..=1000),
                "a breaker's `min_failures` must be from 1 to 1,000",
            ),
            (
                self.ride_out.as_nanos() <= DAY.as_nanos(),
                "a breaker's `ride_out` must be at most a day",
            ),
            (
                first.as_millis() > 0 && longest.as_nanos() <= DAY.as_nanos(),
                "a breaker's `probe_after` must be from a millisecond to a day",
            ),
            (
                first.as_nanos() <= longest.as_nanos(),
                "a breaker's `probe_after` must have `first` at most `longest`",
            ),
        ])
    }

    /// The time from one probe's start to the next, after this many since the breaker opened.
    pub(super) fn pause(&self, probes: u32) -> Duration {
        let doubled = self
            .first_pause
            .saturating_mul(2_u32.saturating_pow(probes));
        doubled.min(self.longest_pause)
    }
}
