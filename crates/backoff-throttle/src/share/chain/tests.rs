use super::{Chain, Handover, Orders};
use crate::caller::ms;

const OWN_ID: u64 = 7;
const PACED: Handover = Handover {
    paces: [Some(10.0), None],
    hold: None,
    is_guess: false,
};

fn orders(term: u64, leader: u64) -> Orders {
    Orders {
        term,
        leader,
        are_last: false,
        slowdowns: 0,
        hold: None,
        paces: PACED.paces,
        dealt: [0.0, 0.0],
        slots: None,
        are_settled: false,
    }
}

/// One that heard these as they were given, at 10 s.
fn following(orders: Orders) -> Chain {
    let mut chain = Chain::default();
    chain.hear(ms(10_000), orders, OWN_ID, ms(10_000));
    chain
}

/// One that took over from a leader of term 3, and gave orders at 20 s.
fn leading(from: Handover) -> Chain {
    let mut chain = following(orders(3, 5));
    chain.take_the_lead(OWN_ID, from, 0, ms(20_000));
    chain.give_orders(ms(20_000));
    chain
}

#[test]
fn standing_orders_yield_only_to_a_live_leader_of_no_lower_rank() {
    for (term, leader, at, prevails) in [
        (3, 5, 10_400, true),
        (3, 6, 10_400, true),
        (4, 1, 10_400, true),
        (3, 4, 10_400, false),
        (2, 9, 10_400, false),
        (4, 1, 9_501, true),
        (4, 1, 9_500, false),
        (4, OWN_ID, 10_400, false),
    ] {
        let (mut chain, heard) = (following(orders(3, 5)), orders(term, leader));
        chain.hear(ms(at), heard, OWN_ID, ms(10_500));
        let expected = match prevails {
            true => (ms(at), heard),
            false => (ms(10_000), orders(3, 5)),
        };
        assert_eq!(chain.latest(), Some(expected), "{term}, {leader}, {at} ms");
    }
}

#[test]
fn lapsed_orders_yield_to_any_that_are_no_older() {
    for (at, leader) in [(9_999, 5), (10_000, 1), (15_000, 1)] {
        let mut chain = following(orders(3, 5));
        chain.hear(ms(at), orders(0, 1), OWN_ID, ms(20_000));
        assert_eq!(chain.latest().unwrap().1.leader, leader, "{at} ms");
    }
}

#[test]
fn orders_stand_for_a_second_unless_they_are_the_last() {
    for (are_last, now, stand) in [
        (false, 10_999, true),
        (false, 11_000, false),
        (true, 10_000, false),
    ] {
        let chain = following(Orders {
            are_last,
            ..orders(3, 5)
        });
        assert_eq!(chain.standing(ms(now)).is_some(), stand, "{now} ms");
    }
}

#[test]
fn legacy_has_the_paces_and_the_end_of_the_hold() {
    let chain = following(Orders {
        hold: Some(5.0),
        ..orders(3, 5)
    });
    let legacy = chain.legacy(ms(12_000)).unwrap();
    assert_eq!((legacy.paces, legacy.hold), (PACED.paces, Some(ms(15_000))));
    assert!(!legacy.is_guess);
}

#[test]
fn legacy_lasts_a_minute_past_its_orders_or_hold_if_it_limits_anything() {
    for (pace, hold, ends) in [
        (Some(10.0), None, 70_000),
        (Some(10.0), Some(-5.0), 70_000),
        (Some(10.0), Some(100.0), 170_000),
        (None, Some(5.0), 15_000),
    ] {
        let paces = [pace, None];
        let chain = following(Orders {
            paces,
            hold,
            ..orders(3, 5)
        });
        assert!(chain.legacy(ms(ends - 1)).is_some(), "{pace:?}, {hold:?}");
        assert!(chain.legacy(ms(ends)).is_none(), "{pace:?}, {hold:?}");
    }
}

#[test]
fn new_leader_takes_the_next_term() {
    let (at, given) = leading(PACED).standing(ms(20_000)).unwrap();
    assert_eq!((at, given.term, given.leader), (ms(20_000), 4, OWN_ID));
}

#[test]
fn leader_gives_way_only_to_a_higher_rank() {
    for (rival, leads) in [(OWN_ID - 1, true), (OWN_ID + 1, false)] {
        let mut chain = leading(PACED);
        chain.hear(ms(20_000), orders(4, rival), OWN_ID, ms(20_100));
        assert_eq!(chain.lead.is_some(), leads, "against {rival}");
    }
}

#[test]
fn leader_with_nothing_to_learn_gives_its_last_orders() {
    let chain = leading(Handover::default());
    assert!(chain.lead.is_none() && chain.latest().unwrap().1.are_last);
}

#[test]
fn stepping_down_ends_only_its_own_orders() {
    let (mut leader, mut follower) = (leading(PACED), following(orders(3, 5)));
    leader.step_down();
    follower.step_down();
    assert!(leader.lead.is_none() && leader.standing(ms(20_000)).is_none());
    assert!(leader.legacy(ms(20_000)).is_some());
    assert!(follower.standing(ms(10_000)).is_some());
}
