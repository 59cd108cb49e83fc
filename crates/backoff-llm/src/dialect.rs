//! The rules of model calls, in the form that a client's [`Judge`](backoff_http::Judge) takes.

use std::time::{Duration, SystemTime};

use backoff_core::Settings;
use backoff_http::http::header::CONTENT_TYPE;
use backoff_http::http::response::Parts;
use backoff_http::http::{Extensions, StatusCode};
use backoff_http::{Dialect, Reply, ReplyKind, Verdict};
use serde::de::IgnoredAny;

use crate::endpoint::Endpoint;
use crate::page;
use crate::reply::diagnose_with;

/// The default limit on a model call's attempt, and on silence after that. OpenAI's and Anthropic's
/// SDKs wait as long.
pub const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(600);

/// `settings` over a model call's defaults, which give an attempt [`ATTEMPT_TIMEOUT`].
pub fn with_defaults(settings: &Settings) -> Settings {
    Settings::new(settings.policy())
        .attempt_timeout(ATTEMPT_TIMEOUT)
        .options_of(settings)
}

const ANSWER_BYTES: usize = 16 * 1024 * 1024;

const JSON: &[&str] = &["application/json"];

const EVENTS: &[&str] = &[
    "text/event-stream",
    "application/x-ndjson",
    "application/ndjson",
    "application/jsonl",
    "application/jsonlines",
    "application/x-jsonlines",
    "application/stream+json",
    // What a server says when its author named no type.
    "text/plain",
    "application/octet-stream",
];

/// Judges replies by [`diagnose`](crate::diagnose), and leaves the [`Failure`](crate::Failure) in their extensions.
///
/// Up to 16 MiB of a JSON answer are buffered. An answer of another type is judged by its head. A
/// web page is a failure, and so is a redirect that was not followed.
#[derive(Clone, Copy, Debug)]
pub struct ModelCalls;

/// As [`ModelCalls`], for a call that asked for events. Anything in their place is a failure.
#[derive(Clone, Copy, Debug)]
pub struct ModelStreams;

/// As [`ModelCalls`], for all the requests of a provider's client. `ModelCalls` takes a request to be
/// safe to repeat unless its path creates something, and this only if its path is one of inference.
#[derive(Clone, Copy, Debug)]
pub struct ModelApi;

impl Dialect for ModelApi {
    fn is_safe_to_repeat(&self, path: &str) -> bool {
        Endpoint::of(path) == Endpoint::Inference
    }

    fn stall_limit(&self) -> Option<Duration> {
        ModelCalls.stall_limit()
    }

    fn bytes_to_buffer(&self, head: &Parts) -> Option<usize> {
        ModelCalls.bytes_to_buffer(head)
    }

    fn classify(&self, reply: &Reply<'_>, notes: &mut Extensions) -> ReplyKind {
        ModelCalls.classify(reply, notes)
    }
}

impl Dialect for ModelCalls {
    fn is_safe_to_repeat(&self, path: &str) -> bool {
        Endpoint::of(path) != Endpoint::Stored
    }

    fn stall_limit(&self) -> Option<Duration> {
        Some(ATTEMPT_TIMEOUT)
    }

    fn bytes_to_buffer(&self, head: &Parts) -> Option<usize> {
        if head.status.as_u16() >= 300 && head.status != StatusCode::NOT_MODIFIED {
            return None;
        }
        if head.status.is_success() && page::is_labelled(&head.headers) {
            return Some(page::START_BYTES);
        }
        let is_answer = head.status.is_success() && may_be(head, JSON);
        Some(if is_answer { ANSWER_BYTES } else { 0 })
    }

    fn classify(&self, reply: &Reply<'_>, notes: &mut Extensions) -> ReplyKind {
        let is_read = self.bytes_to_buffer(reply.head()) != Some(0);
        let verdict = is_read.then(|| note_failure(reply, notes)).flatten();
        verdict.map_or(ReplyKind::Success, ReplyKind::Failure)
    }
}

impl Dialect for ModelStreams {
    fn is_safe_to_repeat(&self, path: &str) -> bool {
        ModelCalls.is_safe_to_repeat(path)
    }

    fn bytes_to_buffer(&self, head: &Parts) -> Option<usize> {
        (head.status.is_success() && may_be(head, EVENTS)).then_some(0)
    }

    fn classify(&self, reply: &Reply<'_>, notes: &mut Extensions) -> ReplyKind {
        if self.bytes_to_buffer(reply.head()).is_some() {
            return ReplyKind::Success;
        }
        ReplyKind::Failure(note_failure(reply, notes).unwrap_or(Verdict::PERMANENT))
    }
}

fn note_failure(reply: &Reply<'_>, notes: &mut Extensions) -> Option<Verdict> {
    let (status, body) = (reply.status(), reply.body());
    // JSON that stops where the reading did says nothing of the rest.
    let is_json = || serde_json::from_slice::<IgnoredAny>(body).is_ok();
    let is_page =
        status.is_success() && page::is_page(reply.method(), status, reply.headers(), body);
    if is_page && page::is_download(reply.method(), reply.path()) {
        return None;
    }
    if status.is_success() && !reply.is_whole() && !is_json() && !is_page {
        return None;
    }
    let failure = diagnose_with(
        reply.method(),
        status,
        reply.headers(),
        body,
        SystemTime::now(),
        reply.secrets(),
    )?;
    let verdict = failure.verdict();
    notes.insert(failure);
    Some(verdict)
}

/// A reply that names no type may be any.
fn may_be(head: &Parts, types: &[&str]) -> bool {
    let named = head.headers.get(CONTENT_TYPE);
    let essence = named.and_then(|value| value.to_str().ok()?.split(';').next());
    essence.is_none_or(|essence| {
        let is_named = |name: &&str| essence.trim().eq_ignore_ascii_case(name);
        types.iter().any(is_named)
    })
}
