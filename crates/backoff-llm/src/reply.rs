//! Verdicts for whole replies.

use std::time::SystemTime;

use backoff_http::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use backoff_http::http::{HeaderMap, Method, StatusCode};
use backoff_http::{Reason, Secrets, Verdict};
use serde::de::IgnoredAny;

use crate::failure::{Cause, Failure};
use crate::json::Json;
use crate::outline::Outline;
use crate::page::is_page;
use crate::report::Report;

/// The longest body that [`classify`] reads: 64 KiB. There is no need to fetch more for it.
pub const MAX_BODY_BYTES: usize = 64 * 1024;

/// What a model provider's reply means, with its hint.
///
/// The body's structured fields decide first, and the status next, as in
/// [`backoff_http::classify`] but with 409, 498 and 499 retried too. `x-should-retry` overrides
/// both. A body that is not JSON within its first [`MAX_BODY_BYTES`] leaves the status to decide,
/// except that a 200 whose JSON stops short of that limit was cut.
///
/// An error inside a 200 is classified like any other. A success is [`Verdict::PERMANENT`]: there
/// is nothing to retry. [`diagnose`] tells the two apart.
///
#[doc = include_str!("providers/names.md")]
pub fn classify(status: StatusCode, headers: &HeaderMap, body: &[u8], now: SystemTime) -> Verdict {
    // A caller may have left a success's body unread, or have stopped at the limit.
    let is_all = (1..MAX_BODY_BYTES).contains(&body.len());
    let failure = judge(
        &Method::POST,
        status,
        headers,
        start(body),
        is_all,
        now,
        &Secrets::default(),
    );
    failure.map_or(Verdict::PERMANENT, |failure| failure.verdict())
}

/// What went wrong with a model provider's reply, or `None` if it is a success.
///
/// The verdict is [`classify`]'s. Of an error status's body only the first [`MAX_BODY_BYTES`] are
/// read. Give all of a success's body, whatever its size: its finish reason is at the end, and JSON
/// that stops short is taken for a cut.
///
/// A `GET` that returns a stored job has succeeded, even if the job has failed. A web page is a
/// failure, unless it is sent as a file.
///
/// ```
/// use backoff_llm::http::{HeaderMap, Method, StatusCode};
/// use backoff_llm::{Cause, diagnose};
/// use std::time::SystemTime;
///
/// let body = br#"{"error": {"code": "insufficient_quota", "message": "Add credit."}}"#;
/// let (status, now) = (StatusCode::TOO_MANY_REQUESTS, SystemTime::now());
/// let failure = diagnose(&Method::POST, status, &HeaderMap::new(), body, now).unwrap();
/// assert_eq!(failure.cause(), Cause::SpentQuota);
/// assert_eq!(failure.to_string(), "spent quota (insufficient_quota): Add credit.");
/// ```
#[must_use]
pub fn diagnose(
    method: &Method,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    now: SystemTime,
) -> Option<Failure> {
    diagnose_with(method, status, headers, body, now, &Secrets::default())
}

/// As [`diagnose`], which hides only what [looks like a key](crate::hide_keys). This hides the
/// request's `secrets` too.
#[must_use]
pub fn diagnose_with(
    method: &Method,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    now: SystemTime,
    secrets: &Secrets,
) -> Option<Failure> {
    let body = if status.is_success() {
        body
    } else {
        start(body)
    };
    judge(method, status, headers, body, true, now, secrets)
}

fn start(body: &[u8]) -> &[u8] {
    body.get(..MAX_BODY_BYTES).unwrap_or(body)
}

fn judge(
    method: &Method,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    is_all: bool,
    now: SystemTime,
    secrets: &Secrets,
) -> Option<Failure> {
    let text = std::str::from_utf8(body).ok();
    let mut outline = Outline::default();
    let failure = match text.and_then(|text| outline.parse(text)) {
        Some(_) if status.is_success() && method == Method::GET && is_record(&outline) => None,
        Some(reply) => in_body(status, headers, reply, &outline, secrets),
        None if !status.is_success() => {
            Some(Report::default().judge(status, headers, Json::default(), secrets))
        }
        None if is_page(method, status, headers, body) => {
            let message = "the reply is a web page";
            Some(Failure::new(
                Verdict::PERMANENT,
                Cause::Unknown,
                "",
                message,
                secrets,
            ))
        }
        None => {
            let is_cut = is_all
                && start_as_text(body).is_some_and(|text| {
                    is_meant_as_json(method, status, headers, text) && stops_short(text)
                });
            is_cut.then(|| Failure::unreported(Verdict::retry(Reason::StreamIncomplete)))
        }
    }?;
    let verdict = backoff_http::apply_headers(failure.verdict(), headers, now);
    Some(failure.with_verdict(verdict))
}

pub(crate) fn in_body<'a>(
    status: StatusCode,
    headers: &HeaderMap,
    reply: Json<'a>,
    outline: &Outline<'a>,
    secrets: &Secrets,
) -> Option<Failure> {
    let has_failed = outline.status.name() == Some("failed")
        && matches!(outline.object.name(), Some("response" | "interaction"));
    // Bedrock and some compatible servers put the error's fields at the top level.
    let report = Report::find(reply, outline)
        .or_else(|| (has_failed || !status.is_success()).then_some(Report::of(reply)))
        .or_else(|| outline.empty_ending().map(Report::labelled))?;
    Some(report.judge(status, headers, reply, secrets))
}

/// Whether it describes something stored, whose error is then part of what was asked for.
fn is_record(outline: &Outline<'_>) -> bool {
    let object = outline.object.name();
    let state = outline.status.name();
    let is_error = [object, state, outline.kind].contains(&Some("error"));
    match is_error {
        true => state == Some("error") && outline.is_named,
        false => object.or(state).is_some() || (outline.is_named && outline.is_last.is_some()),
    }
}

/// A cut may fall inside a character.
fn start_as_text(body: &[u8]) -> Option<&str> {
    let end = match std::str::from_utf8(body) {
        Err(error) if error.error_len().is_none() => error.valid_up_to(),
        _ => body.len(),
    };
    std::str::from_utf8(&body[..end]).ok()
}

fn stops_short(text: &str) -> bool {
    // serde_json calls a number that lacks its next digit invalid, rather than unfinished.
    let text = text.trim_end_matches(['-', '+', '.', 'e', 'E']);
    serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}

fn is_meant_as_json(method: &Method, status: StatusCode, headers: &HeaderMap, text: &str) -> bool {
    let kind = headers
        .get(CONTENT_TYPE)
        .and_then(|kind| kind.to_str().ok());
    let is_json = kind.map(|kind| kind.to_ascii_lowercase().contains("json"));
    let is_empty_by_design = headers
        .get(CONTENT_LENGTH)
        .is_some_and(|length| length == "0");
    status == StatusCode::OK
        && method != Method::HEAD
        && match text.trim_start().chars().next() {
            Some('{' | '[') => is_json != Some(false),
            // Some servers send spaces to keep the connection open while the model works.
            None => is_json == Some(true) && !is_empty_by_design && method != Method::DELETE,
            Some(_) => false,
        }
}
