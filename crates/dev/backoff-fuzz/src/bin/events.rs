//! No stream event hides an error, or passes for preamble while it holds some of the answer.
//!
//! The input is a stream of events, which empty lines divide. Each is a line with its name, and
//! then its data.

#![no_main]

use std::time::Duration;

use backoff_fuzz::now;
use backoff_llm::http::{HeaderMap, StatusCode};
use backoff_llm::{Ending, EventKind, StreamJudge, TokenCount, Verdict, classify, classify_event};
use libfuzzer_sys::fuzz_target;
use serde_json::Value;

/// Where each format puts the text of its answer.
const ANSWERS: [&str; 6] = [
    "/choices/0/delta/content",
    "/choices/1/delta/content",
    "/choices/0/text",
    "/candidates/0/content/parts/0/text",
    "/delta/text",
    "/delta",
];

fn check(name: &str, data: &str) {
    let kind = classify_event(name, data);
    match kind {
        EventKind::Failure(verdict) => assert_ne!(verdict.retry_after(), Some(Duration::ZERO)),
        _ => assert_ne!(name, "error"),
    }
    let json: Value = serde_json::from_str(data).unwrap_or_default();
    if !json.is_object() {
        return;
    }
    // Written again, it has no repeated or escaped keys, which a tree reads in its own way.
    let data = json.to_string();
    let kind = classify_event(name, &data);
    let as_body = classify(StatusCode::OK, &HeaderMap::new(), data.as_bytes(), now());
    if as_body != Verdict::PERMANENT {
        // Only a judge knows that no answer came before an ending, and a session survives some errors.
        let is_found = StreamJudge::new().event(name, &data).is_err();
        let may_go_on = ["retry_status", "workflow_run"];
        let may_go_on = may_go_on
            .iter()
            .any(|it| name.contains(it) || data.contains(it));
        assert!(is_found || may_go_on, "an error is hidden");
    }
    let mut texts = ANSWERS.iter().filter_map(|at| json.pointer(at)?.as_str());
    if texts.any(|text| !text.is_empty()) {
        assert_ne!(kind, EventKind::Preamble, "a retry would repeat this text");
    }
}

/// The judge only ever turns an event's own kind into content, or an ending with no answer into a
/// failure, and is whole only after an end.
fn follow(events: &[(&str, &str)], bytes: &[u8]) {
    let mut judge = StreamJudge::new();
    let (mut has_begun, mut has_ended) = (false, false);
    for (name, data) in events {
        let alone = classify_event(name, data);
        let kind = match judge.event(name, data) {
            Ok(kind) => kind,
            Err(_) if !has_begun && !matches!(alone, EventKind::Failure(_)) => return,
            Err(failure) => return assert_eq!(alone, EventKind::Failure(failure.verdict())),
        };
        assert!(
            kind == alone
                || (kind == EventKind::Content && !matches!(alone, EventKind::Failure(_)))
        );
        has_begun |= kind != EventKind::Preamble;
        has_ended |= kind == EventKind::End;
        assert_eq!(judge.is_committed(), has_begun);
        assert!(has_ended || !judge.is_whole());
        assert!(kind != EventKind::End || judge.is_whole());
    }
    assert_eq!(judge.ending() == Ending::Whole, judge.is_whole());
    judge.sse_bytes(bytes);
    assert!(judge.ending() != Ending::Whole || judge.is_whole());
}

fuzz_target!(|input: &str| {
    let events = input
        .split("\n\n")
        .map(|event| event.split_once('\n').unwrap_or(("", event)));
    let events: Vec<(&str, &str)> = events.collect();
    events.iter().for_each(|(name, data)| check(name, data));
    follow(&events, input.as_bytes());
    let mut count = TokenCount::default();
    for (_, data) in events {
        assert_ne!(
            count.read(data.as_bytes()),
            Some(0),
            "all of its cost would be refunded"
        );
    }
});
