//! The part that one event plays in a streamed answer.

use backoff_http::http::{HeaderMap, StatusCode};
use backoff_http::{Secrets, Verdict};

use crate::choices::{Indexes, only};
use crate::event_names::{self, Named};
use crate::failure::Failure;
use crate::finish::Finish;
use crate::json::Json;
use crate::meaning;
use crate::outline::Outline;
use crate::report::Report;

/// Why a session is idle, if errors have ended its turn.
const GAVE_UP: &str = "retries_exhausted";

/// The part that one event plays in a streamed answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// None of the answer, so a retry after it repeats nothing: an opening event, a ping, an empty
    /// part, a usage report or `[DONE]`.
    Preamble,
    /// Some of the answer. An event that is not recognised counts as this.
    Content,
    /// The answer is whole. This event may hold the last of it, and others may follow.
    End,
    /// The provider reports an error.
    Failure(Verdict),
}

/// Classifies one event of a model's stream, by its `event` and `data` fields. `name` may be empty,
/// as it is for a line of NDJSON, or be the name of a Bedrock frame.
///
/// A stream that closes without an [`EventKind::End`] was cut, even if it sent `[DONE]`. If you ask
/// for several choices, each has its own `End`; a [`StreamJudge`](crate::StreamJudge) waits for the
/// last. All of `data` is scanned, so limit its size where you split the stream into events.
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
    match read(name, data, &Secrets::default()) {
        Ok(reading) => match reading.role {
            Role::Opening | Role::Empty => EventKind::Preamble,
            Role::Content => EventKind::Content,
            Role::ChoiceEnd | Role::LikelyEnd | Role::End => EventKind::End,
        },
        Err(failure) => EventKind::Failure(failure.verdict()),
    }
}

/// An event that is not a failure, in the detail that following a stream takes.
pub(crate) struct Reading<'a> {
    pub(crate) role: Role,
    pub(crate) seen: Indexes,
    pub(crate) finished: Indexes,
    /// Choices that must finish again, even if they have before.
    pub(crate) resumed: Indexes,
    /// A finish reason that is a failure, unless some of the answer came before.
    pub(crate) empty_ending: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Opening,
    /// It belongs to the answer, but has nothing in it.
    Empty,
    Content,
    /// The end of a choice, which may not be the only one.
    ChoiceEnd,
    /// The end, unless more of the answer follows.
    LikelyEnd,
    End,
}

pub(crate) fn read<'a>(
    name: &'a str,
    data: &'a str,
    secrets: &Secrets,
) -> Result<Reading<'a>, Failure> {
    let mut outline = Outline::default();
    let Some(json) = outline.parse(data) else {
        return read_text(name, data, secrets);
    };
    let kind = outline.kind.unwrap_or(name);
    let named = event_names::meaning(if name == "error" { name } else { kind });
    if let Some(failure) = failure(named, kind, json, &outline, secrets) {
        return Err(failure);
    }
    let (own, wrapped) = (&outline.choices, &outline.subject().choices);
    let (seen, finished) = match outline.is_last {
        Some(is_last) if outline.is_numbered => {
            let this = only(outline.index, 0);
            (this, if is_last { this } else { 0 })
        }
        _ => (own.seen | wrapped.seen, own.finished | wrapped.finished),
    };
    let role = end(named, &outline).unwrap_or_else(|| before_end(named, json, &outline));
    // Gemini may say `STOP` before it runs code, and then go on.
    let goes_on = !own.is_chat && own.answer.is_filled;
    let resumed = if goes_on { seen } else { 0 };
    Ok(Reading {
        role,
        seen,
        finished,
        resumed,
        empty_ending: outline.empty_ending(),
    })
}

