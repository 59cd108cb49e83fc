//! Whose turn has come, and what is made of turns that nobody takes.

use super::{
    COSTS, Meter, REQUESTS, Scale, Unit, assert_near, costs, cruise, ms, requests, search,
};

#[test]
fn new_meter_holds_nobody_back_and_measures_from_its_birth() {
    let mut meter = Meter::new(Unit::Cost, ms(5_000));
    meter.take(300.0, COSTS, ms(6_000));
    assert_eq!(meter.turn(1e9), ms(0));
    assert_eq!(meter.span(1e9, COSTS), 0.0);
    assert!(!meter.is_busy(COSTS));
    assert!(!meter.has_rested(ms(600_000)));
    assert_eq!((meter.sent(), meter.marked_at()), (300.0, ms(5_000)));
}

#[test]
fn attempt_waits_for_what_it_lacks_but_a_minute_at_most() {
    for (saved, weight, turn) in [
        (0.0, 200.0, 7_000),
        (150.0, 200.0, 5_500),
        (200.0, 200.0, 0),
        (-100.0, 200.0, 8_000),
        (-100.0, 0.0, 0),
        (0.0, 5_900.0, 64_000),
        (0.0, 9_000.0, 65_000),
    ] {
        let mut meter = costs(cruise(100.0, 1.0));
        (meter.at, meter.level) = (ms(5_000), saved);
        assert_eq!(meter.turn(weight), ms(turn), "{weight} from {saved}");
    }
}

#[test]
fn meter_has_rested_a_minute_after_its_last_attempt() {
    let mut meter = requests(cruise(1.0, 1.0));
    meter.take(1.0, REQUESTS, ms(1_000));
    assert!(!meter.has_rested(ms(60_999)));
    assert!(meter.has_rested(ms(61_000)));
}

#[test]
fn turn_that_is_missed_by_a_timers_tick_is_made_up() {
    // The turn is at one second.
    for (taken, next) in [(1_000, 2_000), (1_020, 2_000), (1_500, 2_480)] {
        let mut meter = costs(cruise(100.0, 1.0));
        meter.take(100.0, COSTS, ms(taken));
        assert_eq!(meter.turn(100.0), ms(next), "taken at {taken}");
    }
}

#[test]
fn turn_is_unused_once_it_is_more_than_a_timers_tick_late() {
    // With 2 saved, the turn is at 980 ms.
    for (taken, is_busy) in [(980, true), (1_000, true), (1_001, false)] {
        let mut meter = costs(cruise(100.0, 1.0));
        meter.level = 2.0;
        meter.take(100.0, COSTS, ms(taken));
        assert_eq!(meter.is_busy(COSTS), is_busy, "taken at {taken}");
    }
}

#[test]
fn unused_turn_is_remembered_for_four_gaps_and_at_least_a_second() {
    for (pace, remembered) in [(50.0, 8_000), (1_000.0, 1_000)] {
        let mut meter = costs(cruise(pace, 1.0));
        (meter.slack, meter.at) = (Some(ms(0)), ms(remembered));
        assert!(!meter.is_busy(COSTS), "at {pace} a second");
        meter.at += ms(1);
        assert!(meter.is_busy(COSTS), "at {pace} a second");
    }
}

#[test]
fn silence_is_a_lull_after_four_gaps_and_at_least_a_second() {
    for (curve, weight, silence, lull) in [
        (cruise(50.0, 1.0), 100.0, 8_000, 0.0),
        (cruise(50.0, 1.0), 100.0, 10_000, 2.0),
        // A large attempt has its own gap, and a small one the usual.
        (cruise(50.0, 1.0), 200.0, 20_000, 4.0),
        (cruise(50.0, 1.0), 10.0, 10_000, 2.0),
        (cruise(1_000.0, 1.0), 100.0, 3_000, 2.0),
        (search(50.0), 100.0, 3_000, 2.0),
    ] {
        let mut meter = costs(curve);
        meter.take(weight, COSTS, ms(silence));
        assert_near(meter.mark.lull, lull);
    }
}

