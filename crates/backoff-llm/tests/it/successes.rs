//! Whole replies with a 200, which may be failures even so.

use std::time::UNIX_EPOCH;

use backoff_llm::http::{HeaderMap, Method};
use backoff_llm::{MAX_BODY_BYTES, Reason, Verdict, diagnose};
use serde_json::json;

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, verdict};

const CUT: Option<Verdict> = Some(Verdict::retry(Reason::StreamIncomplete));
const JSON: (&str, &str) = ("content-type", "Application/JSON; charset=utf-8");

fn judged(
    method: Method,
    status: u16,
    headers: &[(&'static str, &str)],
    body: &[u8],
) -> Option<Verdict> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        map.insert(*name, value.parse().unwrap());
    }
    diagnose(&method, status.try_into().unwrap(), &map, body, UNIX_EPOCH)
        .map(|failure| failure.verdict())
}

fn ok(method: Method, body: impl ToString) -> Option<Verdict> {
    judged(method, 200, &[JSON], body.to_string().as_bytes())
}

#[test]
fn a_failing_finish_reason_is_found_after_an_answer_of_any_length() {
    let answer = |reason: &str| {
        let text = "a".repeat(2 * MAX_BODY_BYTES);
        format!(
            r#"{{"choices": [{{"message": {{"content": "{text}"}}, "finish_reason": "{reason}"}}]}}"#
        )
    };
    assert_eq!(
        ok(Method::POST, answer("insufficient_system_resource")),
        Some(SERVER_ERROR)
    );
    assert_eq!(ok(Method::POST, answer("stop")), None);
}

#[test]
fn an_error_may_be_in_a_field_of_the_vendors_own() {
    for (body, expected) in [
        (
            json!([{"error": {"code": 503, "status": "UNAVAILABLE"}}]),
            SERVER_ERROR,
        ),
        (
            json!({"object": "error", "type": "BadRequestError", "code": 400}),
            PERMANENT,
        ),
        (
            json!({"object": "response", "status": "failed", "error": null}),
            SERVER_ERROR,
        ),
        (
            json!({"choices": [], "x_groq": {"error": "over_capacity"}}),
            SERVER_ERROR,
        ),
        (json!({"code": 429, "message": "No."}), RATE_LIMITED),
        (json!({"code": 401, "msg": "No."}), PERMANENT),
        (
            json!({"id": "1", "error_code": 336_100, "error_msg": "No."}),
            SERVER_ERROR,
        ),
        (
            json!({"error_code": "bad_request", "error_message": "No."}),
            PERMANENT,
        ),
        (
            json!({"success": false, "errors": [{"code": 429}]}),
            RATE_LIMITED,
        ),
        (
            json!({"success": false, "errors": [], "code": 400}),
            PERMANENT,
        ),
        (json!({"output": {"finish_reason": "error"}}), SERVER_ERROR),
    ] {
        assert_eq!(ok(Method::POST, &body), Some(expected), "{body}");
    }
}

#[test]
fn such_fields_in_an_answer_are_no_error() {
    let text = json!([{"message": {"content": "Hi"}}]);
    for body in [
        json!({"choices": text, "base_resp": {"status_code": 0, "status_msg": "success"}}),
        json!({"choices": text, "success": false}),
        json!({"type": "tool_result", "success": false}),
        json!({"id": "1", "status": "failed", "success": false}),
        json!({"success": true, "errors": []}),
        json!({"code": 200, "message": "OK"}),
        json!({"code": 404}),
        json!({"error_code": 0, "error_msg": "success"}),
        json!({"error_code": 7}),
        json!({"error": {"code": 0, "message": "", "details": {"why": null}}}),
        json!({"output": {"error": "in the model's own JSON"}}),
        json!({"hasException": true}),
        json!({"id": "1", "lastException": {"message": "No."}}),
        json!({"object": "batch", "status": "failed"}),
        json!({"object": "response", "status": "cancelled"}),
        json!({"choices": [{"finish_reason": "stop", "stop_reason": "ERROR", "error": null}]}),
    ] {
        assert_eq!(ok(Method::POST, &body), None, "{body}");
    }
}

