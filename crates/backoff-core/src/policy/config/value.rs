//! One setting as it was written, and what it can be read as.

use core::time::Duration;
use std::borrow::ToOwned;
use std::collections::BTreeMap;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

use jiff::fmt::friendly::{SpanParser, SpanPrinter};
use jiff::{Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

use super::{ConfigError, NONE, UNLIMITED};

const DURATION_FORMS: &str = "a duration with a unit, such as \"500ms\" or \"1m 30s\" (largest unit \
    first, weeks at most, no comma, and a fraction only on a last unit of hours or less)";

/// Any value at all, so that a wrong one is reported with its field's name, in every format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Value {
    Text(String),
    Integer(i64),
    Float(f64),
    Flag(bool),
    List(Vec<Option<Value>>),
    Table(BTreeMap<String, Option<Value>>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        Self::Integer(count.into())
    }
}

impl From<f64> for Value {
    /// serde_json can misread the last digit of a long number, so that is written as text.
    fn from(number: f64) -> Self {
        match number.to_string() {
            long if long.len() > f64::DIGITS as usize => Self::Text(long),
            _ => Self::Float(number),
        }
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Self::Text(SpanPrinter::new().unsigned_duration_to_string(&duration))
    }
}

/// A setting that is present, as trimmed text: environment variables have no other type.
///
/// Each way to read it has an error that names the field, and says what it may be.
#[derive(Debug)]
pub struct Setting {
    field: &'static str,
    text: String,
}

impl Setting {
    pub(super) fn one(field: &'static str, value: &Value) -> Result<Self, ConfigError> {
        let text = match value {
            Value::Text(text) => text.trim().to_owned(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::Flag(flag) => flag.to_string(),
            Value::List(_) | Value::Table(_) => {
                return Err(ConfigError::new(field, "must be text or a number"));
            }
        };
        Ok(Self { field, text })
    }

    /// The members of a list, or of text with commas.
    pub(super) fn many(field: &'static str, value: &Value) -> Result<Vec<Self>, ConfigError> {
        match value {
            Value::List(values) if values.is_empty() || values.contains(&None) => Err(
                ConfigError::new(field, "must list at least one value, and no nulls"),
            ),
            Value::List(values) => values
                .iter()
                .flatten()
                .map(|value| Self::one(field, value))
                .collect(),
            value => {
                let whole = Self::one(field, value)?;
                let member = |text: &str| Self::one(field, &Value::Text(text.to_owned()));
                whole.text.split(',').map(member).collect()
            }
        }
    }

    /// A duration, such as `500ms` or `1m 30s`.
    pub fn duration(&self) -> Result<Duration, ConfigError> {
        let text = self.text.to_lowercase();
        let read = || -> Result<Duration, jiff::Error> {
            let span: Span = text.parse()?;
            span.to_duration(SpanRelativeTo::days_are_24_hours())?
                .try_into()
        };
        // A span has days and weeks, but ends at 20,000 years. `Duration::MAX` is a common "no limit".
        let duration = read().or_else(|_| SpanParser::new().parse_unsigned_duration(&text));
        // The comma in "1,500ms" may mark thousands or decimals.
        let duration = duration.ok().filter(|_| !self.text.contains(','));
        duration.ok_or_else(|| self.expected(DURATION_FORMS))
    }

    /// A duration, or `None` for "none".
    pub(super) fn deadline(&self) -> Result<Option<Duration>, ConfigError> {
        if self.is(NONE) {
            return Ok(None);
        }
        let expected = |_| self.expected(&format!("\"none\" or {DURATION_FORMS}"));
        self.duration().map(Some).map_err(expected)
    }

    /// So much in a period, such as `100/min` or `90_000 per 10s`. `None` for "unlimited".
    pub fn rate(&self) -> Result<Option<(u64, Duration)>, ConfigError> {
        if self.is(UNLIMITED) {
            return Ok(None);
        }
        let read = || {
            let text = self.text.to_lowercase().replace(" per ", "/");
            let (amount, period) = text.split_once('/')?;
            let period = period.trim();
            let one = if period.starts_with(char::is_alphabetic) {
                "1"
            } else {
                ""
            };
            let period = Self {
                text: format!("{one}{period}"),
                ..*self
            };
            Some((
                amount.trim().replace('_', "").parse().ok()?,
                period.duration().ok()?,
            ))
        };
        let forms =
            "a rate such as \"30000/min\", with commas only between rates, or \"unlimited\"";
        read().map(Some).ok_or_else(|| self.expected(forms))
    }

    /// A whole number.
    pub fn count(&self) -> Result<u32, ConfigError> {
        let expected = |_| self.expected("a whole number from 0 to 4294967295");
        self.text.parse().map_err(expected)
    }

    /// A count, or `None` for "unlimited".
    pub fn limit(&self) -> Result<Option<u32>, ConfigError> {
        if self.is(UNLIMITED) {
            return Ok(None);
        }
        let expected = |_| self.expected("a whole number up to 4294967295, or \"unlimited\"");
        self.count().map(Some).map_err(expected)
    }

    /// Any number.
    pub fn number(&self) -> Result<f64, ConfigError> {
        self.text
            .parse()
            .map_err(|_| self.expected("a number, such as 1.5"))
    }

    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, ConfigError> {
        let chosen = choices.iter().find(|(name, _)| self.is(name));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            self.expected(&format!("one of {}", names.join(", ")))
        })
    }

    pub(super) fn is(&self, name: &str) -> bool {
        is_same_name(&self.text, name)
    }

    pub(super) fn expected(&self, what: &str) -> ConfigError {
        ConfigError::new(self.field, &format!("must be {what}, not {:?}", self.text))
    }
}

/// `model_call`, `Model-Call` and `ModelCall` are one name.
pub(super) fn is_same_name(a: &str, b: &str) -> bool {
    let letters = |text: &str| text.replace(['_', '-', ' '], "").to_ascii_lowercase();
    letters(a) == letters(b)
}
