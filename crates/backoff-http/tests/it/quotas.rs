use std::time::Duration;

use backoff_http::Quota;

use crate::{Pairs, headers, now};

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn quotas(pairs: Pairs<'_>) -> Vec<Quota> {
    backoff_http::quotas(&headers(pairs), now())
}

fn scoped(scope: &str, limit: &str, remaining: &str, reset: &str) -> Vec<Quota> {
    quotas(&[
        (&format!("x-ratelimit-limit-{scope}"), limit),
        (&format!("x-ratelimit-remaining-{scope}"), remaining),
        (&format!("x-ratelimit-reset-{scope}"), reset),
    ])
}

const REQUESTS: Quota = Quota::requests().with_limit(100).with_remaining(40);
const TOKENS: Quota = Quota::cost().with_limit(100).with_remaining(40);

#[test]
fn openai_and_groq_say_when_the_bucket_is_full_and_name_no_window() {
    for (scope, quota) in [
        ("requests", REQUESTS),
        ("tokens", TOKENS),
        ("project-tokens", TOKENS),
    ] {
        for (reset, millis) in [
            ("12ms", 12),
            ("6m0s", 360_000),
            ("2m59.56s", 179_560),
            ("7", 7000),
        ] {
            let expected = quota.with_full_in(Duration::from_millis(millis));
            assert_eq!(scoped(scope, "100", "40", reset), [expected]);
        }
    }
}

#[test]
fn a_window_may_be_in_the_name() {
    for (scope, quota, window) in [
        ("requests-second", REQUESTS, 1),
        ("req-minute", REQUESTS, 60),
        ("tokens-minute", TOKENS, 60),
        ("tokens-hour", TOKENS, 3600),
        ("requests-day", REQUESTS, 86_400),
    ] {
        assert_eq!(
            scoped(scope, "100", "40", ""),
            [quota.with_window(secs(window))]
        );
    }
}

#[test]
fn a_scope_that_no_cost_estimates_is_left_out() {
    for scope in [
        "tokens-generated",
        "output-tokens",
        "images",
        "minute",
        "tokens-month",
    ] {
        assert_eq!(scoped(scope, "100", "40", "1s"), [], "{scope}");
    }
    for scope in ["tokens-prompt", "input-tokens"] {
        assert_eq!(scoped(scope, "100", "40", "0s"), [TOKENS], "{scope}");
    }
}

#[test]
fn azure_sends_placeholders_or_only_some_fields() {
    assert_eq!(scoped("tokens", "-1", "-1", "0"), []);
    let only = [
        ("x-ratelimit-remaining-requests", "9"),
        ("x-ratelimit-renewalperiod-requests", "10"),
    ];
    let expected = Quota::requests().with_remaining(9).with_window(secs(10));
    assert_eq!(quotas(&only), [expected]);
}

#[test]
fn a_value_that_is_no_count_is_absent_and_a_huge_one_saturates() {
    for bad in ["", "NaN", "1e3", "1,000", "-5", &"9".repeat(5000)] {
        assert_eq!(scoped("tokens", "100", bad, "1s"), [], "{bad}");
        assert_eq!(
            scoped("tokens", bad, "40", bad),
            [Quota::cost().with_remaining(40)]
        );
    }
    let huge = scoped("tokens", &"9".repeat(400), "40", "");
    assert_eq!(huge, [TOKENS.with_limit(u64::MAX)]);
}

#[test]
fn anthropic_limits_a_minute_and_its_input_outranks_its_tightest() {
    let mut pairs = vec![
        ("anthropic-ratelimit-requests-limit", "100"),
        ("anthropic-ratelimit-requests-remaining", "40"),
        ("anthropic-ratelimit-requests-reset", "2023-09-29T16:26:57Z"),
        ("anthropic-ratelimit-output-tokens-remaining", "3"),
        ("anthropic-ratelimit-tokens-remaining", "5"),
        ("anthropic-ratelimit-tokens-reset", "2020-01-01T00:00:00Z"),
    ];
    let requests = REQUESTS.with_window(secs(60)).with_full_in(secs(20));
    let tokens = |left: u64| Quota::cost().with_remaining(left).with_window(secs(60));
    assert_eq!(quotas(&pairs), [requests, tokens(5)]);
    pairs.push(("anthropic-ratelimit-input-tokens-remaining", "7"));
    assert_eq!(quotas(&pairs), [requests, tokens(7)]);
}

#[test]
fn github_and_discord_say_when_the_window_ends() {
    let mut pairs = vec![
        ("x-ratelimit-limit", "100"),
        ("x-ratelimit-remaining", "40"),
        ("x-ratelimit-reset", "1696004917"),
    ];
    assert_eq!(quotas(&pairs), [REQUESTS.with_reset(secs(120))]);
    pairs.push(("date", "Fri, 29 Sep 2023 16:28:27 GMT"));
    assert_eq!(quotas(&pairs), [REQUESTS.with_reset(secs(10))]);
    pairs.push(("x-ratelimit-reset-after", "1.5"));
    assert_eq!(quotas(&pairs), [REQUESTS.with_reset(secs(3) / 2)]);
}

#[test]
fn the_ietf_fields_are_joined_by_name() {
    let found = quotas(&[
        ("ratelimit", r#""a";r=40;t=30, "bytes";r=1, "no count";t=1"#),
        ("ratelimit", r#""alone";r=2;t=0, "b";r=40"#),
        ("ratelimit", r#""malformed;r=2"#),
        (
            "ratelimit-policy",
            r#""bytes";q=9;qu="content-bytes", "a";q=100;w=60"#,
        ),
        ("ratelimit-policy", r#""b";q=100;qu="requests""#),
    ]);
    let first = REQUESTS.with_window(secs(60)).with_reset(secs(30));
    let alone = Quota::requests().with_remaining(2).with_name("alone");
    assert_eq!(
        found,
        [first.with_name("a"), alone, REQUESTS.with_name("b")]
    );
}

#[test]
fn a_reply_gives_at_most_sixteen() {
    let many = vec![r#""a";r=1"#; 100].join(",");
    assert_eq!(
        quotas(&[("ratelimit", &many), ("x-ratelimit-remaining", "1")]).len(),
        16
    );
}

#[test]
fn the_shortest_window_comes_last() {
    let found = quotas(&[
        ("x-ratelimit-remaining-tokens-minute", "1"),
        ("x-ratelimit-remaining-tokens-day", "1"),
    ]);
    let windows = found.iter().filter_map(Quota::window);
    assert!(windows.eq([secs(86_400), secs(60)]));
}
