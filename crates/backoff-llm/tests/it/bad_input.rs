use backoff_llm::{EventKind, MAX_BODY_BYTES, classify_event};
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, ms, verdict};

const QUOTA: &str = r#"{"error": {"code": "insufficient_quota"}}"#;

#[test]
fn a_body_that_is_empty_cut_or_html_leaves_the_status_to_decide() {
    let cuts = (0..QUOTA.len()).map(|end| &QUOTA[..end]);
    for body in cuts.chain(["<html>insufficient_quota</html>", "7", "[]"]) {
        assert_eq!(verdict(429, &[], body), RATE_LIMITED, "{body}");
        assert_eq!(verdict(502, &[], body), SERVER_ERROR, "{body}");
        assert_eq!(verdict(400, &[], body), PERMANENT, "{body}");
    }
}

#[test]
fn nothing_past_64_kib_is_read() {
    let padded = |length: usize| " ".repeat(length - QUOTA.len()) + QUOTA;
    assert_eq!(MAX_BODY_BYTES, 65_536);
    assert_eq!(verdict(429, &[], padded(MAX_BODY_BYTES)), PERMANENT);
    assert_eq!(verdict(429, &[], padded(65_537)), RATE_LIMITED);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for (open, close) in [("[", "]"), (r#"{"error":"#, "}")] {
        let body = [open.repeat(6000), "1".into(), close.repeat(6000)].concat();
        assert_eq!(verdict(503, &[], &body), SERVER_ERROR);
        assert_eq!(classify_event("", &body), EventKind::Content);
    }
}

/// Real keys, holding values of any shape.
fn misshapen(random: &mut fastrand::Rng, depth: u8) -> Value {
    let keys = "error code type message status details metadata error_type availability \
        retry_after choices delta candidates response violations";
    let keys: Vec<&str> = keys.split(' ').collect();
    match random.u8(..if depth == 0 { 4 } else { 12 }) {
        0 => Value::Null,
        1 => json!(-1e300),
        2 => json!(u64::MAX),
        3 => json!("retry in é"),
        4 | 5 => json!([misshapen(random, depth - 1)]),
        _ => (0..5)
            .map(|_| (*random.choice(&keys).unwrap(), misshapen(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn fields_of_the_wrong_shape_leave_the_status_to_decide() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let body = misshapen(&mut random, 4).to_string();
        assert_eq!(verdict(429, &[], &body).reason(), RATE_LIMITED.reason());
        assert_ne!(classify_event("", &body), EventKind::End, "{body}");
    }
}

#[test]
fn choices_of_the_wrong_shape_hide_no_error() {
    for choices in [r#"{"a": 1}"#, "[[1, 2]]"] {
        let data = format!(r#"{{"choices": {choices}, "error": {{"code": 429}}}}"#);
        assert_eq!(
            classify_event("", &data),
            EventKind::Failure(RATE_LIMITED),
            "{data}"
        );
    }
}

#[test]
fn half_of_a_surrogate_pair_is_content() {
    let data = r#"{"choices": [{"text": "\ud83d"}]}"#;
    assert_eq!(classify_event("", data), EventKind::Content);
}

#[test]
fn an_error_with_nothing_in_it_is_none_up_to_five_levels_and_4_kib() {
    let nested = |levels: usize| r#"{"a":"#.repeat(levels) + "null" + &"}".repeat(levels);
    let padded = |bytes: usize| format!("{{{}}}", " ".repeat(bytes - 2));
    let (none, some) = (EventKind::Content, EventKind::Failure(SERVER_ERROR));
    for (error, expected) in [
        (nested(5), none),
        (nested(6), some),
        (padded(4096), none),
        (padded(4097), some),
    ] {
        let data = format!(r#"{{"text": "Hi", "error": {error}}}"#);
        assert_eq!(classify_event("", &data), expected, "{}", error.len());
    }
}

#[test]
fn only_the_first_32_details_are_read() {
    let info = json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7s"});
    for (place, expected) in [(32, RATE_LIMITED.after(ms(7000))), (33, RATE_LIMITED)] {
        let mut details = vec![json!({}); place];
        details[place - 1] = info.clone();
        let body = json!({"error": {"status": "RESOURCE_EXHAUSTED", "details": details}});
        assert_eq!(verdict(429, &[], body), expected);
    }
}
