//! Gemini: `error.{status,details[]}`.

use backoff_http::{Verdict, parse_wait};
use serde_json::Value;

use super::{RATE_LIMITED, SERVER_ERROR};
use crate::fault::{Fault, items};

pub(super) fn verdict(fault: &Fault<'_>) -> Option<Verdict> {
    let details = items(&fault.error["details"]);
    // A daily quota comes with a `RetryInfo` of seconds, which does not refill it.
    if details.iter().any(names_daily_quota) {
        return Some(Verdict::PERMANENT);
    }
    let verdict = match fault.error["status"].as_str()? {
        "RESOURCE_EXHAUSTED" => RATE_LIMITED,
        "INTERNAL" | "UNAVAILABLE" | "DEADLINE_EXCEEDED" => SERVER_ERROR,
        _ => return None,
    };
    let delay = |detail: &Value| parse_wait(detail["retryDelay"].as_str()?);
    Some(verdict.after(details.iter().find_map(delay).unwrap_or_default()))
}

fn names_daily_quota(detail: &Value) -> bool {
    let violations = items(&detail["violations"]).iter();
    let quotas = violations.map(|violation| &violation["quotaId"]);
    quotas
        .chain([&detail["metadata"]["quota_limit"]])
        .filter_map(Value::as_str)
        .any(|quota| quota.contains("PerDay") || quota.contains("Daily"))
}
