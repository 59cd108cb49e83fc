//! A throttle's known limits, from a file or the environment.

use std::time::Duration;

use backoff_core::{ConfigError, Fields, GateError, Setting};
use serde::{Deserialize, Deserializer};

use crate::Throttle;

type Limit = fn(Throttle, u64, Duration) -> Result<Throttle, GateError>;

/// Reads a table in which each field may be left out, or be `"unlimited"`.
///
/// | Field | Value |
/// | --- | --- |
/// | `max_requests`, `max_cost` | A rate such as `"500/min"`, or a list of rates for different periods |
/// | `max_running` | A count |
impl<'de> Deserialize<'de> for Throttle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = &["max_requests", "max_cost", "max_running"];
        Fields::read(deserializer, keys, |fields| {
            let throttle = with_rates(Self::new(), fields, "max_requests", Self::try_max_requests)?;
            let throttle = with_rates(throttle, fields, "max_cost", Self::try_max_cost)?;
            match fields.one("max_running", Setting::limit)?.flatten() {
                Some(most) => Ok(throttle.try_max_running(most as usize)?),
                None => Ok(throttle),
            }
        })
    }
}

fn with_rates(
    mut throttle: Throttle,
    fields: &Fields,
    key: &'static str,
    limit: Limit,
) -> Result<Throttle, ConfigError> {
    let mut periods = Vec::new();
    for setting in fields.many(key)? {
        let Some((amount, period)) = setting.rate()? else {
            continue;
        };
        if periods.contains(&period) {
            return Err(ConfigError::new(
                key,
                "has two limits for one period: keep one",
            ));
        }
        periods.push(period);
        let refused = |error: GateError| ConfigError::new(key, &format!("is refused: {error}"));
        throttle = limit(throttle, amount, period).map_err(refused)?;
    }
    Ok(throttle)
}
