use std::f64::consts::E;
use std::time::Duration;

use super::super::caller::ms;
use super::{Quota, Told, Traffic};

const AT_ONCE: Duration = Duration::ZERO;
const RESET: Duration = ms(10_000);

/// A cost of 1,000 that comes back all at once, in 10 s.
fn window(remaining: u64) -> Quota {
    Quota::cost()
        .with_limit(1_000)
        .with_remaining(remaining)
        .with_reset(RESET)
}

/// A cost of 1,000 that comes back at 100 a second, so that its reserve is 10.
fn bucket(remaining: u64) -> Quota {
    Quota::cost()
        .with_limit(1_000)
        .with_remaining(remaining)
        .with_window(ms(10_000))
}

fn hear(told: &mut Told, quota: Quota, now: u64) {
    told.hear(&quota, &Traffic::default(), ms(now));
}

fn heard(quota: Quota, times: usize) -> Told {
    let mut told = Told::default();
    (0..times).for_each(|_| hear(&mut told, quota, 0));
    told
}

/// The most that an attempt could cost and still go at once.
fn spare(told: &Told) -> u64 {
    (1..=1_000)
        .take_while(|cost| told.turn(*cost) == AT_ONCE)
        .count() as u64
}

#[test]
fn rivals_are_taken_to_spend_as_much_as_this_process() {
    let mut told = heard(window(900), 1);
    assert_eq!(spare(&told), 900);
    told.share_with(2.0);
    assert_eq!(spare(&told), 300);
    told.take(100, 1.0, ms(0));
    assert_eq!(spare(&told), 200);
}

#[test]
fn rivals_are_taken_to_run_as_much_that_a_reply_has_not_counted() {
    let (mut told, traffic) = (Told::default(), Traffic::default());
    told.share_with(2.0);
    traffic.begin(100);
    told.hear(&window(900), &traffic, ms(0));
    assert_eq!(spare(&told), 200);
}

#[test]
fn turn_that_is_given_back_can_be_spent_again() {
    let mut told = heard(window(500), 1);
    told.take(200, 1.0, ms(0));
    assert_eq!(spare(&told), 300);
    told.give_back(200);
    assert_eq!(spare(&told), 500);
}

#[test]
fn window_fills_at_its_reset_and_no_sooner() {
    for (now, left) in [(9_999, 400), (10_000, 900), (20_000, 900)] {
        let mut told = heard(window(500), 1);
        told.take(100, 1.0, ms(now));
        assert_eq!(spare(&told), left, "at {now}");
    }
}

#[test]
fn bucket_keeps_a_tenth_of_a_second_unspent() {
    let mut told = Told::default();
    hear(&mut told, bucket(100), 5_000);
    for (cost, turn) in [(50, AT_ONCE), (90, AT_ONCE), (190, ms(6_000))] {
        assert_eq!(told.turn(cost), turn, "for {cost}");
    }
}

#[test]
fn attempt_that_weighs_nothing_does_not_wait_for_the_reserve() {
    let told = heard(bucket(0), 1);
    assert_eq!(told.turn(90), ms(1_000));
    assert_eq!(told.turn(0), AT_ONCE);
    assert_eq!(told.turn(1_001), AT_ONCE);
}

#[test]
fn bucket_that_repeats_itself_twice_keeps_back_an_attempt_and_a_half_more() {
    assert_eq!(heard(bucket(110), 2).turn(200), ms(1_000));
    assert_eq!(heard(bucket(110), 3).turn(200), ms(4_000));
}

#[test]
fn bucket_may_repeat_itself_four_times_and_twice_more_for_each_running_attempt() {
    for (running, bearable) in [(0, 4), (1, 6), (3, 10)] {
        let (mut told, traffic) = (Told::default(), Traffic::default());
        (0..running).for_each(|_| _ = traffic.begin(1));
        (0..=bearable).for_each(|_| told.hear(&bucket(500), &traffic, ms(0)));
        assert_eq!(told.pace(true), Some(100.0), "{running} running");
        told.hear(&bucket(500), &traffic, ms(0));
        assert_eq!(told.pace(true), None, "{running} running");
    }
}

#[test]
fn rejection_confirms_a_quota_that_is_used_up_or_disbelieved() {
    // What is left, how often that is heard before the rejection, and the turn once it has
    // stood still for long.
    for (remaining, times, turn) in [(0, 1, RESET), (0, 2, RESET), (5, 3, RESET), (5, 2, AT_ONCE)] {
        let mut told = heard(window(remaining), times);
        told.rejected();
        (0..5).for_each(|_| hear(&mut told, window(remaining), 0));
        assert_eq!(told.turn(100), turn, "{remaining} left, {times} times");
    }
}

#[test]
fn forecast_ignores_a_quota_that_stands_still() {
    assert_eq!(heard(window(0), 1).last_turn(0.0, 0.0, 100, ms(0)), RESET);
    assert_eq!(heard(window(0), 2).last_turn(0.0, 0.0, 100, ms(0)), AT_ONCE);
}

#[test]
fn quota_is_forgotten_after_65_seconds_without_news() {
    let told = heard(window(0), 1);
    for (now, is_forgotten, turn) in [(65_000, false, RESET), (65_001, true, AT_ONCE)] {
        assert_eq!(told.is_empty(ms(now)), is_forgotten, "at {now}");
        assert_eq!(told.last_turn(0.0, 0.0, 100, ms(now)), turn, "at {now}");
    }
}

#[test]
fn replies_raise_the_mirror_by_no_more_than_recent_attempts_leave() {
    let mut told = heard(window(500), 1);
    told.take(300, 1.0, ms(0));
    told.take(100, 1.0, ms(0));
    for (remaining, left) in [(900, 500), (800, 500), (450, 450)] {
        hear(&mut told, window(remaining), 0);
        assert_eq!(spare(&told), left, "told of {remaining}");
    }
}

#[test]
fn attempts_fade_from_recent_over_the_time_of_a_call() {
    // A call is taken to last a tenth of a second at least.
    for (call_time, later, share) in [
        (2.0, 2_000, 1.0 / E),
        (2.0, 4_000, 1.0 / E / E),
        (0.0, 100, 1.0 / E),
    ] {
        let mut told = heard(window(500), 1);
        told.take(400, call_time, ms(0));
        told.take(0, call_time, ms(later));
        let recent = told.0[0].recent;
        assert!((recent / 400.0 - share).abs() < 1e-9, "{recent} at {later}");
    }
}

#[test]
fn what_was_let_through_fades_though_a_reply_follows_each_attempt() {
    let mut told = heard(window(500), 1);
    for second in 0..50 {
        told.take(10, 1.0, ms(second * 1_000));
        let remaining = 400 - second;
        hear(&mut told, window(remaining), (second + 1) * 1_000);
    }
    // Only the last few attempts can be missing from a reply's count.
    hear(&mut told, window(900), 50_000);
    assert!((880..=890).contains(&spare(&told)), "{}", spare(&told));
}

#[test]
fn cost_that_one_quota_could_never_hold_still_waits_for_a_larger() {
    let mut told = heard(window(0), 1);
    hear(&mut told, bucket(100).with_limit(100), 0);
    assert_eq!(told.last_turn(0.0, 0.0, 500, ms(0)), RESET);
}
