//! What a gRPC status, or an error in place of one, means for a retry.

use std::error::Error;
use std::io;
use std::time::{Duration, SystemTime};

use backoff_core::{Fault, Reason, Repeat, Verdict, error_chain};
use http::HeaderMap;
use http::response::Parts;
use tonic::metadata::MetadataMap;
use tonic::{Code, ConnectError, Status, TimeoutExpired};
use tonic_types::StatusExt;
use tower::timeout::error::Elapsed;

use crate::requests::transport::{classify, was_not_sent};

pub(super) const USUAL_CODES: [Code; 1] = [Code::Unavailable];

const PUSHBACK: &str = "grpc-retry-pushback-ms";
const DETAILS: &str = "grpc-status-details-bin";

/// Longer details are not searched for a `RetryInfo`.
const MAX_DETAILS_BYTES: usize = 64 * 1024;

/// A pushback of zero asks for a retry now, but a hint of zero would leave it to the schedule.
const SHORTEST_PUSHBACK: Duration = Duration::from_millis(1);

/// What a tonic `Status` means, for `retry(..).classify(classify_status)`.
///
/// | Status | Verdict |
/// | --- | --- |
/// | `Unavailable` | `ServerError` |
/// | no connection, or one that broke, whatever code tonic gave it | `Network` |
/// | any other code, or a `grpc-retry-pushback-ms` that is negative or malformed | not retried |
///
/// Gates still take `ResourceExhausted` for a rate limit, `DeadlineExceeded` for a timeout, and
/// `Internal` and `Unknown` for the server's errors.
///
/// The hint is the pushback or the delay of a `google.rpc.RetryInfo`, whichever is longer.
/// A status does not show whether its call was committed, so the call must be safe to repeat.
pub fn classify_status(status: &Status) -> Verdict {
    classify_status_with(status, &USUAL_CODES)
}

/// As [`classify_status`], retrying `codes` in place of `Unavailable` alone. A call that never
/// reached a server is retried whatever they are.
pub fn classify_status_with(status: &Status, codes: &[Code]) -> Verdict {
    match status.source().and_then(|error| of_transport(error, codes)) {
        Some((_, verdict)) => verdict,
        None => hinted(of_code(status.code(), codes), status),
    }
}

fn of_code(code: Code, codes: &[Code]) -> Verdict {
    let reason = match code {
        Code::Unavailable | Code::Internal | Code::Unknown => Reason::ServerError,
        Code::ResourceExhausted => Reason::RateLimited,
        Code::DeadlineExceeded => Reason::Timeout,
        _ if codes.contains(&code) => Reason::Other,
        _ => return Verdict::PERMANENT,
    };
    if_chosen(code, codes, Verdict::retry(reason))
}

fn if_chosen(code: Code, codes: &[Code], verdict: Verdict) -> Verdict {
    match codes.contains(&code) {
        true => verdict,
        false => verdict.with_repeat(Repeat::Never),
    }
}

fn hinted(verdict: Verdict, status: &Status) -> Verdict {
    let mut values = status.metadata().get_all(PUSHBACK).iter();
    let millis = values.next().map(|value| {
        let millis: i32 = value.to_str().ok()?.parse().ok()?;
        u64::try_from(millis).ok()
    });
    let pushback = match (millis, values.next()) {
        (None, _) => Duration::ZERO,
        (Some(Some(millis)), None) => Duration::from_millis(millis).max(SHORTEST_PUSHBACK),
        _ => return verdict.with_repeat(Repeat::Never),
    };
    let is_small = status.details().len() <= MAX_DETAILS_BYTES;
    let info = is_small.then(|| status.get_details_retry_info()?.retry_delay);
    verdict.after(pushback.max(info.flatten().unwrap_or_default()))
}

