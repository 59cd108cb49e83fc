use std::time::Duration;

use super::{Flow, Pacer};
use crate::caller::assert_near;

const START: Duration = Duration::from_secs(10);

fn at(millis: u64) -> Duration {
    START + Duration::from_millis(millis)
}

/// A quarter of a flow that has dealt 40 by `START`.
fn pacer(own_pace: f64, credit: f64) -> Pacer {
    let flow = Flow {
        from: START,
        dealt: 40.0,
        pace: 4.0 * own_pace,
    };
    Pacer::new(flow, 0.25, credit, START)
}

#[test]
fn turn_comes_when_its_share_has_made_up_the_weight() {
    for (credit, weight, turn) in [
        (3.0, 2.0, Duration::ZERO),
        (2.0, 2.0, Duration::ZERO),
        (0.0, 0.0, Duration::ZERO),
        (1.0, 4.0, at(300)),
        (-2.0, 0.0, at(200)),
    ] {
        assert_eq!(
            pacer(10.0, credit).turn(weight),
            turn,
            "{weight} of {credit}"
        );
    }
}

#[test]
fn weight_that_is_given_back_brings_the_turn_forward() {
    let mut pacer = pacer(10.0, 2.0);
    pacer.take(5.0, START);
    assert_eq!(pacer.turn(4.0), at(700));
    pacer.give_back(5.0);
    assert_eq!(pacer.turn(4.0), at(200));
}

#[test]
fn usual_weight_moves_an_eighth_of_the_way_to_each() {
    let mut pacer = pacer(10.0, 0.0);
    for (weight, usual) in [(17.0, 3.0), (11.0, 4.0), (0.0, 3.5)] {
        pacer.take(weight, START);
        assert_near(pacer.usual, usual);
    }
}

#[test]
fn saves_for_one_attempt_and_a_late_timer() {
    // The timer's 30 ms are worth three turns.
    for (credit, wanted, millis, saved) in [
        (0.0, 0.0, 20, 2.0),
        (0.0, 0.0, 1000, 4.0),
        (0.0, 50.0, 1000, 53.0),
        (20.0, 0.0, 1000, 20.0),
    ] {
        let mut pacer = pacer(100.0, credit);
        pacer.accrue(wanted, at(millis));
        assert_near(pacer.credit, saved);
    }
}

#[test]
fn pays_back_what_it_ran_ahead_only_if_the_flow_continues() {
    // The fleet was held from `START` for two seconds, and it hears of that after one.
    let held = Flow {
        from: at(2000),
        dealt: 40.0,
        pace: 40.0,
    };
    for (continues, turn) in [(true, at(3100)), (false, at(2100))] {
        let mut pacer = pacer(10.0, 0.0);
        pacer.take(10.0, at(1000));
        pacer.follow(held, continues, at(1000));
        assert_eq!(pacer.turn(1.0), turn);
    }
}

#[test]
fn slowdown_drops_savings_and_whole_debts_and_then_skips_a_turn() {
    for (own_pace, credit, left) in [
        // It skips a turn and the three of a late timer.
        (100.0, 0.5, -3.5),
        (100.0, 50.0, 0.0),
        (100.0, -7.25, -3.25),
        // A quarter of a second is only half a turn.
        (2.0, 0.75, 0.25),
    ] {
        let mut pacer = pacer(own_pace, credit);
        pacer.slow_down(0.0, START);
        assert_near(pacer.credit, left);
    }
}

#[test]
fn appetite_is_the_part_of_its_income_that_it_had_room_for() {
    let mut pacer = pacer(100.0, 1.0);
    // Ten come in each time, and it can hold four.
    pacer.accrue(0.0, at(100));
    assert_near(pacer.appetite(), 0.3);
    pacer.accrue(0.0, at(200));
    assert_near(pacer.appetite(), 0.0);
    pacer.accrue(50.0, at(300));
    assert_near(pacer.appetite(), 1.0);
}

#[test]
fn appetite_with_no_income_is_whether_it_lacks_a_turn() {
    let appetites = [0.5, 1.0, 2.0].map(|credit| pacer(10.0, credit).appetite());
    assert_eq!(appetites, [1.0, 0.0, 0.0]);
}

#[test]
fn only_a_member_that_is_ready_is_staggered() {
    for (credit, left) in [(9.0, 1.0), (4.0, 1.0), (3.0, 3.0)] {
        let mut pacer = pacer(10.0, credit);
        pacer.stagger(4.0, 0.25);
        assert_near(pacer.credit, left);
    }
}

#[test]
fn falls_in_a_quarter_of_the_shorter_way_to_its_place() {
    // Its share of what was dealt is ten turns.
    for (place, drift, pulled) in [(0.3, 9.2, 9.15), (0.9, 8.6, 8.7), (0.5, 9.0, 9.0)] {
        let mut pacer = pacer(10.0, 0.5);
        assert_near(pacer.drift(place), drift);
        pacer.fall_in(place);
        assert_near(pacer.drift(place), pulled);
    }
}

#[test]
fn grant_replaces_the_one_before_but_not_what_was_earned() {
    for (credit, burst, left) in [
        (1.0, 20.0, 20.0),
        (50.0, 20.0, 20.0),
        (50.0, 0.0, 4.0),
        (2.0, 0.0, 2.0),
    ] {
        let mut pacer = pacer(100.0, credit);
        pacer.grant(burst, 1.0);
        assert_near(pacer.credit, left);
    }
}
