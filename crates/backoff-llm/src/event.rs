//! The part that one server-sent event plays in a streamed answer.

use backoff_http::Verdict;
use backoff_http::http::{HeaderMap, StatusCode};
use serde_json::Value;

use crate::fault::{Fault, find_error, is_blank, items};

/// The part that one event plays in a streamed answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// None of the answer, so a retry after it repeats nothing: an opening event, a ping, a usage
    /// report or `[DONE]`.
    Preamble,
    /// Some of the answer. An event that is not recognised counts as this.
    Content,
    /// The answer is whole. This event may hold the last of it, and others may follow.
    End,
    /// The provider reports an error.
    Failure(Verdict),
}

/// Classifies one server-sent event of an OpenAI chat, OpenAI Responses, OpenRouter, Anthropic or
/// Gemini stream, by its `event` and `data` fields. `name` may be empty.
///
/// A stream that closes without an [`EventKind::End`] was cut, even if it sent `[DONE]`. If you ask
/// for several choices, each has its own `End`. All of `data` is parsed, so limit its size where
/// you split the stream into events.
///
/// ```
/// use backoff_llm::{EventKind, Reason, Verdict, classify_event};
///
/// let data = r#"{"type": "error", "error": {"type": "overloaded_error"}}"#;
/// let overloaded = Verdict::retry(Reason::ServerError);
/// assert_eq!(classify_event("error", data), EventKind::Failure(overloaded));
/// ```
#[must_use]
pub fn classify_event(name: &str, data: &str) -> EventKind {
    let json: Value = serde_json::from_str(data).unwrap_or_default();
    let kind = json["type"].as_str().unwrap_or(name);
    let failed = name == "error" || kind == "response.failed";
    if let Some(error) = find_error(&json).or(failed.then_some(&json)) {
        let headers = HeaderMap::new();
        return EventKind::Failure(Fault::new(StatusCode::OK, &headers, &json, error).verdict());
    }
    match kind {
        "message_stop" | "response.completed" | "response.incomplete" | "response.done" => {
            EventKind::End
        }
        _ if ends_chat(&json) || ends_gemini(&json) => EventKind::End,
        _ if holds_answer(&json) => EventKind::Content,
        "message_start"
        | "ping"
        | "response.created"
        | "response.queued"
        | "response.in_progress" => EventKind::Preamble,
        _ if matches!(data.trim(), "" | "[DONE]") => EventKind::Preamble,
        _ if is_chat_chunk(&json) => EventKind::Preamble,
        _ => EventKind::Content,
    }
}

fn ends_chat(chunk: &Value) -> bool {
    let finished = |choice: &Value| !is_blank(&choice["finish_reason"]);
    items(&chunk["choices"]).iter().any(finished)
}

fn ends_gemini(chunk: &Value) -> bool {
    let candidates = items(&chunk["candidates"]).iter();
    let finishes = candidates.map(|candidate| &candidate["finishReason"]);
    finishes
        .chain([&chunk["promptFeedback"]["blockReason"]])
        .filter_map(Value::as_str)
        .any(|reason| !reason.is_empty() && !reason.ends_with("_UNSPECIFIED"))
}

/// Whether any format's place for the answer is filled. A compatible server may mix formats, and
/// an answer that passed for preamble would be repeated.
fn holds_answer(event: &Value) -> bool {
    let in_choices = items(&event["choices"])
        .iter()
        .flat_map(|choice| [&choice["delta"], &choice["message"], &choice["text"]]);
    let elsewhere = [
        &event["delta"],
        &event["candidates"],
        &event["message"]["content"],
        &event["response"]["output"],
    ];
    in_choices.chain(elsewhere).any(holds_more_than_a_role)
}

fn holds_more_than_a_role(place: &Value) -> bool {
    let is_filled = |(key, value): (&String, &Value)| key != "role" && !is_blank(value);
    match place {
        Value::Object(fields) => fields.iter().any(is_filled),
        _ => !is_blank(place),
    }
}

/// A chunk with no choices, or with a delta in each.
fn is_chat_chunk(chunk: &Value) -> bool {
    let choices = chunk["choices"].as_array();
    choices.is_some_and(|choices| choices.iter().all(|choice| choice["delta"].is_object()))
}
