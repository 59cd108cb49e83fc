use backoff_llm::{Reason, Verdict};
use serde_json::json;

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, assert_body_means, verdict};

#[test]
fn an_unknown_code_falls_back_to_the_type() {
    let body = json!({"error": {"code": "brand_new", "type": "server_error"}});
    assert_body_means(SERVER_ERROR, 400, &body);
}

#[test]
fn an_unknown_type_falls_back_to_the_status() {
    for code in [json!("brand_new"), json!(1302), json!(200)] {
        let body = json!({"error": {"code": code, "type": "also_new"}});
        assert_eq!(verdict(429, &[], &body), RATE_LIMITED);
        assert_eq!(verdict(502, &[], &body), SERVER_ERROR);
        assert_eq!(verdict(400, &[], &body), PERMANENT);
        assert_eq!(verdict(200, &[], &body), SERVER_ERROR);
    }
}

#[test]
fn a_conflict_is_retried() {
    let catch_all = json!({"error": {"type": "invalid_request_error"}}).to_string();
    for body in ["", &catch_all] {
        assert_eq!(verdict(409, &[], body), Verdict::retry(Reason::Other));
    }
}

#[test]
fn x_should_retry_overrides_the_body() {
    let overloaded = json!({"error": {"type": "overloaded_error"}});
    let no = [("x-should-retry", "false")];
    assert_eq!(verdict(529, &no, overloaded).reason(), None);
    let invalid = json!({"error": {"type": "invalid_request_error"}});
    let yes = [("x-should-retry", "true")];
    assert_eq!(verdict(400, &yes, invalid), Verdict::retry(Reason::Other));
}

#[test]
fn an_error_inside_a_choice_is_classified() {
    let body =
        |code: u16| json!({"choices": [{"finish_reason": "error", "error": {"code": code}}]});
    assert_eq!(verdict(200, &[], body(429)), RATE_LIMITED);
    assert_eq!(verdict(200, &[], body(403)), PERMANENT);
}

#[test]
fn a_success_is_not_retried_whatever_it_talks_about() {
    let headers = [("retry-after", "1"), ("x-should-retry", "true")];
    for body in [
        json!({"choices": [{"message": {"content": "server_error"}, "finish_reason": "stop"}]}),
        json!({"status": "completed", "error": null}),
        json!({"error": {"code": "", "message": ""}}),
        json!({"code": "server_error", "status": "UNAVAILABLE"}),
    ] {
        assert_eq!(verdict(200, &headers, &body), PERMANENT, "{body}");
    }
}

#[test]
fn an_errors_fields_may_be_at_the_top_level() {
    let body = json!({"object": "error", "code": "insufficient_quota"});
    assert_eq!(verdict(429, &[], body), PERMANENT);
}

#[test]
fn a_catch_all_type_leaves_the_status_to_decide() {
    for (name, after_200) in [
        ("invalid_request_error", PERMANENT),
        ("api_error", SERVER_ERROR),
    ] {
        for field in ["type", "code"] {
            let body = json!({"error": {field: name}});
            for status in [400, 401, 402, 403, 404, 408, 409, 422, 429, 500, 503] {
                assert_eq!(
                    verdict(status, &[], &body),
                    verdict(status, &[], ""),
                    "{status} {body}"
                );
            }
            assert_eq!(verdict(200, &[], &body), after_200);
        }
    }
}

#[test]
fn server_error_yields_to_a_status_that_names_the_mistake() {
    let body = json!({"error": {"type": "server_error"}});
    for status in [401, 402, 403, 404, 405, 413, 422] {
        assert_eq!(verdict(status, &[], &body), PERMANENT, "{status}");
    }
}