/// The status that ends a call at this head, and its verdict. `None` if the head commits the call,
/// or ends it in success.
pub(super) fn of_head(head: &mut Parts, codes: &[Code]) -> Option<(Status, Verdict)> {
    drop_unreadable_details(&mut head.headers);
    if let Some(status) = Status::from_header_map(&head.headers) {
        let verdict = classify_status_with(&status, codes);
        return (status.code() != Code::Ok).then_some((status, verdict));
    }
    // A proxy answered in plain HTTP.
    let code = match head.status.as_u16() {
        200 => return None,
        400 => Code::Internal,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 => Code::Unimplemented,
        429 | 502..=504 => Code::Unavailable,
        _ => Code::Unknown,
    };
    let verdict = match code {
        Code::Unavailable => {
            let verdict = backoff_http::classify(head.status, &head.headers, SystemTime::now());
            if_chosen(code, codes, verdict)
        }
        _ => of_code(code, codes),
    };
    Some((Status::new(code, head.status.to_string()), verdict))
}

/// The verdict on a committed call that ends with these trailers, unless it succeeded.
pub(super) fn of_trailers(trailers: Option<&HeaderMap>) -> Option<Verdict> {
    let mut trailers = trailers.cloned().unwrap_or_default();
    drop_unreadable_details(&mut trailers);
    match Status::from_header_map(&trailers) {
        Some(status) => (status.code() != Code::Ok).then(|| classify_status(&status)),
        None => Some(Verdict::retry(Reason::StreamIncomplete)),
    }
}

/// tonic panics on details that are not base64.
fn drop_unreadable_details(headers: &mut HeaderMap) {
    if headers.contains_key(DETAILS) {
        let metadata = MetadataMap::from_headers(std::mem::take(headers));
        let is_unreadable = (metadata.get_bin(DETAILS)).is_some_and(|it| it.to_bytes().is_err());
        *headers = metadata.into_headers();
        if is_unreadable {
            headers.remove(DETAILS);
        }
    }
}

/// The status that stands for an error of the inner service, and its verdict.
pub(super) fn of_error(error: &(dyn Error + 'static), codes: &[Code]) -> (Status, Verdict) {
    let (code, verdict) = match error.downcast_ref::<Status>() {
        Some(status) => (status.code(), classify_status_with(status, codes)),
        None => {
            of_transport(error, codes).unwrap_or((Code::Unknown, of_code(Code::Unknown, codes)))
        }
    };
    (Status::new(code, ""), verdict)
}

/// The code that gRPC's protocol gives a failure of the transport. tonic's own differs: it calls a
/// broken connection `Unknown` or `Cancelled`, and its timeout `Cancelled`.
fn of_transport(error: &(dyn Error + 'static), codes: &[Code]) -> Option<(Code, Verdict)> {
    if never_reached_a_server(error) {
        let verdict = match classify(error).fault() {
            Fault::Local => Verdict::retry(Reason::Network).with_fault(Fault::Local),
            _ => Verdict::retry(Reason::Network),
        };
        return Some((Code::Unavailable, verdict));
    }
    if let Some(code) = error_chain(error).find_map(code_of_one_call) {
        return Some((code, of_code(code, codes)));
    }
    let verdict = Verdict::retry(classify(error).reason()?);
    Some((
        Code::Unavailable,
        if_chosen(Code::Unavailable, codes, verdict),
    ))
}

/// tonic's channel marks a failure to connect. Under any other transport, a refusal shows one.
pub(super) fn never_reached_a_server(error: &(dyn Error + 'static)) -> bool {
    let is_refusal = |error: &io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
    was_not_sent(error)
        || error_chain(error)
            .any(|link| link.is::<ConnectError>() || link.downcast_ref().is_some_and(is_refusal))
}

/// The failures that end one call and leave its connection, so the server may be at work on it.
fn code_of_one_call(link: &(dyn Error + 'static)) -> Option<Code> {
    if link.is::<TimeoutExpired>() || link.is::<Elapsed>() {
        return Some(Code::DeadlineExceeded);
    }
    let reset = link
        .downcast_ref::<h2::Error>()
        .filter(|it| it.is_reset())?;
    Some(match reset.reason()? {
        h2::Reason::CANCEL => Code::Cancelled,
        h2::Reason::ENHANCE_YOUR_CALM => Code::ResourceExhausted,
        h2::Reason::INADEQUATE_SECURITY => Code::PermissionDenied,
        _ => Code::Internal,
    })
}
