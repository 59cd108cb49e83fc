//! What the server had in hand when it refused. Here it had accepted 400 in four seconds.

use super::*;

const DEEP: Scale = Scale {
    burst: 1000.0,
    ..NO_BURST
};

fn refused(weight: f64, hint: Option<f64>) -> Refusal {
    let hint = hint.map(Duration::from_secs_f64);
    Refusal {
        weight,
        hint,
        ..refusal(400.0, 4.0)
    }
}

/// The stock at a rejection, as it is kept for the next.
fn stock(mut meter: Meter, pace: Option<f64>, refusal: Refusal, scale: Scale) -> f64 {
    meter.pace = pace;
    slow(&mut meter, refusal, scale);
    meter.mark.stock
}

#[test]
fn the_further_over_the_limit_the_less_was_in_hand() {
    for (pace, expected) in [
        (Some(100.0), 170.0),
        (Some(200.0), 100.0),
        (Some(400.0), 50.0),
        (None, 0.0),
    ] {
        let meter = searching(Unit::Cost);
        assert_near(stock(meter, pace, refused(200.0, None), DEEP), expected);
    }
}

#[test]
fn no_more_was_in_hand_than_a_burst() {
    let scale = Scale {
        burst: 30.0,
        ..NO_BURST
    };
    let meter = searching(Unit::Cost);
    assert_near(stock(meter, Some(400.0), refused(200.0, None), scale), 30.0);
}

#[test]
fn stock_came_in_at_the_floor_unless_that_was_outgrown() {
    for (rounds, expected) in [(SETTLED, 25.0), (OUTGROWN, 50.0)] {
        let meter = cruising(Unit::Cost, 50.0, rounds);
        assert_near(
            stock(meter, Some(400.0), refused(200.0, None), DEEP),
            expected,
        );
    }
}

#[test]
fn hint_tells_how_much_of_a_large_attempt_was_lacking() {
    for (at_mark, hint, expected) in [
        // 900 will have come in after six seconds, and so 300 in the last two.
        (0.0, 2.0, 200.0),
        (180.0, 2.0, 260.0),
        // It comes in no slower than it was accepted.
        (360.0, 2.0, 300.0),
        (0.0, 60.0, 0.0),
    ] {
        let mut meter = searching(Unit::Cost);
        meter.mark.stock = at_mark;
        assert_near(
            stock(meter, None, refused(500.0, Some(hint)), DEEP),
            expected,
        );
    }
}

#[test]
fn hint_is_too_coarse_for_an_attempt_of_a_seconds_worth() {
    let meter = searching(Unit::Cost);
    assert_near(
        stock(meter, Some(400.0), refused(100.0, Some(1.0)), DEEP),
        25.0,
    );
}

#[test]
fn stock_shortens_the_next_gap_only_if_that_is_over_a_second() {
    for (weight, level) in [(100.0, 0.0), (104.0, 26.0)] {
        let mut meter = searching(Unit::Cost);
        meter.pace = Some(400.0);
        slow(&mut meter, refused(weight, None), DEEP);
        assert_near(meter.level, level);
    }
}

#[test]
fn change_in_stock_counts_towards_the_floor_but_halves_it_at_most() {
    // It has 40 in hand now.
    for (at_mark, floor) in [(0.0, 110.0), (40.0, 100.0), (120.0, 80.0), (400.0, 50.0)] {
        let mut meter = searching(Unit::Cost);
        (meter.pace, meter.mark.stock) = (Some(400.0), at_mark);
        assert_near(slow(&mut meter, refused(160.0, None), DEEP), floor);
    }
}
