use std::time::Duration;

use crate::{hint, ms};

fn window(remaining: &str, reset: &str) -> Option<Duration> {
    hint(&[
        ("x-ratelimit-remaining", remaining),
        ("x-ratelimit-reset", reset),
    ])
}

fn openai(limit: &str, remaining: &str, reset: &str) -> Option<Duration> {
    hint(&[
        (&format!("x-ratelimit-remaining-{limit}"), remaining),
        (&format!("x-ratelimit-reset-{limit}"), reset),
    ])
}

fn anthropic(limit: &str, remaining: &str, reset: &str) -> Option<Duration> {
    hint(&[
        (&format!("anthropic-ratelimit-{limit}-remaining"), remaining),
        (&format!("anthropic-ratelimit-{limit}-reset"), reset),
    ])
}

#[test]
fn the_ratelimit_field_counts_only_when_spent() {
    assert_eq!(hint(&[("ratelimit", r#""a";r=0;t=10"#)]), ms(10_000));
    for value in [
        r#""a";r=50;t=30"#,
        r#""a";r=0"#,
        r#""a";r=0;t=0"#,
        r#""a";r=0;t=-5"#,
        r#""a;r=0;t=10"#,
    ] {
        assert_eq!(hint(&[("ratelimit", value)]), None, "{value}");
    }
}

#[test]
fn retry_after_outranks_a_reset_unless_it_is_unusable() {
    let limit = ("ratelimit", r#""a";r=0;t=10"#);
    assert_eq!(hint(&[limit, ("retry-after", "3")]), ms(3000));
    assert_eq!(hint(&[limit, ("retry-after", "0")]), ms(10_000));
}

#[test]
fn the_longest_of_several_spent_limits_counts() {
    let lines = [
        ("ratelimit", r#""second";r=0;t=1, "day";r=9;t=900"#),
        ("ratelimit", r#""minute";r=0;t=40"#),
    ];
    assert_eq!(hint(&lines), ms(40_000));
    let refills = [
        ("x-ratelimit-remaining-requests", "0"),
        ("x-ratelimit-reset-requests", "1s"),
        ("x-ratelimit-remaining-tokens", "0"),
        ("x-ratelimit-reset-tokens", "7s"),
    ];
    assert_eq!(hint(&refills), ms(7000));
}

#[test]
fn a_window_resets_at_epoch_seconds_or_milliseconds_or_after_seconds() {
    assert_eq!(window("0", "1696004917"), ms(120_000));
    assert_eq!(window("0", "1696004799250"), ms(2250));
    assert_eq!(window("0", "45"), ms(45_000));
}

#[test]
fn a_window_that_has_room_or_has_reset_is_no_hint() {
    assert_eq!(window("1", "1696004917"), None);
    assert_eq!(window("0", "1696004797"), None);
    assert_eq!(hint(&[("x-ratelimit-reset", "1696004917")]), None);
}

#[test]
fn a_window_is_read_against_the_servers_clock() {
    let pairs = [
        ("date", "Fri, 29 Sep 2023 16:28:27 GMT"),
        ("x-ratelimit-remaining", "0"),
        ("x-ratelimit-reset", "1696004917"),
    ];
    assert_eq!(hint(&pairs), ms(10_000));
}

#[test]
fn an_openai_refill_counts_when_spent_and_a_minute_or_less() {
    for limit in ["requests", "tokens"] {
        assert_eq!(openai(limit, "0", "1s"), ms(1000));
        assert_eq!(openai(limit, "0", "1m0s"), ms(60_000));
        assert_eq!(openai(limit, "0", "6m0s"), None);
        assert_eq!(openai(limit, "0", "2m59.56s"), None);
        assert_eq!(openai(limit, "12", "1s"), None);
    }
}

#[test]
fn azure_sends_bare_seconds_or_placeholders() {
    assert_eq!(openai("tokens", "0", "12"), ms(12_000));
    assert_eq!(openai("tokens", "-1", "0"), None);
}

#[test]
fn an_anthropic_refill_counts_when_spent_and_a_minute_or_less() {
    for limit in ["requests", "tokens", "input-tokens", "output-tokens"] {
        assert_eq!(anthropic(limit, "0", "2023-09-29T16:26:57Z"), ms(20_000));
        let offset = "2023-09-29T18:26:57+02:00";
        assert_eq!(anthropic(limit, "0", offset), ms(20_000));
        assert_eq!(anthropic(limit, "0", "2023-09-29T16:27:38Z"), None);
        assert_eq!(anthropic(limit, "5", "2023-09-29T16:26:57Z"), None);
    }
}
