use std::time::Duration;

use backoff_http::http::{HeaderMap, HeaderValue};
use backoff_http::{parse_wait, retry_after};

use crate::{hint, ms, now};

fn standard(value: &str) -> Option<Duration> {
    hint(&[("retry-after", value)])
}

#[test]
fn seconds_may_be_padded_or_fractional() {
    assert_eq!(standard("20"), ms(20_000));
    assert_eq!(standard(" 20 "), ms(20_000));
    assert_eq!(standard("1.5"), ms(1500));
    assert_eq!(standard("0.503"), ms(503));
}

#[test]
fn a_value_that_is_not_a_positive_wait_is_no_hint() {
    let values = [
        "0", "0.0", "0s", "-10", "-10s", "10s ago", "", ".", "1.2.3", "1e3", "NaN", "inf", "soon",
    ];
    for value in values {
        assert_eq!(standard(value), None, "{value:?}");
    }
    assert_eq!(hint(&[]), None);
}

#[test]
fn bytes_that_are_not_text_are_no_hint() {
    let mut headers = HeaderMap::new();
    headers.insert("retry-after", HeaderValue::from_bytes(b"2\xff").unwrap());
    assert_eq!(retry_after(&headers, now()), None);
}

#[test]
fn an_absurd_wait_saturates_and_is_left_to_the_policy() {
    for nines in [35, 400] {
        let value = "9".repeat(nines);
        assert_eq!(standard(&value), Some(Duration::MAX));
        assert_eq!(hint(&[("retry-after-ms", &value)]), Some(Duration::MAX));
    }
    assert_eq!(standard("1743441608"), ms(1_743_441_608_000));
}

#[test]
fn a_wait_may_have_units() {
    assert_eq!(standard("1m0s"), ms(60_000));
    assert_eq!(parse_wait("20ms"), ms(20));
    assert_eq!(parse_wait("35 seconds"), ms(35_000));
    assert_eq!(parse_wait("2m59.56s"), ms(179_560));
    let nanos = Duration::from_nanos;
    assert_eq!(parse_wait("34.074824224s"), Some(nanos(34_074_824_224)));
    assert_eq!(parse_wait("539.477544ms"), Some(nanos(539_477_544)));
}

#[test]
fn all_three_date_forms_are_read() {
    assert_eq!(standard("Fri, 29 Sep 2023 16:26:57 GMT"), ms(20_000));
    assert_eq!(standard("Friday, 29-Sep-23 16:26:57 GMT"), ms(20_000));
    assert_eq!(standard("Fri Sep 29 16:26:57 2023"), ms(20_000));
}

#[test]
fn a_date_that_has_come_is_no_hint() {
    assert_eq!(standard("Fri, 29 Sep 2023 16:26:37 GMT"), None);
    assert_eq!(standard("Fri, 29 Sep 2023 16:26:36 GMT"), None);
}

#[test]
fn the_servers_clock_outranks_the_local_one() {
    for hour in [15, 17] {
        let date = format!("Fri, 29 Sep 2023 {hour}:26:00 GMT");
        let later = format!("Fri, 29 Sep 2023 {hour}:26:30 GMT");
        let pairs = [("date", &*date), ("retry-after", &*later)];
        assert_eq!(hint(&pairs), ms(30_000));
    }
}

#[test]
fn a_malformed_date_header_leaves_the_local_clock() {
    let later = ("retry-after", "Fri, 29 Sep 2023 16:26:57 GMT");
    assert_eq!(hint(&[("date", "today"), later]), ms(20_000));
}

#[test]
fn milliseconds_outrank_seconds() {
    let all = [
        ("retry-after-ms", "1500"),
        ("x-ms-retry-after-ms", "700"),
        ("retry-after", "20"),
    ];
    assert_eq!(hint(&all), ms(1500));
    assert_eq!(hint(&all[1..]), ms(700));
}

#[test]
fn unusable_milliseconds_fall_through() {
    for value in ["x", "-1", "0"] {
        let pairs = [("retry-after-ms", value), ("retry-after", "20")];
        assert_eq!(hint(&pairs), ms(20_000), "{value:?}");
    }
}
