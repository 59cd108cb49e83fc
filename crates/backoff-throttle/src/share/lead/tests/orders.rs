//! What a leader takes over, and what it orders.

use super::super::{Counts, Handover, Levels};
use super::{START, at, attempts, lead, paced, running};

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn handover_limits_by_a_pace_or_a_hold_that_has_not_ended() {
    for (paces, hold, limits) in [
        ([None, None], None, false),
        ([Some(1.0), None], None, true),
        ([None, Some(1.0)], None, true),
        ([None, None], Some(at(999)), false),
        ([None, None], Some(at(1000)), false),
        ([None, None], Some(at(1001)), true),
    ] {
        let handover = Handover {
            paces,
            hold,
            is_guess: false,
        };
        assert_eq!(handover.limits(at(1000)), limits, "{handover:?}");
    }
}

#[test]
fn hold_is_ordered_as_the_seconds_until_its_end() {
    let mut lead = lead(Handover::default());
    lead.hold_until(at(5000));
    assert_eq!(lead.orders(at(1000)).hold, Some(4.0));
    assert_eq!(lead.orders(at(7000)).hold, Some(-2.0));
}

#[test]
fn paces_deal_nothing_during_a_hold() {
    let mut lead = lead(Handover {
        paces: [Some(10.0), Some(1000.0)],
        hold: Some(at(2000)),
        is_guess: false,
    });
    let first = lead.orders(START);
    assert_eq!(lead.orders(at(1500)).dealt, first.dealt);
    let later = lead.orders(at(3000));
    for unit in 0..2 {
        assert_near(
            later.dealt[unit] - first.dealt[unit],
            first.paces[unit].unwrap(),
        );
    }
}

#[test]
fn next_whole_number_is_dealt_at_the_throttles_next_turn() {
    // A guess is taken as it is, so a turn comes every 100 ms.
    for (now, dealt) in [(0, 0.0), (25, 0.25), (500, 0.999)] {
        let mut lead = lead(Handover {
            is_guess: true,
            ..paced(10.0)
        });
        lead.replay(attempts(1), &running(1), None, None, START);
        assert_near(lead.orders(at(now)).dealt[0], dealt);
    }
}

#[test]
fn pace_is_dropped_after_a_quiet_minute_once_unwanted_for_half_of_one() {
    for (calling, now, are_last) in [
        (0, 59_999, false),
        (0, 60_000, true),
        (1, 70_000, false),
        (1, 70_001, true),
    ] {
        let mut lead = lead(paced(10.0));
        let fleet = Levels {
            calling,
            ..Levels::default()
        };
        lead.replay(Counts::default(), &fleet, None, None, at(40_000));
        let orders = lead.orders(at(now));
        assert_eq!(orders.are_last, are_last, "{calling} calling, {now} ms");
        assert_eq!(orders.paces[0].is_none(), are_last);
    }
}
