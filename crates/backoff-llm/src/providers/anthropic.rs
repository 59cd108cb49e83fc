//! Anthropic: `error.{type,details.error_code}`.

use backoff_http::Verdict;
use backoff_http::http::StatusCode;

use super::{RATE_LIMITED, SERVER_ERROR};
use crate::fault::Fault;

pub(super) fn verdict(fault: &Fault<'_>) -> Option<Verdict> {
    let code = fault.error["details"]["error_code"].as_str();
    // These have the type and the status of a rate limit.
    if code.is_some_and(|code| code.ends_with("_spend_limit_reached")) {
        return Some(Verdict::PERMANENT);
    }
    Some(match fault.error["type"].as_str()? {
        "rate_limit_error" => RATE_LIMITED,
        "overloaded_error" | "api_error" | "timeout_error" => SERVER_ERROR,
        // It is the catch-all for 4xx, here and at OpenAI, so it does not outrank a conflict.
        "invalid_request_error" if fault.status == StatusCode::CONFLICT => return None,
        "invalid_request_error"
        | "authentication_error"
        | "billing_error"
        | "permission_error"
        | "not_found_error" => Verdict::PERMANENT,
        _ => return None,
    })
}
