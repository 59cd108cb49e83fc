//! A breaker's thresholds, from a file or the environment.

use backoff_core::{ConfigError, Fields, Setting};
use serde::{Deserialize, Deserializer};

use super::Breaker;

/// Reads a table in which each field may be left out.
///
/// | Field | Value |
/// | --- | --- |
/// | `failure_ratio` | A number |
/// | `min_failures` | A count |
/// | `ride_out` | A duration |
/// | `probe_after` | Two durations, the first pause and the longest, or one for both |
impl<'de> Deserialize<'de> for Breaker {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = &["failure_ratio", "min_failures", "ride_out", "probe_after"];
        Fields::read(deserializer, keys, |fields| {
            let mut breaker = Self::new();
            if let Some(ratio) = fields.one("failure_ratio", Setting::number)? {
                breaker = breaker.try_failure_ratio(ratio)?;
            }
            if let Some(failures) = fields.one("min_failures", Setting::count)? {
                breaker = breaker.try_min_failures(failures)?;
            }
            if let Some(span) = fields.one("ride_out", Setting::duration)? {
                breaker = breaker.try_ride_out(span)?;
            }
            match &fields.many("probe_after")?[..] {
                [] => Ok(breaker),
                [first @ longest] | [first, longest] => {
                    Ok(breaker.try_probe_after(first.duration()?, longest.duration()?)?)
                }
                _ => Err(ConfigError::new(
                    "probe_after",
                    "must be one or two durations",
                )),
            }
        })
    }
}
