//! Verdicts for reqwest's own errors.

use std::error::Error as StdError;
use std::io;
use std::time::UNIX_EPOCH;

use backoff_tokio::{Reason, Verdict, classify_error};
use reqwest::header::HeaderMap;

/// What one of reqwest's errors means, for code that drives its own retries.
///
/// | Error | Verdict |
/// | --- | --- |
/// | a connection that is refused, reset or closed; a failed DNS lookup | `Network` |
/// | a body cut short | `StreamIncomplete` |
/// | a timeout | `Timeout` |
/// | from `error_for_status` | by the status; it has no headers, so no hint |
/// | a bad URL, a redirect loop, a rejected certificate, a reply that cannot be decoded | permanent |
///
/// It does not know the request, so it does not say whether sending that again is safe.
pub fn classify(error: &reqwest::Error) -> Verdict {
    if let Some(status) = error.status() {
        return backoff_http::classify(status, &HeaderMap::new(), UNIX_EPOCH);
    }
    if error.is_timeout() {
        return Verdict::retry(Reason::Timeout);
    }
    if error.is_builder() || error.is_redirect() || !is_broken_connection(error) {
        return Verdict::PERMANENT;
    }
    if error.is_body() || error.is_decode() {
        return Verdict::retry(Reason::StreamIncomplete);
    }
    Verdict::retry(Reason::Network)
}

fn is_broken_connection(error: &reqwest::Error) -> bool {
    if error.is_dns() || classify_error(error).reason().is_some() {
        return true;
    }
    match find::<io::Error>(error) {
        // Running out of ports or descriptors passes. TLS failures have no code from the system.
        Some(cause) => error.is_connect() && cause.raw_os_error().is_some(),
        // A close before the reply, or an HTTP/2 reset.
        None => find::<hyper::Error>(error).is_some_and(|it| !it.is_parse() && !it.is_user()),
    }
}

pub(crate) fn find<E: StdError + 'static>(error: &reqwest::Error) -> Option<&E> {
    let mut chain = std::iter::successors(error.source(), |link| (*link).source());
    chain.find_map(|link| link.downcast_ref())
}
