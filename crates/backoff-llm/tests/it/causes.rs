use backoff_core::Classify;
use backoff_llm::Cause::*;
use backoff_llm::{MAX_MESSAGE_BYTES, StreamJudge};
use serde_json::json;

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, failure};

#[test]
fn a_status_alone_gives_a_cause() {
    for (statuses, cause) in [
        (&[401, 403][..], BadKey),
        (&[402], SpentQuota),
        (&[413], ContextTooLong),
        (&[400, 404, 422], BadRequest),
        (&[429], RateLimited),
        (&[498, 503, 529], Overload),
        (&[302, 408, 409, 500, 501, 502], Unknown),
    ] {
        for status in statuses {
            let failure = failure(*status, "<html>");
            assert_eq!(
                (failure.cause(), failure.code(), failure.message()),
                (cause, None, None),
                "{status}"
            );
        }
    }
}

#[test]
fn a_name_gives_a_more_exact_one() {
    for (status, name, cause) in [
        (429, "insufficient_quota", SpentQuota),
        (400, "invalid_api_key", BadKey),
        (400, "context_length_exceeded", ContextTooLong),
        (400, "ContextWindowExceededError", ContextTooLong),
        (404, "model_not_found", UnknownModel),
        (404, "DeploymentNotFound", UnknownModel),
        (400, "content_policy_violation", RefusedContent),
        (400, "DataInspectionFailed", RefusedContent),
        (400, "empty_image_file", BadRequest),
        (500, "server_is_overloaded", Overload),
        (500, "no_capacity", Overload),
        (400, "no_capacity", BadRequest),
        (401, "invalid_value", BadKey),
        (503, "upstream_error", Overload),
        (500, "invalid_api_key", Unknown),
    ] {
        let failure = failure(
            status,
            json!({"error": {"code": name, "type": "invalid_request_error"}}),
        );
        assert_eq!(
            (failure.cause(), failure.code()),
            (cause, Some(name)),
            "{status}"
        );
    }
}

#[test]
fn so_does_the_message_of_a_refused_request() {
    for (message, cause) in [
        ("Your credit balance is too low.", SpentQuota),
        ("API key not valid.", BadKey),
        ("prompt is too long: 210000 tokens", ContextTooLong),
        ("The model `gpt-9` does not exist.", UnknownModel),
        ("Rejected by our safety system.", RefusedContent),
        ("The file was not found.", BadRequest),
        ("This model takes no images.", BadRequest),
    ] {
        let body = json!({"error": {"type": "invalid_request_error", "message": message}});
        assert_eq!(failure(400, &body).cause(), cause, "{message}");
    }
    assert_eq!(
        failure(403, json!({"error": "Your input was flagged."})).cause(),
        RefusedContent
    );
    assert_eq!(
        failure(404, json!({"error": "No such model."})).cause(),
        UnknownModel
    );
    let missing = |message: &str| {
        failure(
            404,
            json!({"error": {"type": "not_found_error", "message": message}}),
        )
    };
    assert_eq!(missing("model: claude-9").cause(), UnknownModel);
    assert_eq!(missing("file_1").cause(), BadRequest);
}

#[test]
fn only_a_long_prompt_makes_a_servers_error_permanent() {
    let saying = |status: u16, message: &str| failure(status, json!({"error": message})).verdict();
    let long = "the input length exceeds the context length";
    assert_eq!(saying(500, long), PERMANENT);
    assert_eq!(saying(429, long), RATE_LIMITED);
    for message in ["model weights not found", "upstream: invalid API key"] {
        assert_eq!(saying(500, message), SERVER_ERROR);
        assert_eq!(saying(200, message), PERMANENT);
    }
}

#[test]
fn the_code_and_message_are_found_in_each_shape() {
    for (body, expected) in [
        (
            json!({"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "No."}}),
            " (INVALID_ARGUMENT): No.",
        ),
        (json!({"error": {"code": 400}}), " (400)"),
        (json!({"error": {"code": "", "type": "odd"}}), " (odd)"),
        (json!({"error": {"code": -7}}), " (-7)"),
        (json!({"type": "error", "message": "No."}), ": No."),
        (
            json!({"error": "Bad Request", "message": "No."}),
            ": Bad Request",
        ),
        (json!({"__type": "Odd", "Message": "No."}), " (Odd): No."),
        (json!({"detail": "No."}), ": No."),
        (json!({"detail": [{"msg": "No."}]}), ": No."),
        (json!({"detail": {"message": "No."}}), ": No."),
        (
            json!({"success": false, "errors": [{"code": 5006, "message": "No."}]}),
            " (5006): No.",
        ),
    ] {
        assert_eq!(
            failure(400, &body).to_string(),
            format!("bad request{expected}"),
            "{body}"
        );
    }
}

#[test]
fn a_failed_event_has_them_too() {
    let said = |name: &str, data: &str| {
        StreamJudge::new()
            .event(name, data)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        said("error", "Out of memory."),
        "unknown cause: Out of memory."
    );
    let short = r#"{"choices": [{"finish_reason": "insufficient_system_resource"}]}"#;
    assert_eq!(said("", short), "overload (insufficient_system_resource)");
    let run = r#"{"last_error": {"code": "rate_limit_exceeded", "message": "No."}}"#;
    assert_eq!(
        said("thread.run.failed", run),
        "rate limit (rate_limit_exceeded): No."
    );
}

#[test]
fn the_providers_text_cannot_forge_a_line_or_steer_a_terminal() {
    let message = "\n a\r\nb\u{1b}[2Jc\u{202e}d\u{2028}e\u{85}\"é😀\"\u{7}";
    let failure = failure(
        400,
        json!({"error": {"message": message, "code": "x\u{9b}y"}}),
    );
    assert_eq!(failure.message(), Some("a  b [2Jc d e \"é😀\""));
    assert_eq!(failure.code(), Some("x y"));
}

#[test]
fn the_providers_text_is_cut_to_the_limit() {
    let said = |text: &str| {
        failure(
            400,
            format!(r#"{{"error": {{"message": "{text}", "code": "{text}"}}}}"#),
        )
    };
    let fits = "a".repeat(MAX_MESSAGE_BYTES);
    assert_eq!(said(&fits).message(), Some(&*fits));
    let over = said(&format!("{fits}a"));
    assert_eq!(over.message(), Some(&*format!("{}…", "a".repeat(509))));
    assert_eq!(over.code(), over.message());
    // The limit on what is read may fall anywhere in a character or an escape.
    for shift in 0..12 {
        for unit in ["😀", r"\ud83d\ude00"] {
            let failure = said(&("a".repeat(shift) + &unit.repeat(2500)));
            let message = failure.message().unwrap();
            assert!(
                message.ends_with("😀…") && message.len() <= 512,
                "{message}"
            );
        }
    }
}

#[test]
fn the_rules_read_8_kib_of_a_message() {
    let phrase = "insufficient balance";
    for (length, cause) in [(8192, SpentQuota), (8193, Unknown)] {
        let message = "x".repeat(length - phrase.len()) + phrase;
        assert_eq!(failure(200, json!({"error": message})).cause(), cause);
        assert_eq!(
            StreamJudge::new()
                .event("error", &message)
                .unwrap_err()
                .cause(),
            cause
        );
    }
}

#[test]
fn an_overruled_verdict_keeps_the_rest() {
    let failure = failure(401, json!({"error": "No."})).with_verdict(RATE_LIMITED);
    assert_eq!(failure.classify(), RATE_LIMITED);
    assert_eq!(failure.to_string(), "bad key: No.");
}
