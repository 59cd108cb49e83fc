use backoff_llm::{EventKind, MAX_BODY_BYTES, classify_event};
use serde_json::{Value, json};

use crate::{PERMANENT, RATE_LIMITED, SERVER_ERROR, verdict};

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
