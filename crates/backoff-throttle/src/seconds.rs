//! Between times on the callers' clock, and spans in seconds, in which rates are reckoned.

use std::time::Duration;

/// Zero if the clock went backwards.
pub(super) fn between(from: Duration, to: Duration) -> f64 {
    to.saturating_sub(from).as_secs_f64()
}

pub(super) fn after(time: Duration, seconds: f64) -> Duration {
    let span = Duration::try_from_secs_f64(seconds.max(0.0));
    time.saturating_add(span.unwrap_or(Duration::MAX))
}
