//! Any status and headers give a hint, a verdict and quotas that agree with each other and the manual.

#![no_main]

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use backoff_fuzz::{Reply, now};
use backoff_http::http::{HeaderMap, HeaderValue};
use backoff_http::{classify, parse_wait, quotas, retry_after};
use libfuzzer_sys::fuzz_target;

fn check(
    Reply {
        status, headers, ..
    }: &Reply<'_>,
) {
    let year = Duration::from_secs(365 * 86_400);
    for now in [now(), UNIX_EPOCH - year, UNIX_EPOCH + year * 20_000] {
        let (hint, verdict) = (retry_after(headers, now), classify(*status, headers, now));
        assert_ne!(hint, Some(Duration::ZERO));
        // A failure that is not retried here may still keep its hint, for the gates.
        let has_hint = verdict.reason().is_some() || verdict.retry_after().is_some();
        assert_eq!(verdict.retry_after(), hint.filter(|_| has_hint));
        assert_eq!(
            verdict.reason(),
            classify(*status, headers, UNIX_EPOCH).reason()
        );
        check_quotas(headers, now);
        if status.is_success() || text(headers, "x-should-retry") == Some("false") {
            assert_eq!(verdict.reason(), None);
        }
    }
    let whole = |name: &str| text(headers, name).and_then(positive_whole_number);
    if let Some(milliseconds) = whole("retry-after-ms") {
        let hint = retry_after(headers, now()).expect("a whole number is a hint");
        assert!(hint.abs_diff(Duration::from_millis(milliseconds)) <= Duration::from_nanos(1));
    }
    for value in headers.values() {
        check_alone(value);
    }
}

fn check_quotas(headers: &HeaderMap, now: SystemTime) {
    let found = quotas(headers, now);
    assert!(found.len() <= 16);
    for quota in &found {
        assert!(quota.remaining().is_some());
        assert!(quota.full_in().is_none() || quota.reset().is_none());
        let times = [quota.window(), quota.full_in(), quota.reset()];
        assert!(!times.contains(&Some(Duration::ZERO)));
    }
    let counts = |now| {
        quotas(headers, now)
            .into_iter()
            .map(|it| (it.limit(), it.remaining()))
    };
    assert!(
        counts(now).eq(counts(UNIX_EPOCH)),
        "only times depend on the clock"
    );
    for (name, is_cost) in [
        ("x-ratelimit-remaining", false),
        ("x-ratelimit-remaining-requests", false),
        ("x-ratelimit-remaining-tokens", true),
        ("anthropic-ratelimit-input-tokens-remaining", true),
    ] {
        if let Some(count) = text(headers, name).and_then(positive_whole_number) {
            let mut read = found.iter().map(|it| (it.is_cost(), it.remaining()));
            assert!(found.len() == 16 || read.any(|it| it == (is_cost, Some(count))));
        }
    }
}

/// Each value is also read as a wait, whichever header it came in.
fn check_alone(value: &HeaderValue) {
    let text = String::from_utf8_lossy(value.as_bytes());
    let wait = parse_wait(&text);
    assert_ne!(wait, Some(Duration::ZERO));
    if let Some(seconds) = positive_whole_number(&text) {
        assert_eq!(wait, Some(Duration::from_secs(seconds)));
    }
    if text.contains('-') {
        assert_eq!(wait, None, "{text:?} is negative");
    }
    // A comma between digits may group thousands, so the wait is never shorter than without it.
    let is_grouped = |part: &[u8]| matches!(part, [b'0'..=b'9', b',', b'0'..=b'9']);
    if wait.is_some() && text.as_bytes().windows(3).any(is_grouped) {
        assert!(
            wait >= parse_wait(&text.replace(',', "")),
            "{text:?} gave {wait:?}"
        );
    }
}

/// A header that is short enough to be read.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let value = headers.get(name).filter(|value| value.len() <= 4096)?;
    Some(value.to_str().ok()?.trim())
}

fn positive_whole_number(text: &str) -> Option<u64> {
    let number: u32 = text.trim().parse().ok()?;
    (number > 0 && !text.contains('+')).then_some(number.into())
}

fuzz_target!(|input: &[u8]| {
    if let Some(reply) = Reply::parse(input) {
        check(&reply);
    }
});
