//! Verdicts from a status and headers.

use std::time::SystemTime;

use backoff_core::{Fault, Reason, Repeat, Verdict};
use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};

use crate::{header, hint, reset};

/// What a reply's status and headers mean, with the hint from [`retry_after`](crate::retry_after).
///
/// | Reply | Verdict |
/// | --- | --- |
/// | 429; 403 with `Retry-After` or a quota with nothing remaining | `RateLimited` |
/// | 408 | `Timeout` |
/// | 413 with `Retry-After` | `Other` |
/// | 5xx, except 501 and 505 | `ServerError` |
/// | any other status | permanent |
///
/// `x-should-retry: true` or `false` overrides any status but a success, which is never retried. So
/// does a vendor's own spelling, such as `Stripe-Should-Retry`.
pub fn classify(status: StatusCode, headers: &HeaderMap, now: SystemTime) -> Verdict {
    let verdict = match status.as_u16() {
        200..=299 => return Verdict::PERMANENT,
        429 => Verdict::retry(Reason::RateLimited),
        403 if headers.contains_key(RETRY_AFTER) || reset::window_is_spent(headers, now) => {
            Verdict::retry(Reason::RateLimited)
        }
        408 => Verdict::retry(Reason::Timeout),
        // Not a rate limit: it concerns this request's size, so it must not hold other callers.
        413 if headers.contains_key(RETRY_AFTER) => Verdict::retry(Reason::Other),
        501 | 505 => Verdict::PERMANENT,
        500..=599 => Verdict::retry(Reason::ServerError),
        _ => Verdict::PERMANENT,
    };
    apply_headers(verdict, headers, now)
}

/// As [`classify`], for a request with an `Idempotency-Key`. A 409 then says that an earlier request
/// with that key is still running, which is worth a retry and no failure of the server.
pub fn classify_keyed(status: StatusCode, headers: &HeaderMap, now: SystemTime) -> Verdict {
    if status != StatusCode::CONFLICT || should_retry(headers) == Some(false) {
        return classify(status, headers, now);
    }
    apply_headers(Verdict::retry(Reason::Other), headers, now).with_fault(Fault::Request)
}

/// Completes a verdict that you read from an error's body with what the headers say.
///
/// `x-should-retry` overrides it. Its own hint, if any, ranks below `Retry-After` and above a
/// limit's reset time.
///
/// ```
/// use backoff_http::http::{HeaderMap, HeaderValue};
/// use backoff_http::{Fault, Reason, Verdict, apply_headers};
/// use std::time::{Duration, SystemTime};
///
/// let mut headers = HeaderMap::new();
/// headers.insert("retry-after", HeaderValue::from_static("3"));
///
/// let from_body = Verdict::retry(Reason::RateLimited);
/// let verdict = apply_headers(from_body, &headers, SystemTime::now());
/// assert_eq!(verdict, from_body.after(Duration::from_secs(3)));
/// ```
pub fn apply_headers(verdict: Verdict, headers: &HeaderMap, now: SystemTime) -> Verdict {
    let verdict = match (should_retry(headers), verdict.reason()) {
        (Some(true), None) => Verdict::retry(Reason::Other),
        // This server says not to, and has still failed.
        (Some(false), Some(_)) => verdict.with_repeat(Repeat::Elsewhere),
        _ => verdict,
    };
    verdict.after(hint::best(headers, verdict.retry_after(), now).unwrap_or_default())
}

/// The server's own word on a retry, under any vendor's prefix.
pub(crate) fn should_retry(headers: &HeaderMap) -> Option<bool> {
    let names = headers.keys().map(|name| name.as_str());
    let names = names.filter(|name| name.ends_with("-should-retry"));
    // Where a gateway and the server disagree, the refusal stands.
    (names.filter_map(|name| header::text(headers, name)?.parse().ok())).min()
}
