use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, assert_body_means, ms, verdict};

fn error(kind: &str, code: Option<&str>, message: &str) -> Value {
    json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
}

#[test]
fn rate_limits_are_retried() {
    for code in ["rate_limit_exceeded", "slow_down"] {
        assert_body_means(RATE_LIMITED, 429, &error("requests", Some(code), "Busy."));
    }
}

#[test]
fn spent_money_is_permanent_even_with_a_hint() {
    let codes = [
        "insufficient_quota",
        "credit_balance_exhausted",
        "project_spend_limit_exceeded",
        "organization_spend_limit_exceeded",
        "api_key_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
        "usage_limit_exceeded",
        "billing_not_active",
    ];
    for code in codes {
        let body = error("rate_limit_error", Some(code), "Try again in 1s.");
        assert_body_means(PERMANENT, 429, &body);
        assert_eq!(verdict(429, &[("retry-after", "1")], body), PERMANENT);
    }
}

#[test]
fn a_spent_quota_may_be_named_by_the_type_alone() {
    for code in [None, Some("rate_limit_exceeded")] {
        assert_body_means(PERMANENT, 429, &error("insufficient_quota", code, ""));
    }
}

#[test]
fn a_request_larger_than_the_limit_is_permanent() {
    let message = "Request too large for this model: limit 30000, requested 45000.";
    let body = error("tokens", Some("rate_limit_exceeded"), message);
    assert_body_means(PERMANENT, 429, &body);
}

#[test]
fn server_failures_are_retried() {
    assert_body_means(SERVER_ERROR, 500, &error("server_error", None, ""));
    for code in ["server_error", "server_is_overloaded", "server_overloaded"] {
        assert_body_means(SERVER_ERROR, 503, &error("other", Some(code), ""));
    }
}

#[test]
fn bad_prompts_and_refusals_are_permanent() {
    let codes = [
        "context_length_exceeded",
        "invalid_prompt",
        "usage_not_included",
        "content_filter",
        "content_policy_violation",
        "misalignment_policy_violation",
        "cyber_policy",
    ];
    for code in codes {
        assert_body_means(PERMANENT, 400, &error("server_error", Some(code), ""));
    }
}

#[test]
fn a_known_code_outranks_the_catch_all_type() {
    let body = error("invalid_request_error", Some("rate_limit_exceeded"), "");
    assert_body_means(RATE_LIMITED, 429, &body);
}

#[test]
fn azure_names_the_status_as_a_string() {
    let body = json!({"error": {"code": "429", "message": "Over the tier. Please retry after 6 seconds. See the portal."}});
    assert_body_means(RATE_LIMITED.after(ms(6000)), 429, &body);
}

#[test]
fn an_input_that_cannot_be_used_is_permanent() {
    for code in [
        "data_residency_mismatch",
        "image_parse_error",
        "empty_image_file",
        "failed_to_download_image",
    ] {
        assert_body_means(PERMANENT, 400, &error("server_error", Some(code), ""));
    }
}
