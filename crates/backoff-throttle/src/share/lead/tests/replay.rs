//! How the fleet's counts become attempts.

use std::time::Duration;

use super::super::{Counts, Handover, Lead, Levels};
use super::{LEADER, START, at, attempts, lead, paced, running};

fn beginnings(lead: &Lead) -> Vec<Option<Duration>> {
    lead.running.iter().map(|ticket| ticket.at).collect()
}

#[test]
fn attempts_share_out_the_time_and_all_of_the_cost() {
    let mut lead = lead(Handover::default());
    let risen = Counts {
        cost: 10,
        ..attempts(4)
    };
    lead.replay(risen, &running(4), None, None, at(2000));
    assert_eq!(
        beginnings(&lead),
        [500, 1000, 1500, 2000].map(|it| Some(at(it)))
    );
    let costs: Vec<u64> = lead.running.iter().map(|ticket| ticket.cost).collect();
    assert_eq!(costs, [2, 2, 3, 3]);
}

#[test]
fn few_attempts_are_spread_among_many_successes_which_end_the_oldest() {
    let mut lead = lead(Handover::default());
    lead.replay(attempts(4), &running(4), None, None, START);
    let risen = Counts {
        successes: 4,
        ..attempts(2)
    };
    lead.replay(risen, &running(2), None, None, at(2000));
    assert_eq!(beginnings(&lead), [Some(at(1000)), Some(at(2000))]);
    assert_eq!(lead.throttle.traffic().successes(), 4);
}

#[test]
fn as_many_run_as_the_fleet_says() {
    let (first, second) = (Some(at(500)), Some(at(1000)));
    let cases: [&[Option<Duration>]; 3] =
        [&[second], &[first, second], &[None, None, first, second]];
    for expected in cases {
        let (mut lead, fleet) = (lead(Handover::default()), running(expected.len() as u64));
        lead.replay(attempts(2), &fleet, None, None, at(1000));
        assert_eq!(beginnings(&lead), expected);
        assert_eq!(lead.throttle.running(), expected.len());
        assert_eq!(lead.throttle.traffic().successes(), 0);
    }
}

#[test]
fn new_leader_is_shown_only_so_many_past_successes() {
    for (successes, shown) in [(5, 5), (u64::MAX, 64)] {
        let lead = Lead::new(0, LEADER, Handover::default(), successes, START);
        assert_eq!(lead.throttle.traffic().successes(), shown);
    }
}

#[test]
fn gap_in_the_counts_saves_no_turns_while_callers_wait() {
    for (hungry, has_a_turn) in [(0, true), (1, false)] {
        let mut lead = lead(paced(100.0));
        let fleet = Levels {
            hungry,
            ..running(1)
        };
        lead.replay(attempts(1), &fleet, None, None, at(200));
        let turn = lead.throttle.change(|it| it.turn(1));
        assert_eq!(turn <= at(200), has_a_turn, "{hungry} hungry");
    }
}