#[test]
fn reading_a_job_that_failed_succeeds() {
    let error = json!({"code": "server_error"});
    for job in [
        json!({"object": "response", "status": "failed", "error": error}),
        json!({"object": "fine_tuning.job", "error": error}),
        json!({"name": "operations/1", "done": true, "error": error}),
        json!({"name": "files/1", "state": "FAILED", "error": error}),
        json!({"id": "1", "status": "error", "error": error}),
    ] {
        assert_eq!(ok(Method::GET, &job), None, "{job}");
        assert_eq!(ok(Method::POST, &job), Some(SERVER_ERROR), "{job}");
        assert_eq!(
            judged(Method::GET, 500, &[], job.to_string().as_bytes()),
            Some(SERVER_ERROR)
        );
    }
    for failure in [
        json!({"error": error}),
        json!({"id": "request", "error": error}),
        json!({"done": true, "error": error}),
        json!({"status": "error", "error": error}),
        json!({"id": "request", "object": "error", "error": error}),
    ] {
        assert_eq!(ok(Method::GET, &failure), Some(SERVER_ERROR), "{failure}");
    }
}

#[test]
fn json_that_stops_at_any_byte_is_cut() {
    let body = r#" {"choices":[{"text":"é\u00e9\n😀"}],"data":[-0.5e-3,1E+2,true,false,null],"delta":-1.5}"#;
    for end in 0..body.len() {
        for method in [Method::POST, Method::GET] {
            assert_eq!(
                judged(method, 200, &[JSON], &body.as_bytes()[..end]),
                CUT,
                "at {end}"
            );
        }
    }
    assert_eq!(ok(Method::POST, body), None);
    assert_eq!(judged(Method::POST, 200, &[], b"[{"), CUT);
}

#[test]
fn what_was_never_meant_as_whole_json_is_not_cut() {
    let text = ("content-type", "text/plain");
    for (method, status, headers, body) in [
        (Method::POST, 200, &[text][..], &b"{"[..]),
        (Method::GET, 206, &[JSON], b"{"),
        (Method::POST, 204, &[JSON], b""),
        (Method::HEAD, 200, &[JSON], b""),
        (Method::DELETE, 200, &[JSON], b""),
        (Method::POST, 200, &[JSON, ("content-length", "0")], b""),
        (Method::POST, 200, &[], b" "),
        (Method::POST, 200, &[], b"\"Hello"),
        (Method::POST, 200, &[JSON], b"{}\n{"),
        (Method::POST, 200, &[JSON], b"[music]"),
        (Method::POST, 200, &[JSON], b"{\"\xff\xff"),
    ] {
        assert_eq!(
            judged(method, status, headers, body),
            None,
            "{status} {body:?}"
        );
    }
}

#[test]
fn classify_knows_a_cut_from_a_body_that_was_not_all_read() {
    let start = |length: usize| format!("[{}", " ".repeat(length - 1));
    assert_eq!(Some(verdict(200, &[JSON], start(MAX_BODY_BYTES - 1))), CUT);
    assert_eq!(verdict(200, &[JSON], start(MAX_BODY_BYTES)), PERMANENT);
    assert_eq!(verdict(200, &[JSON], ""), PERMANENT);
}

#[test]
fn only_the_start_of_an_errors_body_is_read() {
    let body = " ".repeat(MAX_BODY_BYTES) + r#"{"error": {"code": "insufficient_quota"}}"#;
    assert_eq!(
        judged(Method::POST, 429, &[], body.as_bytes()),
        Some(RATE_LIMITED)
    );
}

#[test]
fn json_that_is_followed_by_other_bytes_leaves_the_status_to_decide() {
    for rest in [&b"\xfa"[..], b"\xc3", b"x"] {
        let body = [br#"{"error": {"code": "insufficient_quota"}}"#, rest].concat();
        assert_eq!(judged(Method::POST, 429, &[], &body), Some(RATE_LIMITED));
    }
}

#[test]
fn up_to_16_mib_of_an_answer_are_buffered() {
    use backoff_http::Dialect;
    let (head, ()) = backoff_llm::http::Response::new(()).into_parts();
    assert_eq!(
        backoff_llm::ModelCalls.bytes_to_buffer(&head),
        Some(16 << 20)
    );
}
