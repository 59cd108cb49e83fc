//! Events that hold none of the answer, and so must not commit a stream.

use backoff_llm::EventKind::{Content, Preamble};
use backoff_llm::classify_event;
use serde_json::{Value, json};

fn holding(text: &str) -> Vec<(&'static str, Value)> {
    let summary = json!([{"type": "summary_text", "text": text}]);
    vec![
        (
            "content_block_start",
            json!({"index": 0, "content_block": {"type": "text", "text": text}}),
        ),
        (
            "content_block_start",
            json!({"content_block": {"type": "thinking", "thinking": text, "signature": ""}}),
        ),
        (
            "content_block_delta",
            json!({"delta": {"type": "text_delta", "text": text}}),
        ),
        (
            "response.output_item.added",
            json!({"item": {"id": "1", "type": "reasoning", "encrypted_content": "x", "summary": summary}}),
        ),
        (
            "response.output_item.done",
            json!({"item": {"type": "message", "role": "assistant", "status": "completed", "content": summary}}),
        ),
        (
            "response.content_part.added",
            json!({"part": {"type": "output_text", "annotations": [], "text": text}}),
        ),
        (
            "response.output_text.delta",
            json!({"delta": text, "obfuscation": "x"}),
        ),
        (
            "response.output_text.delta",
            json!({"delta": text, "padding": "x".repeat(5000)}),
        ),
        (
            "content_block_delta",
            json!({"delta": {"text": text}, "padding": "x".repeat(5000)}),
        ),
        (
            "step.start",
            json!({"step": {"type": "model_output", "content": summary}}),
        ),
        (
            "content-start",
            json!({"delta": {"message": {"content": {"type": "text", "text": text}}}}),
        ),
        (
            "contentBlockDelta",
            json!({"contentBlockIndex": 0, "delta": {"text": text}}),
        ),
        (
            "thread.message.created",
            json!({"id": "1", "content": summary}),
        ),
        ("thread.message.delta", json!({"delta": summary})),
        (
            "",
            json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}),
        ),
        ("", json!({"choices": [{"text": text}]})),
        ("", json!({"choices": [{"delta": text}]})),
        ("", json!({"content": text, "stop": false, "id_slot": 0})),
        (
            "",
            json!({"message": {"role": "assistant", "content": "", "thinking": text}, "done": false}),
        ),
        ("", json!({"response": text, "done": false, "extra": 1})),
        ("", json!({"output": text})),
        ("", json!({"output": [text]})),
        (
            "",
            json!({"candidates": [{"content": {"parts": vec![json!({"text": text}); 500]}}]}),
        ),
    ]
}

#[test]
fn a_part_is_preamble_until_it_holds_something() {
    for (text, expected) in [("", Preamble), (" ", Content)] {
        for (name, data) in holding(text) {
            assert_eq!(
                classify_event(name, &data.to_string()),
                expected,
                "{name} {data}"
            );
        }
    }
}

#[test]
fn openings_keep_alives_and_reports_are_preamble() {
    let names = "keepalive keep_alive keep-alive heartbeat response.keepalive codex.rate_limits \
        message-start messageStart stream-start interaction.created interaction.status_update \
        conversation.response.started thread.created thread.run.step.in_progress content_block_stop metadata";
    for name in names.split(' ') {
        assert_eq!(
            classify_event(name, r#"{"sequence_number": 1}"#),
            Preamble,
            "{name}"
        );
    }
    assert_eq!(classify_event("ping", "12:00:00"), Preamble);
    for data in [
        json!({}),
        json!({"choices": [], "prompt_filter_results": [{"prompt_index": 0}]}),
        json!({"usageMetadata": {"promptTokenCount": 3}, "modelVersion": "1"}),
        json!({"choices": [{"index": 0, "content_filter_results": {"hate": {"severity": "safe"}}}]}),
        json!({"type": "message_start", "message": {"model": "m", "content": [], "usage": {"input_tokens": 3}}}),
        json!({"type": "response.created", "response": {"instructions": "Be brief.", "text": {"verbosity": "low"}, "output": []}}),
    ] {
        assert_eq!(classify_event("", &data.to_string()), Preamble, "{data}");
    }
}

#[test]
fn a_tool_call_or_anything_unknown_is_content() {
    let nested = |depth: usize| (0..depth).fold(json!(""), |inner, _| json!({"a": inner}));
    let padded = |spaces: usize| {
        format!(
            r#"{{"type": "a.added", "item": {{"a": [{}]}}}}"#,
            " ".repeat(spaces)
        )
    };
    for data in [
        json!({"type": "content_block_start", "content_block": {"type": "tool_use", "name": "f", "input": {}}}),
        json!({"type": "response.output_item.added", "item": {"id": "1", "type": "web_search_call"}}),
        json!({"type": "response.web_search_call.in_progress"}),
        json!({"type": "brand_new", "text": ""}),
        json!({"text": "", "audio": "AAAA"}),
        json!({"done": false, "audio": "AAAA"}),
        json!({"output": {"audio": "AAAA"}}),
        json!({"choices": [{"audio": "AAAA"}]}),
        json!({"type": "a.delta", "delta": 0}),
        json!({"type": "a.delta", "delta": [-1]}),
        json!({"type": "a.delta", "delta": [0.5]}),
        json!({"type": "a.added", "item": nested(6)}),
        json!([]),
    ] {
        assert_eq!(classify_event("", &data.to_string()), Content, "{data}");
    }
    assert_eq!(
        classify_event("a.added", &json!({"item": nested(5)}).to_string()),
        Preamble
    );
    assert_eq!(classify_event("", &padded(4094)), Preamble);
    assert_eq!(classify_event("", &padded(4095)), Content);
}
