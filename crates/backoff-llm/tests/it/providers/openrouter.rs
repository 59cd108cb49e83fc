use backoff_llm::Cause;
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, assert_body_means, failure, ms, verdict};

fn error(code: u16, metadata: Value) -> Value {
    json!({"error": {"code": code, "message": "No.", "metadata": metadata}})
}

fn unavailable(code: u16, availability: Value) -> Value {
    json!({"error": {"code": code, "message": "No.", "availability": availability}})
}

#[test]
fn the_error_type_outranks_the_code_wherever_it_is() {
    let (code, kind) = ("server_error", "authentication");
    for body in [
        json!({"error": {"code": code, "metadata": {"error_type": kind}}}),
        json!({"error": {"code": code, "error_type": kind}}),
        json!({"error": {"code": code}, "error_type": kind}),
        json!({"response": {"error": {"code": code}, "error_type": kind}}),
    ] {
        assert_body_means(PERMANENT, 401, &body);
    }
}

#[test]
fn rate_limits_are_retried() {
    let body = error(500, json!({"error_type": "rate_limit_exceeded"}));
    assert_body_means(RATE_LIMITED, 429, &body);
}

#[test]
fn a_full_in_flight_budget_is_a_rate_limit_only_with_retry_after() {
    let source = "openrouter_in_flight_budget";
    let body = error(
        402,
        json!({"error_type": "payment_required", "limit_source": source}),
    );
    let hinted = verdict(402, &[("retry-after", "3")], &body);
    assert_eq!(hinted, RATE_LIMITED.after(ms(3000)));
    assert_eq!(verdict(402, &[], &body), PERMANENT);
}

#[test]
fn any_other_402_is_permanent() {
    for metadata in [Value::Null, json!({"error_type": "payment_required"})] {
        let body = error(402, metadata);
        assert_eq!(verdict(402, &[("retry-after", "3")], body), PERMANENT);
    }
}

#[test]
fn the_daily_free_tier_is_permanent() {
    let source = "openrouter_free_tier_daily";
    let metadata = json!({"error_type": "rate_limit_exceeded", "limit_source": source});
    assert_body_means(PERMANENT, 429, &error(429, metadata));
}

#[test]
fn provider_failures_are_retried() {
    for kind in [
        "provider_unavailable",
        "provider_overloaded",
        "server",
        "timeout",
    ] {
        assert_body_means(SERVER_ERROR, 502, &error(408, json!({"error_type": kind})));
    }
}

#[test]
fn an_unknown_type_leaves_the_code_to_decide() {
    let unmapped = json!({"error_type": "unmapped"});
    assert_body_means(SERVER_ERROR, 502, &error(502, unmapped.clone()));
    assert_body_means(PERMANENT, 400, &error(400, unmapped));
}

#[test]
fn availability_is_obeyed() {
    let (yes, no) = (json!({"retryable": true}), json!({"retryable": false}));
    assert_body_means(PERMANENT, 503, &unavailable(503, no));
    assert_body_means(SERVER_ERROR, 404, &unavailable(404, yes.clone()));
    assert_body_means(RATE_LIMITED, 429, &unavailable(429, yes));
}

#[test]
fn availability_may_carry_a_hint() {
    let body = |wait: Value| unavailable(503, json!({"retryable": true, "retry_after": wait}));
    assert_body_means(SERVER_ERROR.after(ms(12_000)), 503, &body(json!(12)));
    assert_body_means(SERVER_ERROR.after(ms(500)), 503, &body(json!(0.5)));
    assert_body_means(SERVER_ERROR, 503, &body(json!(-1)));
}

#[test]
fn each_permanent_type_outranks_a_server_error_and_gives_its_cause() {
    let long = "context_length_exceeded max_tokens_exceeded token_limit_exceeded string_too_long \
        payload_too_large";
    let bad = "invalid_request invalid_prompt not_found precondition_failed unprocessable \
        invalid_image image_too_large image_too_small unsupported_image_format image_not_found \
        image_download_failed";
    for (kinds, cause) in [
        ("payment_required", Cause::SpentQuota),
        (long, Cause::ContextTooLong),
        ("content_policy_violation refusal", Cause::RefusedContent),
        (bad, Cause::BadRequest),
    ] {
        for kind in kinds.split(' ') {
            let body = json!({"error": {"code": "server_error", "error_type": kind}});
            assert_body_means(PERMANENT, 500, &body);
            assert_eq!(failure(200, body).cause(), cause, "{kind}");
        }
    }
}
