use std::time::Duration;

use super::Slots;
use crate::caller::ms;

/// Two rejections at time zero have shown that the server runs `limit` at once.
fn capped(limit: usize, lag: f64) -> Slots {
    let mut slots = Slots::default();
    assert!(!slots.reveals(limit + 1, lag, ms(0)));
    assert!(slots.reveals(limit + 1, lag, ms(0)));
    slots
}

/// Rejects an attempt as soon as more are tried, and returns the wait before the next try.
fn reject_a_try(slots: &mut Slots, running: usize, call_time: f64) -> Duration {
    let now = slots.turn(slots.limit(ms(0)).unwrap());
    assert!(slots.explains(running, call_time, now));
    assert_eq!(slots.limit(now), Some(running - 1));
    slots.turn(running - 1) - now
}

#[test]
fn two_rejections_within_an_eighth_reveal_one_fewer_than_the_least() {
    for (first, second, limit) in [
        (16, 16, Some(15)),
        (16, 18, Some(15)),
        (18, 16, Some(15)),
        (16, 19, None),
        (7, 8, None),
        (2, 2, Some(1)),
        (1, 1, None),
    ] {
        let mut slots = Slots::default();
        slots.reveals(first, 0.0, ms(0));
        assert_eq!(slots.reveals(second, 0.0, ms(0)), limit.is_some());
        assert_eq!(slots.limit(ms(0)), limit, "{first} and {second}");
    }
}

#[test]
fn success_at_that_number_refutes_the_next_two_rejections() {
    for (succeeded, revealed) in [(7, [false, true, true]), (8, [false, false, true])] {
        let mut slots = Slots::default();
        slots.succeeded(succeeded);
        assert_eq!([8; 3].map(|it| slots.reveals(it, 0.0, ms(0))), revealed);
    }
}

#[test]
fn wave_of_rejections_counts_by_the_fewest_that_were_running() {
    let mut slots = Slots::default();
    slots.reveals(30, 0.0, ms(0));
    assert!(!slots.rejected_too(9));
    assert!(!slots.rejected_too(20));
    assert!(slots.reveals(9, 0.0, ms(0)));
}

#[test]
fn after_a_second_the_extra_attempts_double_until_the_limit_is_gone() {
    let slots = capped(8, 0.0);
    for (now, limit) in [
        (999, Some(8)),
        (1_000, Some(9)),
        (1_249, Some(9)),
        (1_250, Some(10)),
        (1_750, Some(16)),
        (5_999, Some(8 + (1 << 19))),
        (6_000, None),
    ] {
        assert_eq!(slots.limit(ms(now)), limit, "at {now}");
    }
}

#[test]
fn turn_comes_when_the_limit_has_grown_past_those_running() {
    // A doubling waits for two lags.
    let slots = capped(8, 1.5);
    for (running, turn) in [
        (7, 0),
        (8, 1_000),
        (9, 4_000),
        (10, 7_000),
        (11, 7_000),
        (12, 10_000),
        (1 << 30, 61_000),
    ] {
        assert_eq!(slots.turn(running), ms(turn), "{running} running");
    }
}

#[test]
fn late_rejection_lowers_the_cap_but_not_under_half_or_what_succeeded() {
    for (succeeded, running, is_explained, limit) in [
        (0, 20, true, 15),
        (0, 9, true, 8),
        (0, 8, false, 15),
        (12, 13, true, 12),
        (12, 12, false, 15),
    ] {
        let mut slots = Slots::default();
        slots.succeeded(succeeded);
        slots.reveals(16, 0.0, ms(0));
        slots.reveals(16, 0.0, ms(0));
        assert_eq!(slots.rejected_too(running), is_explained, "{running}");
        assert_eq!(slots.limit(ms(0)), Some(limit), "{running}");
    }
}

#[test]
fn late_rejection_takes_back_no_more_than_the_last_try_gained() {
    let mut slots = capped(8, 0.0);
    reject_a_try(&mut slots, 16, 0.0);
    assert!(!slots.rejected_too(8));
    assert!(slots.rejected_too(9));
    assert_eq!(slots.limit(ms(0)), Some(8));
}

#[test]
fn waits_between_failed_tries_double_up_to_a_call_within_10_to_30_seconds() {
    for (call_time, waits) in [
        (1.0, [2, 4, 8, 10, 10]),
        (20.0, [2, 4, 8, 16, 20]),
        (100.0, [2, 4, 8, 16, 30]),
    ] {
        let mut slots = capped(8, 0.0);
        for wait in waits {
            assert_eq!(reject_a_try(&mut slots, 9, call_time), ms(1_000 * wait));
        }
    }
}

#[test]
fn try_that_gains_over_a_quarter_is_repeated_in_a_second() {
    for (accepted, wait) in [(10, 4_000), (11, 1_000), (16, 1_000)] {
        let mut slots = capped(8, 0.0);
        reject_a_try(&mut slots, 9, 0.0);
        assert_eq!(reject_a_try(&mut slots, accepted + 1, 0.0), ms(wait));
    }
}

#[test]
fn cap_is_dropped_after_two_rejections_in_a_row_with_slots_to_spare_or_one_alone() {
    let cases: [(&[usize], Option<usize>); 4] = [
        (&[8], Some(8)),
        (&[8, 8], None),
        (&[8, 9, 8], Some(8)),
        (&[1], None),
    ];
    for (rejections, limit) in cases {
        let mut slots = capped(8, 0.0);
        for &running in rejections {
            assert_eq!(slots.explains(running, 0.0, ms(0)), running > 8);
        }
        assert_eq!(slots.limit(ms(0)), limit, "{rejections:?}");
    }
}

#[test]
fn limit_that_is_gone_explains_nothing() {
    assert!(capped(8, 0.0).explains(100, 0.0, ms(5_999)));
    assert!(!capped(8, 0.0).explains(100, 0.0, ms(6_000)));
}
