//! Verdicts for reqwest's own errors.

use std::error::Error as StdError;
use std::time::UNIX_EPOCH;

use backoff_http::classify_link;
use backoff_tokio::{Fault, Reason, Verdict, classify_error_with};
use reqwest::header::HeaderMap;

/// What one of reqwest's errors means, for code that drives its own retries.
///
/// | Error | Verdict |
/// | --- | --- |
/// | a connection that is refused, reset or closed; a failed DNS lookup; a proxy that closes or refuses a tunnel | `Network` |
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
    let in_chain = backoff_http::classify_chain(error);
    if error.is_builder() {
        return Verdict::PERMANENT.with_fault(Fault::Local);
    }
    if error.is_redirect() || !(error.is_dns() || in_chain.reason().is_some()) {
        return Verdict::PERMANENT;
    }
    if error.is_body() || error.is_decode() {
        return Verdict::retry(Reason::StreamIncomplete);
    }
    match in_chain.fault() {
        Fault::Local => in_chain,
        _ => Verdict::retry(Reason::Network),
    }
}

/// As [`classify_error`](crate::classify_error), and it knows the errors of reqwest, hyper and tokio
/// too, anywhere in the chain. It suits an `anyhow::Error`, or the error of an SDK built on reqwest.
///
/// ```
/// use backoff_reqwest::{Reason, classify_chain};
/// use std::{error::Error, future::pending, time::Duration};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// let elapsed = tokio::time::timeout(Duration::ZERO, pending::<()>()).await.unwrap_err();
/// let error: Box<dyn Error> = elapsed.into();
/// assert_eq!(classify_chain(error.as_ref()).reason(), Some(Reason::Timeout));
/// # }
/// ```
pub fn classify_chain(error: &(dyn StdError + 'static)) -> Verdict {
    classify_error_with(error, |link| match link.downcast_ref() {
        Some(error) => Some(classify(error)),
        None => classify_link(link),
    })
}
