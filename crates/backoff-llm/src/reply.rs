//! Verdicts for whole replies.

use std::time::SystemTime;

use backoff_http::Verdict;
use backoff_http::http::{HeaderMap, StatusCode};
use serde_json::Value;

use crate::fault::{Fault, find_error, items};

/// The longest body that [`classify`] reads: 64 KiB. There is no need to fetch more for it.
pub const MAX_BODY_BYTES: usize = 64 * 1024;

/// What a model provider's reply means, with its hint.
///
/// The body's structured fields decide first, and the status next, as in
/// [`backoff_http::classify`] but with 409 retried too. `x-should-retry` overrides both. A body that
/// is not JSON within its first [`MAX_BODY_BYTES`] leaves the status to decide.
///
/// An error inside a 200 is classified like any other. A success is [`Verdict::PERMANENT`]: there
/// is nothing to retry.
pub fn classify(status: StatusCode, headers: &HeaderMap, body: &[u8], now: SystemTime) -> Verdict {
    let body = body.get(..MAX_BODY_BYTES).unwrap_or(body);
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    // Gemini's streaming endpoint answers with an array of chunks.
    let mut replies = items(&json).iter().chain([&json]);
    let (reply, error) = match replies.find_map(|reply| Some((reply, find_error(reply)?))) {
        Some(found) => found,
        None if status.is_success() => return Verdict::PERMANENT,
        // Bedrock and some compatible servers put the error's fields at the top level.
        None => (&json, &json),
    };
    let verdict = Fault::new(status, headers, reply, error).verdict();
    backoff_http::apply_headers(verdict, headers, now)
}
