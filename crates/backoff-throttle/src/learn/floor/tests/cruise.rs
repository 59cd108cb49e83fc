//! The shape of the cruise that follows a measurement.

use super::*;

fn cruise(floor: f64, depth: f64, round: f64) -> Curve {
    Curve::Cruise {
        floor,
        depth,
        round,
    }
}

fn depth_and_round(meter: &Meter) -> (f64, f64) {
    match meter.curve {
        Curve::Cruise { depth, round, .. } => (depth, round),
        Curve::Search { .. } => panic!("it is not cruising"),
    }
}

#[test]
fn first_cruise_is_deep_and_short_and_agrees_with_nothing() {
    let mut meter = searching(Unit::Request);
    slow(&mut meter, refusal(40.0, 4.0), NO_BURST);
    assert_eq!(meter.curve, cruise(10.0, 0.3, 1.0));
    assert!(!meter.agreed);
}

#[test]
fn cruise_is_as_deep_as_its_floor_fell_within_bounds() {
    for (fall, depth) in [(-1.0, 0.04), (0.0, 0.04), (0.2, 0.2), (1.0, 0.3)] {
        let mut meter = cruising(Unit::Request, 10.0 * f64::exp2(fall), SETTLED);
        slow(&mut meter, refusal(40.0, 4.0), NO_BURST);
        assert_near(depth_and_round(&meter).0, depth);
    }
}

#[test]
fn floors_agree_within_about_a_fifth_unless_a_cost_had_outgrown_its_own() {
    for (unit, rounds, before, agreed) in [
        (Unit::Request, SETTLED, 12.0, true),
        (Unit::Request, SETTLED, 12.5, false),
        (Unit::Request, SETTLED, 8.5, true),
        (Unit::Request, SETTLED, 8.0, false),
        (Unit::Request, OUTGROWN, 10.0, true),
        (Unit::Cost, SETTLED, 10.0, true),
        (Unit::Cost, OUTGROWN, 10.0, false),
    ] {
        let mut meter = cruising(unit, before, rounds);
        slow(&mut meter, refusal(40.0, 4.0), NO_BURST);
        assert_eq!(
            meter.agreed, agreed,
            "{unit:?}: {rounds} rounds along from {before}"
        );
    }
}

#[test]
fn round_doubles_when_floors_agree_and_otherwise_halves_within_bounds() {
    for (before, round, next) in [
        (10.0, 1.5, 3.0),
        (10.0, 3.0, 4.0),
        (20.0, 3.0, 1.5),
        (20.0, 1.5, 1.0),
    ] {
        let mut meter = searching(Unit::Request);
        meter.curve = cruise(before, 0.1, round);
        slow(&mut meter, refusal(40.0, 4.0), NO_BURST);
        assert_eq!(
            depth_and_round(&meter).1,
            next,
            "from {before}, in rounds of {round}"
        );
    }
}

#[test]
fn eased_cruise_is_shallow_and_keeps_three_quarters_of_the_floor_before() {
    for (measured, floor) in [(10.0, 15.0), (18.0, 18.0)] {
        let mut meter = cruising(Unit::Request, measured, 0.0);
        meter.ease_from(20.0, NO_BURST);
        assert_eq!(meter.curve, cruise(floor, 0.04, 1.0));
        assert_eq!(meter.pace(), Some(meter.curve.pace(0.0)));
    }
}

#[test]
fn deepened_cruise_begins_as_far_under_its_floor_as_any() {
    let mut meter = cruising(Unit::Request, 10.0, 0.0);
    meter.deepen(NO_BURST);
    assert_eq!(meter.curve, cruise(10.0, 0.3, 1.0));
    assert_eq!(meter.pace(), Some(meter.curve.pace(0.0)));
}
