//! The server's hint, and which of several wins.

use std::time::{Duration, SystemTime};

use http::HeaderMap;

use crate::header::{text, until};
use crate::reset;
use crate::wait::{decimal, parse_wait, seconds};

/// How long the server asks the caller to wait. It is never zero.
///
/// The first usable header wins:
///
/// 1. `retry-after-ms`, then `x-ms-retry-after-ms`.
/// 2. `Retry-After`: seconds, a date, or a wait with units.
/// 3. The reset time of a limit with nothing remaining: the longest of those in
///    [`quotas`](crate::quotas), then OpenAI's and Anthropic's refill times if they are a minute or less.
///
/// A date is read against the reply's `Date` header if it has one, or else against `now`.
///
/// ```
/// use backoff_http::http::{HeaderMap, HeaderValue};
/// use std::time::{Duration, SystemTime};
///
/// let mut headers = HeaderMap::new();
/// headers.insert("retry-after", HeaderValue::from_static("1.5"));
/// let hint = backoff_http::retry_after(&headers, SystemTime::now());
/// assert_eq!(hint, Some(Duration::from_millis(1500)));
/// ```
#[must_use]
pub fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    best(headers, None, now)
}

/// A wait that the server names outranks one that is inferred from a limit's reset time.
pub(crate) fn best(
    headers: &HeaderMap,
    from_body: Option<Duration>,
    now: SystemTime,
) -> Option<Duration> {
    milliseconds(headers, "retry-after-ms")
        .or_else(|| milliseconds(headers, "x-ms-retry-after-ms"))
        .or_else(|| standard(headers, now))
        .or(from_body)
        .or_else(|| reset::wait(headers, now))
}

fn milliseconds(headers: &HeaderMap, name: &str) -> Option<Duration> {
    seconds(decimal(text(headers, name)?)? / 1000.0)
}

fn standard(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let value = text(headers, "retry-after")?;
    parse_wait(value).or_else(|| until(httpdate::parse_http_date(value).ok()?, headers, now))
}
