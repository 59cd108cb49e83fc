//! Between durations and seconds, in which rates are reckoned. None of it can panic.

use std::time::Duration;

/// Zero if the clock went backwards.
pub(crate) fn between(from: Duration, to: Duration) -> f64 {
    to.saturating_sub(from).as_secs_f64()
}

pub(crate) fn span(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}

/// Earlier than `time`, if `seconds` is negative.
pub(crate) fn after(time: Duration, seconds: f64) -> Duration {
    (time.saturating_add(span(seconds))).saturating_sub(span(-seconds))
}
