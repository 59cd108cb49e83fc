//! What the floor comes out as.

use super::*;

/// A window of four seconds, that is believed throughout.
const WINDOW: Option<(f64, Duration)> = Some((4.0, Duration::MAX));

#[test]
fn floor_is_what_was_accepted_between_two_rejections() {
    let mut meter = searching(Unit::Request);
    assert_near(slow(&mut meter, refusal(40.0, 4.0), NO_BURST), 10.0);
    assert_near(slow(&mut meter, refusal(64.0, 7.0), NO_BURST), 8.0);
    assert_eq!(meter.measured, Some(8.0));
    assert_eq!(meter.spell, (24.0, 3.0));
}

#[test]
fn only_refusals_of_attempts_since_the_mark_are_discounted() {
    let mut meter = searching(Unit::Cost);
    meter.discount(0.0, 7.0);
    meter.mark(at(1.0), 20.0);
    meter.discount(19.0, 1.0);
    assert_eq!(meter.accepted_before(50.0), 30.0);
    meter.discount(20.0, 4.0);
    assert_eq!(meter.accepted_before(50.0), 26.0);
    assert_eq!(meter.accepted_before(22.0), 0.0);
}

#[test]
fn floor_makes_up_for_what_noise_rejected() {
    let mut meter = searching(Unit::Request);
    meter.slow(refusal(40.0, 4.0), 0.2, NO_BURST, at(4.0));
    assert_near(meter.floor().unwrap(), 12.5);
}

#[test]
fn burst_does_not_put_the_floor_over_the_pace() {
    for seconds in [0.0, 1.0] {
        let mut meter = searching(Unit::Request);
        meter.pace = Some(8.0);
        assert_near(slow(&mut meter, refusal(40.0, seconds), NO_BURST), 8.0);
    }
}

#[test]
fn floor_is_at_least_a_usual_attempt_in_four_minutes() {
    let scale = Scale {
        usual: 120.0,
        ..NO_BURST
    };
    assert_near(
        slow(&mut searching(Unit::Cost), refusal(0.0, 4.0), scale),
        0.5,
    );
}

#[test]
fn lull_is_no_sign_of_a_lower_limit_nor_of_a_higher() {
    for (lull, floor) in [(0.0, 5.0), (3.0, 8.0), (6.0, 10.0), (9.0, 10.0)] {
        let mut meter = cruising(Unit::Request, 10.0, SETTLED);
        meter.mark.lull = lull;
        assert_near(slow(&mut meter, refusal(40.0, 8.0), NO_BURST), floor);
    }
}

#[test]
fn last_floor_counts_for_eight_usual_costs_or_one_window() {
    // Either is four seconds at 200, beside the latest six at 100.
    let scale = Scale {
        usual: 100.0,
        ..NO_BURST
    };
    for (unit, window, measured_over, floor, seconds) in [
        (Unit::Cost, None, 30.0, 140.0, 10.0),
        (Unit::Cost, None, 2.0, 125.0, 8.0),
        (Unit::Request, WINDOW, 30.0, 140.0, 10.0),
        (Unit::Request, WINDOW, 2.0, 125.0, 8.0),
        (Unit::Request, None, 30.0, 100.0, 6.0),
    ] {
        let mut meter = cruising(unit, 200.0, SETTLED);
        (meter.window, meter.measured_over) = (window, measured_over);
        assert_near(slow(&mut meter, refusal(600.0, 6.0), scale), floor);
        assert_near(meter.measured_over, seconds);
    }
}

#[test]
fn last_floor_outlives_its_curve_only_with_a_window() {
    for (window, floor) in [(WINDOW, 140.0), (None, 100.0)] {
        let mut meter = searching(Unit::Request);
        (meter.window, meter.measured, meter.measured_over) = (window, Some(200.0), 30.0);
        assert_near(slow(&mut meter, refusal(600.0, 6.0), NO_BURST), floor);
    }
}

#[test]
fn last_floor_counts_beside_the_busy_part_of_a_span() {
    let mut meter = cruising(Unit::Request, 200.0, SETTLED);
    (meter.window, meter.measured_over, meter.mark.lull) = (WINDOW, 30.0, 14.0);
    assert_near(slow(&mut meter, refusal(600.0, 20.0), NO_BURST), 140.0);
}

#[test]
fn pace_far_over_the_floor_raises_it_by_a_cube_root() {
    // The first 15% over does not count, and nor does more than twice that pace.
    for (pace, floor) in [
        (10.0, 10.0),
        (11.5, 10.0),
        (11.5 * 1.331, 11.0),
        (100.0, 2000.0_f64.cbrt()),
    ] {
        let mut meter = cruising(Unit::Request, 10.0, SETTLED);
        meter.pace = Some(pace);
        assert_near(slow(&mut meter, refusal(40.0, 4.0), NO_BURST), floor);
    }
}

#[test]
fn floor_is_not_raised_after_a_search_in_a_window_or_at_a_settled_cost() {
    for (mut meter, window, floor) in [
        (searching(Unit::Request), None, 10.0),
        (searching(Unit::Cost), None, 10.0),
        (cruising(Unit::Request, 10.0, OUTGROWN), WINDOW, 10.0),
        (cruising(Unit::Request, 10.0, OUTGROWN), None, 11.0),
        (cruising(Unit::Cost, 10.0, SETTLED), None, 10.0),
        (cruising(Unit::Cost, 10.0, OUTGROWN), None, 11.0),
    ] {
        (meter.pace, meter.window, meter.measured_over) = (Some(11.5 * 1.331), window, 30.0);
        assert_near(slow(&mut meter, refusal(40.0, 4.0), NO_BURST), floor);
    }
}

#[test]
fn yield_counts_half_the_refused_attempt_and_none_of_a_lull() {
    let refusal = Refusal {
        weight: 6.0,
        ..refusal(17.0, 6.0)
    };
    for (rounds, yielded) in [(SETTLED, Some(0.5)), (OUTGROWN, None)] {
        let mut meter = cruising(Unit::Cost, 10.0, rounds);
        meter.mark.lull = 2.0;
        assert_eq!(meter.yielded(refusal), yielded);
    }
}

#[test]
fn lull_after_the_refused_attempt_is_no_sign_that_the_limit_fell() {
    let mut meter = cruising(Unit::Request, 10.0, SETTLED);
    meter.mark.lull = 2.0;
    assert!(!meter.fell(refusal(9.0, 1.0)));
}

#[test]
fn limit_fell_if_it_rejects_at_rest_or_yields_a_tenth_less_or_only_two_requests() {
    for (unit, floor, rounds, accepted, fell) in [
        (Unit::Request, 10.0, RESTING, 100.0, true),
        (Unit::Request, 10.0, SETTLED, 100.0, false),
        (Unit::Cost, 10.0, SETTLED, 89.5, false),
        (Unit::Cost, 10.0, SETTLED, 89.0, true),
        (Unit::Cost, 10.0, OUTGROWN, 50.0, false),
        (Unit::Request, 0.2, SETTLED, 2.0, true),
        (Unit::Request, 0.2, SETTLED, 3.0, false),
        (Unit::Cost, 0.2, SETTLED, 2.0, false),
    ] {
        assert_eq!(
            cruising(unit, floor, rounds).fell(refusal(accepted, 10.0)),
            fell,
            "{unit:?}: {accepted} accepted, {rounds} rounds along from {floor}"
        );
    }
}
