use backoff_llm::EventKind::{self, Content, End, Failure, Preamble};
use backoff_llm::classify_event;
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, ms};

fn unnamed(data: Value) -> EventKind {
    classify_event("", &data.to_string())
}

fn chat(delta: Value, finish_reason: Value) -> EventKind {
    unnamed(json!({"choices": [{"delta": delta, "finish_reason": finish_reason}]}))
}

/// The kind of an event that has only a type, which may be in its data or its name.
fn typed(kind: &str) -> EventKind {
    let by_data = unnamed(json!({"type": kind}));
    assert_eq!(classify_event(kind, "{}"), by_data, "{kind}");
    by_data
}

#[test]
fn a_chat_delta_is_content_once_it_holds_more_than_a_role() {
    let opening = json!({"role": "assistant", "content": "", "refusal": null});
    assert_eq!(chat(opening, Value::Null), Preamble);
    for delta in [
        json!({"role": "assistant", "content": " "}),
        json!({"content": null, "reasoning": "Hm"}),
        json!({"tool_calls": [{"index": 0}]}),
    ] {
        assert_eq!(chat(delta, Value::Null), Content);
    }
    assert_eq!(unnamed(json!({"choices": [{"text": "Hi"}]})), Content);
}

#[test]
fn an_event_that_holds_any_of_the_answer_is_never_preamble() {
    let events = |text: &str, parts: Value| {
        [
            json!({"choices": [{"delta": {"content": ""}, "text": text}]}),
            json!({"choices": [{"delta": {}, "message": {"role": "assistant", "content": text}}]}),
            json!({"choices": [], "delta": text}),
            json!({"choices": [], "candidates": parts}),
            json!({"type": "ping", "choices": [{"delta": {"content": text}}]}),
            json!({"type": "message_start", "message": {"id": "1", "content": parts}}),
            json!({"type": "response.created", "response": {"id": "1", "output": parts}}),
        ]
    };
    for event in events("Hi", json!([{"text": "Hi"}])) {
        assert_eq!(unnamed(event.clone()), Content, "{event}");
    }
    for event in events("", json!([])) {
        assert_eq!(unnamed(event.clone()), Preamble, "{event}");
    }
}

#[test]
fn only_a_finish_reason_ends_a_chat() {
    assert_eq!(chat(json!({}), json!("stop")), End);
    assert_eq!(chat(json!({"content": "."}), json!("length")), End);
    assert_eq!(chat(json!({"content": "."}), json!("")), Content);
    assert_eq!(classify_event("message", "[DONE]"), Preamble);
    let usage = json!({"choices": [], "usage": {"total_tokens": 9}});
    assert_eq!(unnamed(usage), Preamble);
}

#[test]
fn a_chat_fails_by_an_error_or_its_finish_reason() {
    let overloaded = json!({"error": {"code": "server_is_overloaded"}});
    assert_eq!(unnamed(overloaded), Failure(SERVER_ERROR));
    assert_eq!(chat(json!({}), json!("error")), Failure(SERVER_ERROR));
    let both = json!({"error": {"code": 402}, "choices": [{"finish_reason": "error"}]});
    assert_eq!(unnamed(both), Failure(PERMANENT));
}

#[test]
fn responses_events_go_by_type() {
    for kind in ["created", "queued", "in_progress"] {
        assert_eq!(typed(&format!("response.{kind}")), Preamble);
    }
    for kind in ["output_text.delta", "output_text.done"] {
        assert_eq!(typed(&format!("response.{kind}")), Content);
    }
    for kind in ["completed", "incomplete", "done"] {
        assert_eq!(typed(&format!("response.{kind}")), End);
    }
    let completed = json!({"type": "response.completed", "response": {"error": null}});
    assert_eq!(unnamed(completed), End);
}

#[test]
fn a_responses_error_may_be_in_three_places() {
    let (code, message) = ("rate_limit_exceeded", "Try again in 2s.");
    let error = json!({"code": code, "message": message});
    for data in [
        json!({"type": "response.failed", "response": {"error": error}}),
        json!({"type": "error", "error": error}),
        json!({"type": "error", "code": code, "message": message}),
    ] {
        assert_eq!(unnamed(data), Failure(RATE_LIMITED.after(ms(2000))));
    }
}

#[test]
fn anthropic_events_go_by_type() {
    assert_eq!(typed("message_start"), Preamble);
    assert_eq!(typed("ping"), Preamble);
    assert_eq!(typed("content_block_delta"), Content);
    assert_eq!(typed("message_delta"), Content);
    assert_eq!(typed("message_stop"), End);
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error"}});
    assert_eq!(unnamed(overloaded), Failure(SERVER_ERROR));
}

#[test]
fn gemini_ends_by_a_finish_or_block_reason() {
    let finish = |reason: Value| unnamed(json!({"candidates": [{"finishReason": reason}]}));
    assert_eq!(finish(Value::Null), Content);
    assert_eq!(finish(json!("FINISH_REASON_UNSPECIFIED")), Content);
    assert_eq!(finish(json!("STOP")), End);
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    assert_eq!(unnamed(json!({"response": blocked})), End);
    assert_eq!(unnamed(blocked), End);
    let unavailable = json!({"error": {"code": 503, "status": "UNAVAILABLE"}});
    assert_eq!(unnamed(unavailable), Failure(SERVER_ERROR));
}

#[test]
fn a_failure_that_does_not_say_why_is_the_servers() {
    assert_eq!(typed("error"), Failure(SERVER_ERROR));
    assert_eq!(typed("response.failed"), Failure(SERVER_ERROR));
    assert_eq!(classify_event("error", "oops"), Failure(SERVER_ERROR));
}

#[test]
fn an_unknown_event_is_content_so_that_it_is_never_repeated() {
    assert_eq!(typed("brand_new"), Content);
    assert_eq!(classify_event("", "plain text"), Content);
}
