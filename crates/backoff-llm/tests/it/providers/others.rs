use backoff_llm::Cause::{self, *};
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, assert_body_means, failure, verdict};

#[test]
fn dashscopes_spent_quota_may_be_a_minutes() {
    let body = |message: &str| json!({"error": {"code": "insufficient_quota", "message": message}});
    let linked = "You exceeded your current quota. See https://example.com/error-code#token-limit";
    for message in [linked, "Allocated quota exceeded."] {
        assert_body_means(RATE_LIMITED, 429, &body(message));
    }
    for message in ["Free allocated quota exceeded.", "Check your plan."] {
        assert_body_means(PERMANENT, 429, &body(message));
    }
    assert_eq!(
        verdict(400, &[], json!({"error": {"message": linked}})),
        PERMANENT
    );
}

fn llama(message: &str) -> Value {
    json!({"error": {"code": 500, "type": "server_error", "message": message}})
}

#[test]
fn llama_cpps_500_is_permanent_if_the_request_caused_it() {
    for (message, cause) in [
        (
            "input (900 tokens) is too large to process.",
            ContextTooLong,
        ),
        (
            "image input is not supported - hint: provide the mmproj",
            BadRequest,
        ),
        (
            "[json.exception.parse_error.101] parse error at line 1",
            BadRequest,
        ),
        (
            "Failed to parse messages: Missing 'role' in message",
            BadRequest,
        ),
        ("Error: Jinja Exception: No user query found", BadRequest),
        ("Cannot use both json_schema and grammar", BadRequest),
        ("'messages' is required", BadRequest),
    ] {
        let failure = failure(500, llama(message));
        assert_eq!(
            (failure.verdict(), failure.cause()),
            (PERMANENT, cause),
            "{message}"
        );
        let others = json!({"error": {"type": "server_error", "message": message}});
        assert_eq!(verdict(500, &[], others), SERVER_ERROR);
    }
}

#[test]
fn llama_cpps_own_troubles_are_retried() {
    for message in [
        "Context size has been exceeded.",
        "Compute error.",
        "Failed to parse input at pos 7",
    ] {
        assert_body_means(SERVER_ERROR, 500, &llama(message));
    }
    let loading =
        json!({"error": {"code": 503, "type": "unavailable_error", "message": "Loading model"}});
    assert_body_means(SERVER_ERROR, 503, &loading);
    assert_body_means(
        PERMANENT,
        400,
        &json!({"error": {"type": "exceed_context_size_error"}}),
    );
}

#[test]
fn minimax_has_its_code_in_base_resp() {
    let causes: [(u16, Cause); 7] = [
        (1002, RateLimited),
        (1004, BadKey),
        (1008, SpentQuota),
        (1026, RefusedContent),
        (1039, RateLimited),
        (2013, BadRequest),
        (1024, Unknown),
    ];
    for (code, cause) in causes {
        let failure = failure(
            200,
            json!({"id": "1", "base_resp": {"status_code": code, "status_msg": "No."}}),
        );
        assert_eq!(failure.to_string(), format!("{cause} ({code}): No."));
        assert_eq!(
            failure.verdict() != PERMANENT,
            matches!(cause, RateLimited | Unknown)
        );
    }
}

#[test]
fn tgi_is_read_by_its_type_or_in_a_chat_stream_by_its_message() {
    let typed = |kind: &str| json!({"error": "No.", "error_type": kind});
    assert_body_means(SERVER_ERROR, 424, &typed("generation"));
    assert_body_means(PERMANENT, 422, &typed("template_error"));
    assert_eq!(verdict(200, &[], typed("validation")), PERMANENT);
    assert_eq!(verdict(429, &[], typed("overloaded")), RATE_LIMITED);
    for (message, expected) in [
        ("Model is overloaded", SERVER_ERROR),
        (
            "Request failed during generation: CUDA out of memory",
            SERVER_ERROR,
        ),
        ("Input validation error: `top_p` must be below 1", PERMANENT),
    ] {
        let event = json!({"error": {"message": message, "http_status_code": 422}});
        assert_eq!(verdict(200, &[], event), expected, "{message}");
        assert_eq!(verdict(422, &[], json!({"error": message})), PERMANENT);
    }
}

#[test]
fn zhipus_numbers_outrank_its_429() {
    for (code, cause) in [
        ("1113", SpentQuota),
        ("1310", SpentQuota),
        ("1211", UnknownModel),
        ("1261", ContextTooLong),
        ("1301", RefusedContent),
    ] {
        for error in [
            json!({"code": code, "type": "rate_limit_error"}),
            json!({"type": code}),
        ] {
            let failure = failure(429, json!({"error": error}));
            assert_eq!((failure.verdict(), failure.cause()), (PERMANENT, cause));
        }
    }
    assert_eq!(
        verdict(429, &[], json!({"error": {"code": "1302"}})),
        RATE_LIMITED
    );
}
