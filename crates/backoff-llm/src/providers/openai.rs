//! OpenAI, Azure OpenAI and compatible servers: `error.{code,type,message}`.

use backoff_http::Verdict;

use super::{RATE_LIMITED, SERVER_ERROR};
use crate::fault::Fault;

pub(super) fn verdict(fault: &Fault<'_>) -> Option<Verdict> {
    let by = |field: &str| by_name(fault.error[field].as_str()?, fault);
    match (by("code"), by("type")) {
        // A spent quota may be named in either field.
        (_, Some(Verdict::PERMANENT)) => Some(Verdict::PERMANENT),
        (code, kind) => code.or(kind),
    }
}

fn by_name(name: &str, fault: &Fault<'_>) -> Option<Verdict> {
    Some(match name {
        // One request that is over the limit for a whole minute never fits.
        "rate_limit_exceeded" if fault.message().starts_with("Request too large") => {
            Verdict::PERMANENT
        }
        "rate_limit_exceeded" | "slow_down" => RATE_LIMITED,
        "server_error" | "server_is_overloaded" | "server_overloaded" => SERVER_ERROR,
        "insufficient_quota"
        | "credit_balance_exhausted"
        | "billing_not_active"
        | "usage_not_included"
        | "context_length_exceeded"
        | "invalid_prompt"
        | "content_filter" => Verdict::PERMANENT,
        _ if is_spent_limit(name) || is_refusal(name) => Verdict::PERMANENT,
        _ => return None,
    })
}

fn is_spent_limit(name: &str) -> bool {
    name.ends_with("spend_limit_exceeded") || name.ends_with("usage_limit_exceeded")
}

fn is_refusal(name: &str) -> bool {
    name.ends_with("_policy") || name.ends_with("_policy_violation")
}
