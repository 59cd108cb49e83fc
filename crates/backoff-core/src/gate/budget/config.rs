use serde::{Deserialize, Deserializer};

use super::Budget;
use crate::policy::{ConfigError, Fields, Setting};

/// Reads a table with `capacity`, `ratio`, and perhaps a `floor` such as `"10/min"`.
impl<'de> Deserialize<'de> for Budget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Fields::read(deserializer, &["capacity", "ratio", "floor"], |fields| {
            let missing = |field: &str| ConfigError::new(field, "is missing");
            let capacity = fields.one("capacity", Setting::count)?;
            let ratio = fields.one("ratio", Setting::number)?;
            let budget = Self::try_new(
                capacity.ok_or_else(|| missing("capacity"))?,
                ratio.ok_or_else(|| missing("ratio"))?,
            )?;
            let Some(floor) = fields.one("floor", Setting::rate)? else {
                return Ok(budget);
            };
            let (retries, period) = floor.unwrap_or((u64::MAX, core::time::Duration::ZERO));
            Ok(budget.try_floor(retries.try_into().unwrap_or(u32::MAX), period)?)
        })
    }
}
