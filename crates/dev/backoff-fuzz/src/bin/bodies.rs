//! Any reply of a model provider gives a verdict in which body and headers rank as documented, and
//! text that is safe to print.

#![no_main]

use std::time::Duration;

use backoff_fuzz::{Reply, now};
use backoff_llm::http::{HeaderMap, HeaderValue, Method, StatusCode};
use backoff_llm::{MAX_BODY_BYTES, MAX_MESSAGE_BYTES, Reason, Verdict, classify, diagnose};
use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;

fn check_ranks(
    Reply {
        status,
        headers,
        body,
    }: &Reply<'_>,
) {
    let verdict_of = |headers: &HeaderMap, body: &[u8]| classify(*status, headers, body, now());
    let with = |name: &'static str, value: &'static str| {
        let mut headers = headers.clone();
        headers.insert(name, HeaderValue::from_static(value));
        verdict_of(&headers, body)
    };
    let verdict = verdict_of(headers, body);
    assert_ne!(verdict.retry_after(), Some(Duration::ZERO));
    assert_eq!(with("x-should-retry", "false").reason(), None);
    if !status.is_success() {
        assert_ne!(with("x-should-retry", "true").reason(), None);
    }
    // A header's hint outranks the body's, and revives nothing.
    assert_eq!(
        with("retry-after-ms", "7000"),
        verdict.after(Duration::from_secs(7))
    );

    let read = &body[..body.len().min(MAX_BODY_BYTES)];
    let is_cut = verdict.reason() == Some(Reason::StreamIncomplete);
    if is_json(read) {
        assert!(!is_cut, "whole JSON would be paid for again");
    } else if !is_cut {
        assert_eq!(verdict, verdict_of(headers, b""), "only JSON has a say");
    }
}

fn check_diagnosis(
    Reply {
        status,
        headers,
        body,
    }: &Reply<'_>,
) {
    let failure = diagnose(&Method::POST, *status, headers, body, now());
    assert!(failure.is_some() || status.is_success());
    if diagnose(&Method::GET, *status, headers, body, now()).is_some() {
        assert!(failure.is_some(), "a GET only excuses");
    }
    if (1..MAX_BODY_BYTES).contains(&body.len()) {
        let verdict = failure
            .as_ref()
            .map_or(Verdict::PERMANENT, |it| it.verdict());
        assert_eq!(verdict, classify(*status, headers, body, now()));
    }
    for text in failure
        .iter()
        .flat_map(|it| [it.code(), it.message()])
        .flatten()
    {
        assert!((1..=MAX_MESSAGE_BYTES).contains(&text.len()));
        assert!(!text.contains(char::is_control));
    }
}

/// The status, which has no other use here, picks where to cut.
fn check_cut(Reply { status, body, .. }: &Reply<'_>) {
    let body = body.trim_ascii();
    if body.starts_with(b"{") && is_json(body) {
        let start = &body[..1 + usize::from(status.as_u16()) % (body.len() - 1)];
        let failure = diagnose(
            &Method::POST,
            StatusCode::OK,
            &HeaderMap::new(),
            start,
            now(),
        );
        assert_eq!(
            failure.and_then(|it| it.verdict().reason()),
            Some(Reason::StreamIncomplete)
        );
    }
}

fn is_json(body: &[u8]) -> bool {
    std::str::from_utf8(body).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}

fuzz_target!(|input: &[u8]| {
    if let Some(reply) = Reply::parse(input) {
        check_ranks(&reply);
        check_diagnosis(&reply);
        check_cut(&reply);
    }
});