#[test]
fn after_a_200_an_error_is_the_servers_unless_it_blames_the_request() {
    let by = |field: &str, name: &str| verdict(200, &[], json!({"error": {field: name}}));
    for field in ["code", "type", "status"] {
        for name in [
            "no_capacity",
            "vector_store_timeout",
            "invalid_response",
            "EngineDeadError",
        ] {
            assert_eq!(by(field, name), SERVER_ERROR, "{name}");
        }
        for name in [
            "too_many_requests",
            "RateLimitError",
            "Throttling.RateQuota",
        ] {
            assert_eq!(by(field, name), RATE_LIMITED, "{name}");
        }
        for name in [
            "BadRequestError",
            "INVALID_ARGUMENT",
            "FAILED_PRECONDITION",
            "UNIMPLEMENTED",
            "previous_response_not_found",
            "invalid_base64_image",
            "image_file_too_large",
            "invalid_api_key",
            "quota_exceeded",
        ] {
            assert_eq!(by(field, name), PERMANENT, "{name}");
        }
    }
    let azure =
        json!({"type": "error", "error": {"type": "too_many_requests", "code": "no_capacity"}});
    assert_eq!(verdict(200, &[], azure), SERVER_ERROR);
}

#[test]
fn after_a_200_other_fields_may_name_the_status() {
    for field in [
        "status",
        "status_code",
        "statusCode",
        "http_status_code",
        "error_code",
    ] {
        let body = json!({"error": {field: 400}});
        assert_eq!(verdict(200, &[], &body), PERMANENT, "{field}");
        assert_eq!(verdict(503, &[], &body), SERVER_ERROR, "{field}");
    }
}

#[test]
fn a_spent_account_is_permanent_under_any_name_or_wording() {
    for error in [
        json!({"type": "usage_limit_reached", "resets_in_seconds": 500_000}),
        json!({"type": "exceeded_current_quota_error"}),
        json!({"code": "billing_hard_limit_reached"}),
        json!({"code": "Arrearage"}),
        json!({"type": "budget_exceeded", "code": "429"}),
        json!({"type": "rate_limit_error", "message": "Insufficient Balance"}),
        json!({"status": "RESOURCE_EXHAUSTED", "message": "Your prepayment credits are depleted."}),
        json!("余额不足"),
    ] {
        assert_body_means(PERMANENT, 429, &json!({"error": error}));
    }
}

#[test]
fn a_rate_limit_that_mentions_billing_is_still_a_rate_limit() {
    let message = "Quota exceeded. Add a payment method or more credits on the billing page.";
    for code in ["rate_limit_exceeded", "token_quota_exceeded"] {
        let body = json!({"error": {"code": code, "message": message}});
        assert_eq!(verdict(429, &[], body), RATE_LIMITED);
    }
    let wait = json!({"error": {"status": "RESOURCE_EXHAUSTED", "message": "Near the spending cap.", "details": [{"retryDelay": "3s"}]}});
    assert_eq!(verdict(429, &[], wait).reason(), RATE_LIMITED.reason());
}

#[test]
fn a_gateway_may_wrap_its_providers_error() {
    let wrapped = json!({"error": {"error": {"code": "insufficient_quota"}}});
    assert_body_means(PERMANENT, 429, &wrapped);
    for (field, own) in [("code", "server_error"), ("message", "Upstream broke.")] {
        let body = json!({"error": {field: own, "error": {"code": 400}}});
        assert_eq!(verdict(502, &[], body), SERVER_ERROR);
    }
}

#[test]
fn no_capacity_and_a_call_that_the_server_gave_up_on_are_retried() {
    let flex = json!({"error": {"type": "invalid_request_error"}}).to_string();
    for body in ["", &flex] {
        assert_eq!(
            [497, 498, 499].map(|status| verdict(status, &[], body)),
            [PERMANENT, SERVER_ERROR, SERVER_ERROR]
        );
    }
}

#[test]
fn an_error_that_is_only_text_has_its_code_beside_it() {
    for error in [json!("No."), json!(true)] {
        assert_body_means(
            PERMANENT,
            429,
            &json!({"error": error, "code": "insufficient_quota"}),
        );
        assert_eq!(
            verdict(200, &[], json!({"error": error, "statusCode": 400})),
            PERMANENT
        );
    }
    let failed = json!({"code": "insufficient_quota", "choices": [{"finish_reason": "abort"}]});
    assert_eq!(verdict(200, &[], failed), SERVER_ERROR);
}
