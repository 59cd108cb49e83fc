//! When a request may be sent again without doing its work twice.

use backoff_core::{Reason, Verdict};
use http::{HeaderMap, Method, StatusCode};

use crate::header;

/// Whether a request may be sent again whatever became of it: its method is GET, HEAD, OPTIONS,
/// TRACE, PUT or DELETE, or it has an `Idempotency-Key` that is not empty.
///
/// ```
/// use backoff_http::http::{HeaderMap, Method};
///
/// assert!(backoff_http::is_idempotent(&Method::PUT, &HeaderMap::new()));
/// assert!(!backoff_http::is_idempotent(&Method::POST, &HeaderMap::new()));
/// ```
#[must_use]
pub fn is_idempotent(method: &Method, request_headers: &HeaderMap) -> bool {
    method.is_idempotent() || has_key(request_headers)
}

pub(crate) fn has_key(request_headers: &HeaderMap) -> bool {
    header::text(request_headers, "idempotency-key").is_some_and(|key| !key.is_empty())
}

/// Whether a reply proves that the server did not process the request: it is a rate limit, a 408,
/// or a 413 that is worth a retry.
///
/// Even a request that is not idempotent may then be sent again. A 5xx proves nothing.
///
/// ```
/// use backoff_http::http::StatusCode;
/// use backoff_http::{Reason, Verdict, was_turned_away};
///
/// assert!(was_turned_away(StatusCode::TOO_MANY_REQUESTS, Verdict::retry(Reason::RateLimited)));
/// assert!(!was_turned_away(StatusCode::BAD_GATEWAY, Verdict::retry(Reason::ServerError)));
/// ```
#[must_use]
pub fn was_turned_away(status: StatusCode, verdict: Verdict) -> bool {
    match status {
        StatusCode::REQUEST_TIMEOUT => true,
        StatusCode::PAYLOAD_TOO_LARGE => verdict.reason().is_some(),
        _ => verdict.reason() == Some(Reason::RateLimited),
    }
}