/// Data that is not JSON leaves the name to decide.
fn read_text(name: &str, data: &str, secrets: &Secrets) -> Result<Reading<'static>, Failure> {
    let role = match event_names::meaning(name) {
        Named::Failure => {
            let headers = HeaderMap::new();
            let mut fault =
                Report::labelled(label(name)).fault(StatusCode::OK, &headers, Json::default());
            fault.set_message(data);
            return Err(meaning::judge(&fault, secrets));
        }
        Named::End => Role::End,
        Named::Opening => Role::Opening,
        _ if matches!(data.trim(), "" | "[DONE]") => Role::Opening,
        _ => Role::Content,
    };
    Ok(Reading {
        role,
        seen: 0,
        finished: 0,
        resumed: 0,
        empty_ending: None,
    })
}

fn failure<'a>(
    named: Named,
    kind: &'a str,
    json: Json<'a>,
    outline: &Outline<'a>,
    secrets: &Secrets,
) -> Option<Failure> {
    // An agent's session retries by itself, and opening its stream again does not run a turn again.
    let retry_status = outline.error.unwrap_or_default().get("retry_status");
    let retry_status = retry_status.get("type").name();
    if named == Named::Notice || retry_status == Some("retrying") {
        return None;
    }
    let status = match named {
        Named::Status => outline.status.name(),
        Named::End => outline.response.status.name(),
        _ => None,
    };
    let is_cancelled = named == Named::Cancellation || status == Some("cancelled");
    let has_failed = named == Named::Failure || status == Some("failed") || is_cancelled;
    let gave_up = named == Named::Idle && matches!(outline.finish(), Finish::Doubtful(GAVE_UP));
    let mut report = Report::find(json, outline).or_else(|| match named {
        Named::Stopping | Named::StoppingEnd => {
            let error = outline.delta.error.map(Report::of);
            error.or(Report::of_finish(outline.delta.finish))
        }
        Named::Idle => gave_up.then_some(Report::labelled(GAVE_UP)),
        _ => {
            // An Assistants run keeps its error in a field of its own.
            let error = has_failed.then(|| json.get("last_error"))?;
            Some(Report::of(if error.is_void() { json } else { error }))
        }
    })?;
    if report.label.is_empty() {
        report.label = label(kind);
    }
    let failure = report.judge(StatusCode::OK, &HeaderMap::new(), json, secrets);
    Some(match is_cancelled || gave_up || retry_status.is_some() {
        true => failure.with_verdict(Verdict::PERMANENT),
        false => failure,
    })
}

/// Bedrock names a frame for its exception. No other event's name says what went wrong.
fn label(name: &str) -> &str {
    if name.ends_with("Exception") {
        name
    } else {
        ""
    }
}

fn end(named: Named, event: &Outline<'_>) -> Option<Role> {
    let says_end = event.is_last == Some(true) || event.finish().is_end();
    Some(match named {
        Named::End | Named::StoppingEnd => Role::End,
        _ if event.choices_finish().is_end() => Role::ChoiceEnd,
        Named::Nameless if says_end && event.is_numbered => Role::ChoiceEnd,
        Named::Nameless if says_end => Role::End,
        Named::LikelyEnd | Named::Idle => Role::LikelyEnd,
        Named::Unknown if says_end => Role::LikelyEnd,
        // Ollama's last word on a model that it has pulled, pushed or created.
        Named::Nameless
            if event.status.name() == Some("success")
                && !event.has_place
                && event.choices.seen == 0 =>
        {
            Role::LikelyEnd
        }
        _ => return None,
    })
}

/// An event is empty only if we know where its answer would be.
fn before_end(named: Named, json: Json<'_>, event: &Outline<'_>) -> Role {
    let is_all_known = json.is_object()
        && !event.has_unknown_field
        && event.status.is_missing()
        && !event.subject().has_fields;
    match named {
        // An answer that passed for preamble would be repeated.
        _ if event.holds_answer(named == Named::Opening) => Role::Content,
        Named::Opening => Role::Opening,
        _ if event.choices.has_unknown_shape => Role::Content,
        _ if event.choices.is_chat => Role::Opening,
        Named::Aside | Named::Status => Role::Empty,
        Named::Part if event.has_place => Role::Empty,
        Named::Nameless if is_all_known || event.choices.seen != 0 => Role::Empty,
        Named::Nameless if event.is_last.is_some() && event.has_place => Role::Empty,
        _ => Role::Content,
    }
}
