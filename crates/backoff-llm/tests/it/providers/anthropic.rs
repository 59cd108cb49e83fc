use backoff_llm::Cause;
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, assert_body_means, failure};

fn error(kind: &str, details: Value) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": "No.", "details": details}})
}

#[test]
fn rate_limits_are_retried() {
    for details in [Value::Null, json!({"error_code": "ramp_limit_exceeded"})] {
        assert_body_means(RATE_LIMITED, 429, &error("rate_limit_error", details));
    }
}

#[test]
fn spent_money_is_permanent() {
    for code in [
        "enforced_spend_limit_reached",
        "contract_spend_limit_reached",
    ] {
        let body = error("rate_limit_error", json!({"error_code": code}));
        assert_body_means(PERMANENT, 429, &body);
    }
    assert_body_means(PERMANENT, 402, &error("billing_error", Value::Null));
}

#[test]
fn server_failures_are_retried() {
    for (status, kind) in [(529, "overloaded_error"), (504, "timeout_error")] {
        assert_body_means(SERVER_ERROR, status, &error(kind, Value::Null));
    }
}

#[test]
fn the_callers_mistakes_are_permanent() {
    for (status, kind) in [
        (401, "authentication_error"),
        (403, "permission_error"),
        (404, "not_found_error"),
    ] {
        assert_body_means(PERMANENT, status, &error(kind, Value::Null));
    }
}

#[test]
fn what_is_not_found_is_a_model_only_if_the_message_says_so() {
    for (message, cause) in [
        ("model: large-9", Cause::UnknownModel),
        ("file: 9", Cause::BadRequest),
    ] {
        let body = json!({"error": {"type": "not_found_error", "message": message}});
        assert_eq!(failure(404, body).cause(), cause);
    }
}
