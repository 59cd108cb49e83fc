//! What a part says of turns and limits.

mod news;

use std::task::Waker;
use std::time::Duration;

use super::super::super::known::{Allowance, Limits};
use super::super::format::Orders;
use super::super::member::tests::rig::FREE;
use super::Part;
use crate::caller::ms as at;

/// At half of the pace, a turn comes in 200 ms.
const PACED: Orders = Orders {
    paces: [Some(10.0), None],
    ..FREE
};
/// At half of the pace, 50 come in a second.
const COSTED: Orders = Orders {
    paces: [None, Some(100.0)],
    ..FREE
};

fn millis(time: Duration) -> u64 {
    (time.as_secs_f64() * 1000.0).round() as u64
}

const fn held(seconds: f64) -> Orders {
    Orders {
        hold: Some(seconds),
        ..FREE
    }
}

/// It has half of each limit.
fn knowing(limits: Limits) -> Part {
    let mut part = Part::new(7, 0.5, &limits, Waker::noop().clone());
    part.begin(&limits, at(0));
    part.phase = 0.25;
    part
}

fn following(orders: Orders) -> Part {
    let mut part = knowing(Limits::NONE);
    part.follow(at(0), orders, None, at(0));
    part
}

fn with_slots(mut part: Part, permit: u64) -> Part {
    part.slots.set_limit(Some(8), |_| permit);
    part
}

fn a_second(requests: Option<u64>, cost: Option<u64>) -> Limits {
    let period = at(1000);
    let [requests, cost] = [requests, cost].map(|it| {
        [
            it.map(|amount| Allowance { amount, period }),
            None,
            None,
            None,
        ]
    });
    Limits {
        requests,
        cost,
        running: None,
    }
}

#[test]
fn known_limit_on_attempts_at_once_begins_with_one_slot() {
    let part = knowing(Limits {
        running: Some(8),
        ..Limits::NONE
    });
    assert_eq!((part.running_limit(), part.permit()), (Some(8), Some(1)));
    let part = knowing(Limits::NONE);
    assert_eq!((part.running_limit(), part.permit()), (None, None));
}

#[test]
fn forecast_needs_a_line_a_measured_pace_and_no_slots() {
    let unsettled = Orders {
        are_settled: false,
        ..PACED
    };
    assert!(knowing(Limits::NONE).foretells(1));
    assert!(following(PACED).foretells(1));
    assert!(!following(PACED).foretells(0));
    assert!(!following(unsettled).foretells(1));
    assert!(!with_slots(following(PACED), 2).foretells(1));
}

#[test]
fn pace_slot_or_hold_is_a_limit() {
    assert!(following(FREE).sets_no_limit(at(0)));
    assert!(!following(PACED).sets_no_limit(at(0)));
    assert!(!following(COSTED).sets_no_limit(at(0)));
    assert!(!with_slots(following(FREE), 2).sets_no_limit(at(0)));
    assert!(!following(held(5.0)).sets_no_limit(at(4999)));
    assert!(following(held(5.0)).sets_no_limit(at(5000)));
}

#[test]
fn paces_are_those_of_the_latest_orders() {
    let mut part = knowing(Limits::NONE);
    assert!(!part.is_led());
    for orders in [PACED, COSTED, FREE] {
        part.follow(at(0), orders, None, at(0));
        assert!(part.is_led());
        assert_eq!([part.pace(false), part.pace(true)], orders.paces);
    }
}

#[test]
fn later_of_the_two_holds_stands() {
    for (imposed, until) in [(3000, 5000), (7000, 7000)] {
        let mut part = following(held(5.0));
        part.impose(at(imposed));
        assert_eq!(part.held_until(), Some(at(until)));
        assert_eq!(part.turn(1), at(until));
    }
}

#[test]
fn leaders_hold_is_sure_once_it_has_stood_for_a_second() {
    let mut part = following(held(5.0));
    part.impose(at(2000));
    part.follow(at(0), held(5.0), None, at(500));
    assert_eq!(part.surely_held_until(at(999)), at(2000));
    assert_eq!(part.surely_held_until(at(1000)), at(5000));

    part.follow(at(0), held(8.0), None, at(1500));
    assert_eq!(part.surely_held_until(at(2499)), at(2000));
    assert_eq!(part.surely_held_until(at(2500)), at(8000));
}

#[test]
fn hold_has_grown_if_it_is_new_or_over_100_ms_longer() {
    // The one before ends at 5,000.
    let cases = [
        (1000, 4000, false),
        (1000, 5100, false),
        (1000, 5101, true),
        (4999, 5050, false),
        (5000, 5050, true),
        (6000, 6000, false),
    ];
    for (now, until, grew) in cases {
        let grown = following(held(5.0)).follow(at(until), held(0.0), None, at(now));
        assert_eq!(grown, grew, "to {until} at {now}");
    }
    assert!(!following(held(5.0)).follow(at(0), FREE, None, at(0)));
}

