//! Lengths of time, as servers write them.

use std::time::Duration;

use jiff::SignedDuration;

/// Reads a wait written as seconds (`20`, `1.5`) or with units up to hours (`20ms`, `1m26.4s`,
/// `35 seconds`), such as one in an error body.
///
/// Zero, a negative wait, a number with a comma and anything else give `None`. A number of seconds
/// too large for a `Duration` gives `Duration::MAX`.
///
/// ```
/// use std::time::Duration;
///
/// assert_eq!(backoff_http::parse_wait("1m30s"), Some(Duration::from_secs(90)));
/// assert_eq!(backoff_http::parse_wait("0"), None);
/// ```
#[must_use]
pub fn parse_wait(text: &str) -> Option<Duration> {
    let text = text.trim();
    match decimal(text) {
        Some(number) => seconds(number),
        None if has_comma_in_number(text) => None,
        None => positive(text.parse::<SignedDuration>().ok()?.try_into().ok()?),
    }
}

/// `1,500ms` is a second and a half to some writers, and a thousandth of that to others and to jiff.
fn has_comma_in_number(text: &str) -> bool {
    let mut triples = text.as_bytes().windows(3);
    triples.any(|triple| matches!(triple, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// A number in plain digits. `f64` alone would also take signs, exponents, `inf` and `NaN`.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    let plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
    plain.then(|| text.parse().ok())?
}

/// `number` must not be negative: overflow is then the only way for the conversion to fail.
pub(crate) fn seconds(number: f64) -> Option<Duration> {
    positive(Duration::try_from_secs_f64(number).unwrap_or(Duration::MAX))
}

fn positive(wait: Duration) -> Option<Duration> {
    (!wait.is_zero()).then_some(wait)
}
