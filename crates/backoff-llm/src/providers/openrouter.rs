//! OpenRouter: `error_type`, `error.metadata.limit_source` and `error.availability`.

use backoff_http::http::header::RETRY_AFTER;
use backoff_http::{Verdict, parse_wait};

use super::{RATE_LIMITED, SERVER_ERROR};
use crate::fault::Fault;

pub(super) fn verdict(fault: &Fault<'_>) -> Option<Verdict> {
    let availability = &fault.error["availability"];
    let named = by_limit_source(fault).or_else(|| by_type(fault));
    if availability.is_null() {
        return named;
    }
    let verdict = named.unwrap_or_else(|| fault.by_status());
    let verdict = match availability["retryable"].as_bool() {
        Some(false) => Verdict::PERMANENT,
        Some(true) if verdict == Verdict::PERMANENT => SERVER_ERROR,
        _ => verdict,
    };
    let hint = parse_wait(&availability["retry_after"].to_string());
    Some(verdict.after(hint.unwrap_or_default()))
}

fn by_limit_source(fault: &Fault<'_>) -> Option<Verdict> {
    match fault.error["metadata"]["limit_source"].as_str()? {
        // A 402 that clears as running calls finish. Without the header, no wait will do.
        "openrouter_in_flight_budget" if fault.headers.contains_key(RETRY_AFTER) => {
            Some(RATE_LIMITED)
        }
        "openrouter_free_tier_daily" => Some(Verdict::PERMANENT),
        _ => None,
    }
}

/// In the Responses format `code` is `server_error` for nearly everything, so each permanent type
/// has to be named.
fn by_type(fault: &Fault<'_>) -> Option<Verdict> {
    let (error, reply) = (fault.error, fault.reply);
    let places = [&error["metadata"], error, &reply["response"], reply];
    let error_type = places.iter().find_map(|place| place["error_type"].as_str());
    Some(match error_type? {
        "rate_limit_exceeded" => RATE_LIMITED,
        "provider_unavailable" | "provider_overloaded" | "server" | "timeout" => SERVER_ERROR,
        "authentication"
        | "permission_denied"
        | "payment_required"
        | "context_length_exceeded"
        | "max_tokens_exceeded"
        | "token_limit_exceeded"
        | "string_too_long"
        | "invalid_request"
        | "invalid_prompt"
        | "not_found"
        | "precondition_failed"
        | "payload_too_large"
        | "unprocessable"
        | "content_policy_violation"
        | "refusal"
        | "invalid_image"
        | "image_too_large"
        | "image_too_small"
        | "unsupported_image_format"
        | "image_not_found"
        | "image_download_failed" => Verdict::PERMANENT,
        _ => return None,
    })
}
