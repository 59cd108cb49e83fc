//! Which attempt a rejection is taken for, and what the successes around it say.

use std::time::Duration;

use super::super::{Counts, Handover, Lead, Rejection};
use super::{LEADER, START, at, attempts, lead, paced, running};

/// Replays `count` attempts that are each rejected as they begin, while `others` run.
fn reject(lead: &mut Lead, count: u64, rejection: Rejection, others: u64, now: Duration) {
    lead.orders(now);
    let risen = Counts {
        rejections: count,
        ..attempts(count)
    };
    lead.replay(risen, &running(others), Some((now, rejection)), None, now);
}

/// Replays three successes, which are enough to show that a server is open.
fn succeed(lead: &mut Lead, latest: Duration, now: Duration) {
    let risen = Counts {
        successes: 3,
        ..Counts::default()
    };
    lead.replay(risen, &running(0), None, Some(latest), now);
}

/// One that a rejection at 1 s has held until 11 s, while `others` run that began at `START`.
fn held(others: u64) -> Lead {
    let mut lead = new_lead();
    lead.replay(attempts(others), &running(others), None, None, START);
    let rejection = Rejection {
        hint: Some(Duration::from_secs(10)),
        ..Rejection::default()
    };
    reject(&mut lead, 1, rejection, others, at(1000));
    lead
}

/// It has learned nothing.
fn new_lead() -> Lead {
    lead(Handover::default())
}

fn slowdowns(lead: &Lead) -> u64 {
    lead.orders.slowdowns - LEADER
}

#[test]
fn hint_runs_from_when_the_rejection_came_back() {
    let mut lead = new_lead();
    let rejection = Rejection {
        hint: Some(Duration::from_secs(10)),
        ..Rejection::default()
    };
    lead.reject(at(1000), rejection, true, at(1500));
    assert_eq!(lead.throttle.held_until(), Some(at(11_000)));
}

#[test]
fn guess_ignores_members_that_are_alone_for_a_second() {
    for (known, now, slowed) in [(None, 999, 0), (None, 1000, 1), (Some(LEADER), 999, 1)] {
        let mut lead = lead(Handover {
            is_guess: true,
            ..paced(10.0)
        });
        let rejection = Rejection {
            slowdowns: known,
            ..Rejection::default()
        };
        reject(&mut lead, 1, rejection, 0, at(now));
        assert_eq!(slowdowns(&lead), slowed, "{known:?}, {now} ms");
    }
}

#[test]
fn one_call_that_alone_is_rejected_slows_nobody() {
    for (calls, each_time, slows) in [
        ([1, 1, 1], 1, false),
        ([1, 2, 3], 1, true),
        ([1, 1, 1], 2, true),
    ] {
        let mut lead = Lead::new(0, LEADER, Handover::default(), 64, START);
        for (call, now) in calls.into_iter().zip([100, 200, 300]) {
            let rejection = Rejection {
                call,
                ..Rejection::default()
            };
            reject(&mut lead, each_time, rejection, 0, at(now));
        }
        assert_eq!(
            slowdowns(&lead) > 0,
            slows,
            "{calls:?}, {each_time} each time"
        );
    }
}

#[test]
fn rejection_is_of_the_nearest_attempt_unless_one_nearby_has_its_cost() {
    // It began at 950 ms, and so was heard of at 1 s.
    let rejection = Rejection {
        lag: 0.5,
        cost: 50,
        ..Rejection::default()
    };
    for (costly, rejected) in [(500, 1000), (600, 600), (1300, 1300), (1400, 1000)] {
        let mut lead = new_lead();
        for began in (100..=2000).step_by(100) {
            lead.begin(if began == costly { 50 } else { 1 }, false, at(began));
        }
        lead.reject(at(1450), rejection, true, at(2000));
        assert_eq!(lead.running.len(), 19);
        let has_ended = lead.running.iter().all(|it| it.at != Some(at(rejected)));
        assert!(has_ended, "with the cost at {costly} ms");
    }
}

#[test]
fn rejection_slows_again_only_once_the_last_slowdown_has_spread() {
    let (unaware, aware) = (Some(LEADER), Some(LEADER + 1));
    for (known, began, slowed) in [
        (aware, 1299, 1),
        (aware, 1300, 2),
        (unaware, 5000, 1),
        (None, 5000, 1),
    ] {
        let mut lead = held(0);
        let rejection = Rejection {
            slowdowns: known,
            lag: 0.5,
            ..Rejection::default()
        };
        lead.reject(at(began + 500), rejection, true, at(began + 500));
        assert_eq!(slowdowns(&lead), slowed, "{known:?}, {began} ms");
    }
}

#[test]
fn two_rejections_at_the_same_crowd_order_one_slot_fewer() {
    let mut lead = held(7);
    let rejection = Rejection {
        call: 1,
        slowdowns: Some(LEADER + 1),
        ..Rejection::default()
    };
    assert_eq!(lead.orders(at(11_000)).slots, None);
    reject(&mut lead, 1, rejection, 7, at(11_000));
    assert_eq!(lead.orders(at(11_000)).slots, Some(7));
}

#[test]
fn successes_lift_a_hold_only_if_one_clearly_began_after_the_rejected_attempt() {
    for (latest, until) in [(900, 11_000), (1020, 11_000), (1021, 2000)] {
        let mut lead = held(3);
        lead.orders(at(2000));
        succeed(&mut lead, at(latest), at(2000));
        assert_eq!(lead.throttle.held_until(), Some(at(until)), "{latest} ms");
    }
}

#[test]
fn attempts_that_were_heard_of_as_a_slowdown_spread_are_from_before_it() {
    for (heard, until) in [(1349, 2000), (1350, 11_000)] {
        let mut lead = held(0);
        lead.orders(at(heard));
        lead.replay(attempts(3), &running(3), None, None, at(heard));
        lead.orders(at(2000));
        succeed(&mut lead, at(1300), at(2000));
        assert_eq!(lead.throttle.held_until(), Some(at(until)), "{heard} ms");
    }
}