#[test]
fn turn_that_is_given_back_is_free_for_the_next_and_not_accepted() {
    let mut meter = costs(cruise(100.0, 1.0));
    meter.take(100.0, COSTS, ms(1_000));
    meter.give_back(0.0, 100.0);
    assert_eq!(meter.turn(100.0), ms(0));
    assert_eq!(meter.turn(200.0), ms(2_000));
    assert_eq!(meter.accepted_before(meter.sent()), 0.0);
}

#[test]
fn turn_that_is_given_back_does_not_add_to_a_new_curves_first() {
    let mut meter = costs(cruise(100.0, 1.0));
    meter.take(100.0, COSTS, ms(1_000));
    meter.search(100.0, COSTS, ms(2_000));
    meter.give_back(0.0, 100.0);
    assert_eq!(meter.turn(100.0), ms(0));
    assert_eq!(meter.turn(200.0), ms(3_000));
}

#[test]
fn hold_saves_up_at_the_floor_between_one_attempt_and_a_burst() {
    let scale = Scale {
        burst: 1_000.0,
        ..COSTS
    };
    for (curve, held, saved) in [
        (cruise(100.0, 1.0), 250, 100.0),
        (cruise(100.0, 1.0), 3_000, 350.0),
        (cruise(100.0, 1.0), 60_000, 1_000.0),
        (search(100.0), 3_000, 100.0),
    ] {
        let mut meter = costs(curve);
        (meter.level, meter.rounds) = (50.0, 2.0);
        meter.restart(scale, ms(held));
        assert_near(meter.level, saved);
        assert_eq!((meter.curve, meter.rounds), (curve, 0.0));
    }
}

#[test]
fn lifting_a_hold_never_puts_a_turn_off() {
    for (lifted, turn) in [(4_000, 5_000), (20_000, 11_000)] {
        let mut meter = costs(cruise(100.0, 1.0));
        meter.restart(COSTS, ms(10_000));
        meter.resume(ms(lifted));
        assert_eq!(meter.turn(200.0), ms(turn));
    }
}

#[test]
fn phase_brings_the_first_turn_of_an_inherited_pace_nearer() {
    for (phase, gaps) in [(0.0, 1.0), (0.25, 0.75)] {
        let mut meter = Meter::new(Unit::Cost, ms(0));
        meter.take_over(50.0, phase, COSTS, ms(0));
        assert_eq!(meter.floor(), Some(50.0));
        let gap = 100.0 / meter.pace().unwrap();
        assert_near(meter.turn(100.0).as_secs_f64(), gaps * gap);
    }
}

#[test]
fn attempt_that_is_seen_late_leaves_no_turn_unused() {
    for seen in [2_500, 10_000] {
        let mut meter = costs(cruise(50.0, 1.0));
        meter.leave_no_slack(COSTS, ms(seen));
        assert_eq!(meter.turn(100.0), ms(seen + 2_000));
        meter.take(100.0, COSTS, ms(seen));
        assert!(meter.is_busy(COSTS));
    }
}

#[test]
fn pause_keeps_the_next_turn_for_that_long_and_at_least_a_gap() {
    for (seconds, turn) in [(2.0, 2_000), (0.1, 250)] {
        let mut meter = requests(cruise(4.0, 1.0));
        meter.level = 1.0;
        meter.pause(seconds);
        assert_eq!(meter.turn(1.0), ms(turn));
    }
}

#[test]
fn line_passes_at_the_floor_until_that_is_outgrown() {
    let mut meter = costs(cruise(200.0, 1.0));
    (meter.rounds, meter.pace) = (0.0, Some(100.0));
    assert_near(meter.span(10.0, COSTS), 5.0);
    (meter.rounds, meter.pace) = (3.0, Some(400.0));
    assert_near(meter.span(10.0, COSTS), 2.5);
}

#[test]
fn line_passes_ever_faster_in_a_search() {
    // In a round of two seconds the pace grows from 4 attempts a second to 16. The mean of such
    // growth is its rise over the logarithm of its ratio.
    let scale = Scale { lag: 1.0, ..COSTS };
    let mean = 12.0 / 4.0_f64.ln();
    assert_near(costs(search(400.0)).span(2.0 * mean, scale), 2.0);
}
