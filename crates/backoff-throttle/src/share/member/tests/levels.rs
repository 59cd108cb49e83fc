//! How a member says that things stand with it.

use super::super::super::super::Throttle;
use super::super::super::format::{Orders, WHOLE};
use super::rig::{Rig, at, levels, paced};

/// It has used the turn that it had in hand. A cost of 100 comes in each second, and it may save 3
/// more than its next caller needs.
fn drained() -> Rig {
    let rig = Rig::limited(Throttle::new().max_cost(100, at(1000)));
    rig.call(0);
    rig
}

#[test]
fn with_no_pace_any_caller_has_a_whole_appetite() {
    // Whether it is calling, whether it is hungry, and what runs.
    let cases: [(fn(&Rig), [u64; 3]); 5] = [
        (|_| {}, [0, 0, 0]),
        (|rig| rig.call(0), [0, 0, 0]),
        (|rig| rig.call(1), [1, 0, 0]),
        (|rig| _ = rig.begin(0), [1, 0, 1]),
        (|rig| rig.wait(1), [1, 1, 0]),
    ];
    for (callers, expected) in cases {
        let mut rig = Rig::new();
        callers(&rig);
        let it = levels(&rig.post(1000));
        assert_eq!([it.calling, it.hungry, it.running], expected);
        assert_eq!((it.members, it.appetite), (1, it.calling * WHOLE));
    }
}

#[test]
fn member_is_hungry_if_a_caller_waits_for_over_three_quarters_of_its_share() {
    for (cost, hungry, appetite) in [(47, 0, WHOLE / 2), (72, 0, WHOLE * 3 / 4), (73, 1, WHOLE)] {
        let mut rig = drained();
        rig.wait(cost);
        let it = levels(&rig.post(1000));
        assert_eq!((it.hungry, it.appetite), (hungry, appetite), "for {cost}");
    }
}

#[test]
fn appetite_is_that_for_the_tightest_limit() {
    let throttle = Throttle::new().max_requests(1, at(1000));
    let mut rig = Rig::limited(throttle.max_cost(100, at(1000)));
    rig.call(0);
    let it = levels(&rig.post(1000));
    assert_eq!((it.hungry, it.appetite), (0, WHOLE));
}

#[test]
fn seat_is_full_only_if_it_uses_all_that_a_hungry_member_may() {
    let cases = [
        (0.5, WHOLE / 2, 0, [0, 0]),
        (0.999, 999_000, 0, [0, 0]),
        (1.0, WHOLE, 0b100, [2 * WHOLE, WHOLE]),
    ];
    for (reach, appetite, seats, drift) in cases {
        let mut rig = drained();
        (rig.member.reach, rig.member.fleet.seat) = (reach, 128 + 2);
        let it = levels(&rig.post(10));
        assert_eq!((it.appetite, it.full_seats), (appetite, seats));
        assert_eq!(it.drift, drift);
    }
}

#[test]
fn drift_is_a_point_on_a_circle_of_one_turn() {
    for (turns, point) in [(0.25, [WHOLE, 2 * WHOLE]), (0.5, [0, WHOLE])] {
        let mut rig = Rig::following(Orders {
            dealt: [turns, 0.0],
            ..paced(10.0)
        });
        rig.call(0);
        let drift = levels(&rig.post(0)).drift;
        let is_near = [0, 1].map(|axis| drift[axis].abs_diff(point[axis]) <= 1);
        assert_eq!(is_near, [true; 2], "{drift:?} for {turns} turns");
    }
}

#[test]
fn spending_is_a_fraction_of_each_known_limit() {
    let throttle = Throttle::new().max_requests(4, at(60_000));
    let mut rig = Rig::limited(throttle.max_cost(10, at(60_000)));
    rig.call(0);
    assert_eq!(levels(&rig.post(0)).spent, [WHOLE / 4, WHOLE / 10]);
}

#[test]
fn member_that_finds_every_slot_claimed_is_short() {
    let mut rig = Rig::limited(Throttle::new().max_running(4));
    rig.others.claimed = 4;
    rig.wait(1);
    rig.exchange(0);
    let it = levels(&rig.post(100));
    assert_eq!((it.claimed, it.short), (0, 1));
}
