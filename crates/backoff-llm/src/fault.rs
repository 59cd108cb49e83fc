//! A provider's error: where it is in a reply, and the order in which its parts decide.

use std::time::UNIX_EPOCH;

use backoff_http::http::{HeaderMap, StatusCode};
use backoff_http::{Reason, Verdict};
use serde_json::Value;

use crate::{message, providers};

/// What a provider's rules look at. Indexing a `Value` gives `Null` for whatever is missing or
/// has another shape, so no rule needs to check.
pub(crate) struct Fault<'a> {
    /// The status that the error names, or else the reply's.
    pub(crate) status: StatusCode,
    pub(crate) headers: &'a HeaderMap,
    /// The whole body or event.
    pub(crate) reply: &'a Value,
    pub(crate) error: &'a Value,
}

impl<'a> Fault<'a> {
    pub(crate) fn new(
        status: StatusCode,
        headers: &'a HeaderMap,
        reply: &'a Value,
        error: &'a Value,
    ) -> Self {
        Self {
            status: named_status(&error["code"]).unwrap_or(status),
            headers,
            reply,
            error,
        }
    }

    /// The verdict, with the body's hint if it has one.
    pub(crate) fn verdict(&self) -> Verdict {
        let verdict = providers::verdict(self).unwrap_or_else(|| self.by_status());
        if verdict.reason() != Some(Reason::RateLimited) || verdict.retry_after().is_some() {
            return verdict;
        }
        verdict.after(message::named_wait(self.message()).unwrap_or_default())
    }

    /// The verdict when no field decides. It has no hint, since the body's outranks some headers.
    pub(crate) fn by_status(&self) -> Verdict {
        // The time matters only to the hint.
        let reason = backoff_http::classify(self.status, self.headers, UNIX_EPOCH).reason();
        let reason = match reason {
            // A lock that timed out; OpenAI's and Anthropic's own clients retry it.
            None if self.status == StatusCode::CONFLICT => Some(Reason::Other),
            // The request was accepted, and generating the answer failed.
            None if self.status.is_success() && has_failed_choice(self.reply) => {
                Some(Reason::ServerError)
            }
            reason => reason,
        };
        reason.map_or(Verdict::PERMANENT, Verdict::retry)
    }

    pub(crate) fn message(&self) -> &'a str {
        let message = self.error["message"].as_str().or(self.error.as_str());
        message.unwrap_or_default()
    }
}

/// The error in a body or an event, if it reports one.
pub(crate) fn find_error(reply: &Value) -> Option<&Value> {
    let in_choices = items(&reply["choices"])
        .iter()
        .map(|choice| &choice["error"]);
    let nested = [&reply["error"], &reply["response"]["error"]];
    let mut errors = nested.into_iter().chain(in_choices);
    errors
        .find(|error| !is_blank(error))
        .or_else(|| providers::bedrock::find_exception(reply))
        .or_else(|| (reply["type"] == "error" || has_failed_choice(reply)).then_some(reply))
}

/// Whether a field says nothing. Servers differ in how they write that.
pub(crate) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Bool(true) | Value::Number(_) => false,
    }
}

/// The items of an array, and none of anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn has_failed_choice(reply: &Value) -> bool {
    let failed = |choice: &Value| choice["finish_reason"] == "error";
    items(&reply["choices"]).iter().any(failed)
}

/// OpenRouter and Gemini repeat the status as a number, and Azure as a string. After a 200, it is
/// the only true one.
fn named_status(code: &Value) -> Option<StatusCode> {
    let status = match code {
        Value::String(digits) => digits.parse().ok()?,
        _ => StatusCode::from_u16(code.as_u64()?.try_into().ok()?).ok()?,
    };
    (status.is_client_error() || status.is_server_error()).then_some(status)
}
