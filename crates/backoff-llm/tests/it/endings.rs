//! How each API ends an answer, and how it says that the answer failed.

use backoff_llm::EventKind::{self, Content, End, Failure};
use backoff_llm::{StreamJudge, classify_event};
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR};

fn kind(name: &str, data: &Value) -> EventKind {
    classify_event(name, &data.to_string())
}

/// A last event in each format that has a finish reason.
fn finishing(reason: &str) -> [(&'static str, Value); 15] {
    [
        (
            "",
            json!({"choices": [{"delta": {}, "finish_reason": reason}]}),
        ),
        (
            "",
            json!({"choices": [{"finish_reason": {"type": reason}}]}),
        ),
        (
            "",
            json!({"choices": [{"finish_reason": "stop", "native_finish_reason": reason}]}),
        ),
        (
            "",
            json!({"choices": [{"finish_reason": reason}, {"finish_reason": "stop"}]}),
        ),
        ("", json!({"candidates": [{"finishReason": reason}]})),
        (
            "",
            json!({"response": {"candidates": [{"finishReason": reason}]}}),
        ),
        ("", json!({"done": true, "done_reason": reason})),
        (
            "",
            json!({"token": {"text": "."}, "details": {"finish_reason": reason}}),
        ),
        (
            "",
            json!({"type": "completion", "completion": "", "stop_reason": reason}),
        ),
        (
            "",
            json!({"type": "message-end", "delta": {"finish_reason": reason}}),
        ),
        (
            "",
            json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}}),
        ),
        ("", json!({"incomplete_details": {"reason": reason}})),
        ("", json!({"messageStop": {"stopReason": reason}})),
        ("messageStop", json!({"stopReason": reason})),
        (
            "result",
            json!({"output": {"text": ".", "finish_reason": reason}}),
        ),
    ]
}

#[test]
fn a_finish_reason_ends_an_answer_unless_it_is_worded_as_a_failure() {
    let proper = "stop length tool_calls function_call content_filter eos eos_token end_turn \
        stop_sequence model_length repetition sensitive guardrail_intervened COMPLETE MAX_TOKENS \
        model_context_window_exceeded SAFETY OTHER UNEXPECTED_TOOL_CALL ERROR_TOXIC ERROR_LIMIT brand_new";
    let failing = "error abort ABORTED insufficient_system_resource network_error upstream_failure \
        error_finish cancelled TIMEOUT timed_out engine_overloaded MALFORMED_FUNCTION_CALL";
    for (reasons, expected) in [
        (proper, End),
        (failing, Failure(SERVER_ERROR)),
        ("rate_limited", Failure(RATE_LIMITED)),
    ] {
        for (name, data) in reasons.split(' ').flat_map(finishing) {
            assert_eq!(kind(name, &data), expected, "{data}");
        }
    }
}

#[test]
fn some_finish_reasons_say_that_there_is_more() {
    for data in [
        json!({"choices": [{"text": "Hi", "finish_reason": "null"}]}),
        json!({"choices": [{"text": "Hi", "native_finish_reason": "stop"}]}),
        json!({"output": {"text": "Hi", "finish_reason": "null"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {}}),
    ] {
        assert_eq!(kind("", &data), Content, "{data}");
    }
}

#[test]
fn an_end_event_goes_by_its_name_or_its_type() {
    let ends = "image_generation.completed image_edit.completed transcript.text.done speech.audio.done \
        thread.run.completed thread.run.incomplete thread.run.requires_action interaction.completed \
        interaction.complete session.status_idle message-end stream-end conversation.response.done \
        transcription.done video_generation.completed done";
    let parts = "image_generation.partial_image transcript.text.segment speech.audio.delta \
        thread.message.completed thread.run.step.completed thread.run.step.failed response.audio.done \
        response.mcp_call.failed response.web_search_call.completed step.completed tool_call.done \
        tool.error tool.cancelled completed";
    for (names, expected) in [(ends, End), (parts, Content)] {
        for name in names.split(' ') {
            assert_eq!(kind(name, &json!({})), expected, "{name}");
            assert_eq!(kind("", &json!({"type": name})), expected, "{name}");
            assert_eq!(kind("", &json!({"event_type": name})), expected, "{name}");
        }
    }
    assert_eq!(classify_event("message_stop", "not JSON"), End);
}

#[test]
fn a_flag_may_mark_the_last_event() {
    for flag in ["stop", "done", "is_finished", "is_end"] {
        assert_eq!(
            kind("message", &json!({"content": "Hi", flag: false})),
            Content
        );
        assert_eq!(
            kind("message", &json!({"content": "Hi", flag: "."})),
            Content
        );
        assert_eq!(kind("message", &json!({"content": "", flag: true})), End);
    }
    let token = |text: Value| json!({"index": 3, "token": {"text": "."}, "generated_text": text});
    assert_eq!(kind("", &token(Value::Null)), Content);
    assert_eq!(kind("", &token(json!(""))), End);
    assert_eq!(kind("", &json!({"status": "pulling manifest"})), Content);
    assert_eq!(kind("", &json!({"status": "success"})), End);
}

#[test]
fn an_event_may_report_a_failure_in_its_own_way() {
    let update =
        |status: &str| json!({"event_type": "interaction.status_update", "status": status});
    for (name, data, expected) in [
        (
            "",
            json!({"type": "response.failed", "response": {"error": null}}),
            SERVER_ERROR,
        ),
        (
            "",
            json!({"type": "response.done", "response": {"status": "failed"}}),
            SERVER_ERROR,
        ),
        (
            "",
            json!({"type": "message_delta", "delta": {"stop_reason": "error"}}),
            SERVER_ERROR,
        ),
        (
            "",
            json!({"type": "message-end", "delta": {"error": "Busy."}}),
            SERVER_ERROR,
        ),
        (
            "",
            json!({"type": "conversation.response.error", "code": 429}),
            RATE_LIMITED,
        ),
        (
            "",
            json!({"choices": [{"finish_reason": "stop"}], "x_groq": {"error": "Stopped."}}),
            SERVER_ERROR,
        ),
        ("", json!([{"error": {"code": 503}}]), SERVER_ERROR),
        ("", update("failed"), SERVER_ERROR),
        ("error", json!({"type": "odd"}), SERVER_ERROR),
        ("thread.run.expired", json!({}), SERVER_ERROR),
        (
            "thread.run.failed",
            json!({"last_error": {"code": "invalid_prompt"}}),
            PERMANENT,
        ),
        ("", update("cancelled"), PERMANENT),
        ("response.cancelled", json!({}), PERMANENT),
        ("thread.run.cancelled", json!({}), PERMANENT),
    ] {
        assert_eq!(kind(name, &data), Failure(expected), "{name} {data}");
    }
    let tool = json!({"type": "step.delta", "delta": {"error": "The page is gone."}});
    assert_eq!(kind("", &tool), Content);
}

#[test]
fn only_a_choice_that_is_open_keeps_an_answer_from_ending() {
    let stop = json!({"choices": [{"finish_reason": "stop"}]});
    let mirrored = json!({"choices": stop["choices"], "output": stop});
    for (events, expected) in [
        (vec![json!({"content": "Hi", "stop": false})], Content),
        (vec![json!({"content": "Hi", "done": false})], End),
        (vec![stop.clone(), stop], End),
        (vec![mirrored], End),
    ] {
        let mut judge = StreamJudge::new();
        for event in &events {
            judge.event("", &event.to_string()).unwrap();
        }
        assert_eq!(judge.event("done", "{}"), Ok(expected), "{events:?}");
    }
}
