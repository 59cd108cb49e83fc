use std::time::Duration;

use backoff_http::parse_wait;

use crate::{hint, ms};

#[test]
fn a_megabyte_header_counts_as_absent() {
    let huge = "9".repeat(1 << 20);
    assert_eq!(hint(&[("retry-after", &huge)]), None);
    let pairs = [("retry-after-ms", &*huge), ("retry-after", "2")];
    assert_eq!(hint(&pairs), ms(2000));
    let padded = |length: usize| hint(&[("retry-after", &format!("{:>length$}", 2))]);
    assert_eq!((padded(4096), padded(4097)), (ms(2000), None));
}

#[test]
fn units_that_add_up_past_the_longest_duration_are_no_hint() {
    assert_eq!(parse_wait("18446744073709551615s 1000ms"), None);
    assert_eq!(parse_wait("9223372036854775807s 1000ms"), None);
}

#[test]
fn a_comma_in_a_number_is_not_taken_for_a_decimal_point() {
    for wait in ["6,5s", "1,500ms", "1,000 seconds", "1m 2,5s", "PT1,000S"] {
        assert_eq!(hint(&[("retry-after", wait)]), None, "{wait}");
    }
    assert_eq!(parse_wait("1 minute, 30 seconds"), ms(90_000));
}

#[test]
fn damaged_values_never_panic_or_give_a_zero_hint() {
    let samples = [
        ("retry-after", "Fri, 29 Sep 2023 16:26:57 GMT"),
        ("retry-after", "Friday, 29-Sep-23 16:26:57 GMT"),
        ("retry-after", "1h2m59.56s"),
        ("retry-after-ms", "1500.5"),
        ("ratelimit", r#""a";r=0;t=10, "b";r=0;t=2"#),
        ("x-ratelimit-reset", "1696004799250"),
        ("anthropic-ratelimit-tokens-reset", "2023-09-29T16:26:57Z"),
    ];
    let pieces = ["", "0", "9", "99999999999", "-", ".", " ", ";", "é", "s"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut usable = 0;
    for _ in 0..20_000 {
        let (name, sample) = random.choice(samples).unwrap();
        let at = random.usize(..sample.len());
        let rest = &sample[at + random.usize(..2)..];
        let value = [&sample[..at], random.choice(pieces).unwrap(), rest].concat();
        let hint = hint(&[
            (name, &value),
            ("x-ratelimit-remaining", "0"),
            ("anthropic-ratelimit-tokens-remaining", "0"),
        ]);
        assert_ne!(hint, Some(Duration::ZERO), "{name}: {value}");
        usable += usize::from(hint.is_some());
    }
    assert!((2000..18_000).contains(&usable), "{usable}");
}
