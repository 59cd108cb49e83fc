//! Headers as text, and the clock that their times are read against.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue};

const MAX_HEADER_BYTES: usize = 4096;

pub(crate) fn value_text(value: &HeaderValue) -> Option<&str> {
    if value.len() > MAX_HEADER_BYTES {
        return None;
    }
    Some(value.to_str().ok()?.trim())
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    value_text(headers.get(name)?)
}

/// The time until a moment that the server named, unless it has come.
///
/// The server's own `Date` outranks `now`, so a local clock that is off does not matter.
pub(crate) fn until(moment: SystemTime, headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let sent = text(headers, "date").and_then(|date| httpdate::parse_http_date(date).ok());
    let wait = moment.duration_since(sent.unwrap_or(now)).ok()?;
    (!wait.is_zero()).then_some(wait)
}