#[test]
fn share_of_each_pace_spaces_the_turns() {
    let cases = [
        (following(PACED), 200, 800),
        (following(COSTED), 400, 1600),
        (knowing(a_second(Some(10), None)), 200, 800),
        (knowing(a_second(None, Some(100))), 400, 1600),
    ];
    for (mut part, next, fourth) in cases {
        assert_eq!(part.turn(1), Duration::ZERO);
        part.take(1, at(0));
        assert_eq!(millis(part.turn(20)), next);
        assert_eq!(millis(part.expected(3, 60.0, 20)), fourth);
        part.give_back(1);
        assert_eq!(part.turn(1), Duration::ZERO);
    }
}

#[test]
fn forecast_grows_with_a_line_that_costs_more_than_the_allowance() {
    let mut part = knowing(a_second(None, Some(100)));
    part.take(1, at(0));
    let waits = [100.0, 200.0].map(|before| millis(part.expected(3, before, 20)));
    // Half a share lets 100 through in two seconds.
    assert_eq!(waits[1], waits[0] + 2000);
}

#[test]
fn known_limit_begins_only_once() {
    let limits = a_second(Some(10), None);
    let mut part = knowing(limits);
    part.take(1, at(0));
    part.begin(&limits, at(100));
    assert_eq!(millis(part.turn(1)), 200);
}

#[test]
fn attempt_that_could_never_fit_weighs_nothing_at_a_learned_pace_and_all_of_a_known_limit() {
    let mut part = knowing(a_second(Some(10), Some(5000)));
    let paces = [Some(10.0), Some(100.0)];
    part.follow(at(0), Orders { paces, ..FREE }, None, at(0));
    let cases = [
        (5000, [1.0, 5000.0, 1.0, 5000.0]),
        (7500, [1.0, 7500.0, 1.0, 5000.0]),
        (7501, [1.0, 0.0, 1.0, 5000.0]),
    ];
    for (cost, expected) in cases {
        let mut weights = Vec::new();
        part.each_pacer(cost, |_, weight| weights.push(weight));
        assert_eq!(weights, expected);
    }
}

#[test]
fn member_that_is_calling_joins_a_pace_at_its_phase() {
    let mut waiting = knowing(Limits::NONE);
    waiting.follow(at(0), PACED, Some(1), at(0));
    assert_eq!(millis(waiting.turn(1)), 150);

    for (now, turn) in [(999, 1149), (1000, 0)] {
        let mut part = knowing(Limits::NONE);
        part.take(1, at(0));
        part.follow(at(now), PACED, None, at(now));
        assert_eq!(millis(part.turn(1)), turn);
    }
}

#[test]
fn waiting_member_leaves_a_hold_at_its_phase() {
    for (head, turn) in [(None, 5000), (Some(1), 5150)] {
        let (mut part, hold) = (following(PACED), Some(5.0));
        part.follow(at(0), Orders { hold, ..PACED }, head, at(0));
        assert_eq!(millis(part.turn(1)), turn);
    }
}

#[test]
fn what_another_leader_has_dealt_is_no_credit() {
    for (term, leader, turn) in [(1, 9, 200), (2, 9, 300), (1, 8, 300)] {
        let mut part = following(PACED);
        part.take(1, at(0));
        let orders = Orders {
            term,
            leader,
            dealt: [1.0, 0.0],
            ..PACED
        };
        part.follow(at(100), orders, None, at(100));
        assert_eq!(millis(part.turn(1)), turn);
    }
}

#[test]
fn slowdown_costs_the_turn_in_hand() {
    for (slowdowns, must_wait) in [(0, false), (1, true)] {
        let mut part = following(PACED);
        part.follow(at(0), Orders { slowdowns, ..PACED }, Some(1), at(0));
        assert_eq!(part.turn(1) > at(0), must_wait);
    }
}

#[test]
fn rejection_pauses_only_a_member_that_is_led_and_limited() {
    let cases = [
        (following(PACED), 1200),
        (following(COSTED), 1200),
        (with_slots(following(FREE), 2), 1200),
        (following(FREE), 0),
        (with_slots(knowing(Limits::NONE), 2), 0),
    ];
    for (mut part, turn) in cases {
        part.rejected(None, None, &mut None, at(1000));
        assert_eq!(millis(part.turn(1)), turn);
    }
}

#[test]
fn rejections_pause_it_once_in_two_seconds() {
    let mut part = following(PACED);
    for (now, turn) in [(0, 200), (1999, 200), (2000, 2200)] {
        part.rejected(None, None, &mut None, at(now));
        assert_eq!(millis(part.turn(1)), turn);
    }
}
