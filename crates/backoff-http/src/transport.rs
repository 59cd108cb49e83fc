//! Verdicts for the errors of clients that are built on hyper.

use std::error::Error;
use std::io;

use backoff_core::{Reason, Verdict, classify_error, classify_error_with, error_chain};
use hyper_util::client::legacy::Error as ClientError;
use tokio::time::error::Elapsed;

/// hyper-util does not export these errors' types, nor the status with which a proxy refused.
const PASSING_CONNECT_FAILURES: [&str; 3] = [
    "dns error",
    "tunnel error: unexpected end of file",
    "tunnel error: unsuccessful",
];

/// As [`classify_error`], and it knows the errors of hyper and tokio too, anywhere in the chain.
///
/// | Error | Verdict |
/// | --- | --- |
/// | a failed lookup; the system's error on connecting; a proxy that closes or refuses a tunnel, except for credentials | `Network` |
/// | a connection that closes before the reply; an HTTP/2 reset | `Network` |
/// | hyper's timeout; tokio's `Elapsed` | `Timeout` |
/// | a rejected certificate, a reply that cannot be parsed | permanent |
pub fn classify_chain(error: &(dyn Error + 'static)) -> Verdict {
    classify_error_with(error, classify_link)
}

/// What [`classify_chain`] knows of one link, for a [`classify_error_with`] that knows more.
pub fn classify_link(link: &(dyn Error + 'static)) -> Option<Verdict> {
    reason(link).map(Verdict::retry)
}

/// The usual verdict on an error, if it is met in a reply's body.
pub(crate) const fn in_body(verdict: Verdict) -> Verdict {
    match verdict.reason() {
        None | Some(Reason::Timeout) => verdict,
        Some(_) => Verdict::retry(Reason::StreamIncomplete),
    }
}

/// Whether an error in place of a reply proves that the server did not process the request: no
/// connection was made, or HTTP/2 refused its stream or shut down gracefully before it.
#[must_use]
pub fn was_never_processed(error: &(dyn Error + 'static)) -> bool {
    let is_refusal = |error: &h2::Error| match error.reason() {
        Some(h2::Reason::REFUSED_STREAM) => error.is_remote(),
        // Only the streams after the last that a GOAWAY names get this error.
        Some(h2::Reason::NO_ERROR) => error.is_remote() && error.is_go_away(),
        _ => false,
    };
    find::<ClientError>(error).is_some_and(ClientError::is_connect)
        || find(error).is_some_and(is_refusal)
}

/// `None` leaves it to the links further in.
fn reason(link: &(dyn Error + 'static)) -> Option<Reason> {
    if link.is::<Elapsed>() {
        return Some(Reason::Timeout);
    }
    if let Some(error) = link.downcast_ref::<hyper::Error>() {
        if error.is_timeout() {
            return Some(Reason::Timeout);
        }
        let has_cause = error.is_parse() || error.is_user() || find::<io::Error>(link).is_some();
        return (!has_cause).then_some(Reason::Network);
    }
    let is_connect = link.downcast_ref::<ClientError>()?.is_connect();
    (is_connect && classify_error(link).reason().is_none() && error_chain(link).any(passes))
        .then_some(Reason::Network)
}

/// Running out of ports or descriptors passes. TLS failures have no code from the system.
fn passes(link: &(dyn Error + 'static)) -> bool {
    match link.downcast_ref::<io::Error>() {
        Some(error) => error.raw_os_error().is_some(),
        None => PASSING_CONNECT_FAILURES.contains(&link.to_string().as_str()),
    }
}

fn find<'a, E: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a E> {
    error_chain(error).find_map(|link| link.downcast_ref())
}
