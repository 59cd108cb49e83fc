use std::time::Duration;

use super::Hold;
use crate::learn::tests::secs;
use crate::traffic::{Number, Traffic};

#[test]
fn hold_grows_only_past_its_end() {
    let grows: [fn(&mut Hold, Duration) -> bool; 2] = [Hold::impose, Hold::extend];
    for grow in grows {
        for (until, grew, end) in [(4.0, false, 5.0), (5.0, false, 5.0), (6.0, true, 6.0)] {
            let mut hold = Hold::default();
            hold.extend(secs(5.0));
            assert_eq!(grow(&mut hold, secs(until)), grew, "{until}");
            assert_eq!(hold.until(), Some(secs(end)));
        }
    }
}

#[test]
fn lifting_leaves_what_was_imposed() {
    let mut hold = Hold::default();
    hold.extend(secs(9.0));
    assert_eq!(hold.imposed(), None);

    hold.impose(secs(5.0));
    hold.lift(secs(1.0));
    assert_eq!(hold.imposed(), Some(secs(5.0)));
    assert_eq!(hold.until(), Some(secs(5.0)));
}

#[test]
fn long_hint_that_comes_unchanged_after_its_hold_is_a_stock_answer() {
    // Each hint holds for its length, from when it comes.
    let cases: [(&[(f64, f64)], Option<f64>); 7] = [
        (&[(3.0, 0.0)], None),
        (&[(3.0, 0.0), (3.0, 2.5)], None),
        (&[(3.0, 0.0), (3.0, 3.0)], Some(3.0)),
        (&[(3.0, 0.0), (3.0, 4.0), (3.0, 4.5)], Some(3.0)),
        (&[(2.5, 0.0), (2.5, 4.0)], None),
        (&[(3.0, 0.0), (5.0, 4.0)], None),
        (&[(3.0, 0.0), (5.0, 4.0), (5.0, 10.0), (5.0, 20.0)], None),
    ];
    for (hints, stock) in cases {
        let mut hold = Hold::default();
        for &(hint, at) in hints {
            hold.hinted(secs(hint), secs(at));
            hold.extend(secs(at + hint));
        }
        assert_eq!(hold.stock_hint(), stock.map(secs), "{hints:?}");
    }
}

/// A wave with so many successes that began `before` and `after` its first rejected attempt.
fn wave(is_early: bool, rejected: u32, before: u32, after: u32) -> Hold {
    let traffic = Traffic::default();
    let [earlier, first, later]: [Number; 3] = [1; 3].map(|cost| traffic.begin(cost).number);
    let mut hold = Hold::default();
    hold.begin_wave(first, is_early);
    (1..rejected).for_each(|_| hold.rejected(Some(later)));
    (0..before).for_each(|_| hold.succeeded(earlier));
    (0..after).for_each(|_| hold.succeeded(later));
    hold
}

#[test]
fn three_later_successes_show_that_the_server_is_open() {
    assert!(!wave(false, 5, 20, 2).is_open());
    assert!(wave(false, 5, 0, 3).is_open());
}

#[test]
fn lone_early_rejection_is_outweighed_by_any_eight_successes() {
    for (is_early, rejected, successes, is_outweighed) in [
        (true, 1, 8, true),
        (true, 1, 7, false),
        (true, 2, 8, false),
        (false, 1, 8, false),
    ] {
        let hold = wave(is_early, rejected, successes, 0);
        assert_eq!(hold.is_open(), is_outweighed, "{hold:?}");
        assert_eq!(hold.was_false_alarm(), is_outweighed, "{hold:?}");
    }
}

#[test]
fn three_later_successes_to_each_rejection_make_a_false_alarm() {
    for is_early in [false, true] {
        assert!(!wave(is_early, 2, 0, 5).was_false_alarm());
        assert!(wave(is_early, 2, 0, 6).was_false_alarm());
    }
}
