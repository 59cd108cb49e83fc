//! Gemini: `error.{status,details[]}`.

use backoff_http::parse_wait;

use crate::fault::{BAD_KEY, Fault, Meaning, OVERLOAD, RATE_LIMIT, SERVER_ERROR, SPENT_QUOTA};
use crate::json::Json;

pub(super) fn meaning(fault: &Fault<'_>) -> Option<Meaning> {
    let details = fault.error.get("details");
    // A daily quota comes with a `RetryInfo` of seconds, which does not refill it.
    if details.items().any(names_daily_quota) {
        return Some(SPENT_QUOTA);
    }
    // The finish reason of an account that has been suspended.
    if fault.label == "PUP_LIMITED_DISABLED" {
        return Some(BAD_KEY);
    }
    let mut meaning = match fault.status_name {
        "RESOURCE_EXHAUSTED" => RATE_LIMIT,
        "UNAVAILABLE" => OVERLOAD,
        // A caller that had cancelled would not be reading this.
        "INTERNAL" | "DEADLINE_EXCEEDED" | "CANCELLED" => SERVER_ERROR,
        _ => return None,
    };
    let delay = |detail: Json<'_>| parse_wait(detail.get("retryDelay").name()?);
    meaning.verdict = meaning
        .verdict
        .after(details.items().find_map(delay).unwrap_or_default());
    Some(meaning)
}

fn names_daily_quota(detail: Json<'_>) -> bool {
    let [violations, metadata] = detail.fields(["violations", "metadata"]);
    let quotas = violations.items().map(|violation| violation.get("quotaId"));
    quotas
        .chain([metadata.get("quota_limit")])
        .filter_map(Json::name)
        .any(|quota| quota.contains("PerDay") || quota.contains("Daily"))
}
