use super::CallTime;
use crate::caller::assert_near;

fn having_seen(times: &[f64]) -> CallTime {
    let mut call_time = CallTime::default();
    times.iter().for_each(|time| call_time.finished(*time));
    call_time
}

#[test]
fn enough_is_four_deviations_over_the_mean() {
    let cases: [(&[f64], f64, f64); 4] = [
        (&[], 0.0, 0.0),
        // One time deviates from nothing.
        (&[2.0], 2.0, 2.0),
        // They missed the mean before them by 0 and 6, and then by 0.
        (&[2.0, 8.0], 5.0, 17.0),
        (&[2.0, 8.0, 5.0], 5.0, 13.0),
    ];
    for (times, usual, enough) in cases {
        assert_near(having_seen(times).usual(), usual);
        assert_near(having_seen(times).enough(), enough);
    }
}

#[test]
fn new_time_always_counts_for_a_sixteenth() {
    let mut call_time = having_seen(&[2.0; 100]);
    call_time.finished(6.0);
    assert_near(call_time.usual(), 2.25);
}

#[test]
fn attempt_that_hung_is_capped_once_four_are_known() {
    assert_near(having_seen(&[2.0, 2.0, 2.0, 994.0]).usual(), 250.0);
    // It counts as 8.1 seconds.
    assert_near(having_seen(&[2.0, 2.0, 2.0, 2.0, 994.0]).usual(), 3.22);
}

#[test]
fn attempt_cut_short_counts_as_half_again_its_time_but_never_under_the_usual_time() {
    for (cut_at, usual) in [(8.0, 8.0), (1.0, 4.0)] {
        let mut call_time = having_seen(&[4.0]);
        call_time.cut_short(cut_at);
        assert_near(call_time.usual(), usual);
    }
}

#[test]
fn estimate_recovers_from_any_number_of_attempts_cut_short() {
    let mut call_time = CallTime::default();
    (0..30_000).for_each(|_| call_time.cut_short(10.0));
    assert_near(call_time.usual(), 15.0);
    (0..2_000).for_each(|_| call_time.finished(2.0));
    assert_near(call_time.usual(), 2.0);
    assert_near(call_time.enough(), 2.0);
}
