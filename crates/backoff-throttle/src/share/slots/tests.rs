use std::array::from_fn;
use std::time::Duration;

use super::super::format::Levels;
use super::{Demand, Slots};
use crate::caller::ms as at;

fn holding(permit: u64, limit: u64) -> Slots {
    let mut slots = Slots::default();
    slots.set_limit(Some(limit), |_| permit);
    slots
}

const fn demand(running: u64, waiting: u64) -> Demand {
    Demand { running, waiting }
}

/// Five other members, of which three are calling. So of 12 slots, an equal part is 3.
fn others(claimed: u64, short: u64) -> Levels {
    Levels {
        members: 5,
        calling: 3,
        claimed,
        short,
        ..Levels::default()
    }
}

#[test]
fn with_no_limit_it_claims_what_runs() {
    let mut slots = Slots::default();
    assert_eq!(slots.claim(demand(5, 2), &others(9, 1), at(0)), (5, false));
    slots.hear(9, at(0));
    slots.go_alone(2);
    assert_eq!((slots.limit(), slots.permit()), (None, None));
}

#[test]
fn only_a_new_limit_sets_the_permit() {
    let mut slots = holding(3, 12);
    slots.set_limit(Some(20), |_| 7);
    assert_eq!((slots.limit(), slots.permit()), (Some(20), Some(3)));
    slots.set_limit(None, |_| 7);
    slots.set_limit(Some(20), |limit| limit / 4);
    assert_eq!(slots.permit(), Some(5));
}

#[test]
fn claim_is_what_it_needs_of_what_is_free() {
    let cases = [
        ("idle", demand(0, 0), others(0, 0), (2, false)),
        ("busy", demand(2, 5), others(0, 0), (7, false)),
        ("idle, one short", demand(0, 0), others(0, 1), (0, false)),
        ("busy, one short", demand(2, 5), others(0, 1), (4, false)),
        ("over its part", demand(2, 5), others(8, 0), (4, false)),
        ("at its part", demand(2, 5), others(9, 0), (3, true)),
        ("content", demand(2, 1), others(9, 0), (3, false)),
        ("none free", demand(0, 1), others(13, 0), (0, true)),
        ("still running", demand(2, 0), others(12, 0), (2, true)),
    ];
    for (name, demand, others, claim) in cases {
        let claimed = holding(2, 12).claim(demand, &others, at(0));
        assert_eq!(claimed, claim, "{name}");
    }
}

#[test]
fn new_claim_is_filled_only_as_far_as_the_store_shows_room() {
    for (claimed, permit) in [(0, 7), (5, 7), (6, 6), (12, 2)] {
        let mut slots = holding(2, 12);
        slots.claim(demand(2, 5), &others(0, 0), at(0));
        assert_eq!(slots.permit(), Some(2));
        slots.hear(claimed, at(0));
        assert_eq!(slots.permit(), Some(permit), "beside {claimed}");
    }
}

#[test]
fn lower_claim_is_kept_to_before_it_is_posted() {
    let mut slots = holding(6, 12);
    assert_eq!(slots.claim(demand(6, 0), &others(9, 0), at(0)).0, 6);
    assert_eq!(slots.permit(), Some(3));
}

#[test]
fn slots_that_were_seen_to_fit_outlast_a_contest_of_half_a_second() {
    let cases: [(fn(&mut Slots), u64, u64); 6] = [
        (|_| {}, 499, 3),
        (|_| {}, 500, 2),
        (|it| it.hear(10, at(400)), 500, 2),
        (|it| it.set_limit(Some(12), |_| 0), 100, 3),
        (|it| it.set_limit(Some(11), |_| 0), 100, 1),
        (|it| it.go_alone(4), 100, 2),
    ];
    for (meanwhile, now, permit) in cases {
        let mut slots = holding(3, 12);
        slots.hear(9, at(0));
        meanwhile(&mut slots);
        slots.claim(demand(3, 5), &others(10, 0), at(now));
        assert_eq!(slots.permit(), Some(permit), "at {now}");
    }
}

/// Its permit after each post, which is given as its time, what runs, and how many others are short.
fn permits<const N: usize>(first: u64, posts: [(u64, u64, u64); N]) -> [u64; N] {
    let mut slots = holding(first, 12);
    posts.map(|(millis, running, short)| {
        slots.claim(demand(running, 9), &others(8, short), at(millis));
        slots.hear(8, at(millis));
        slots.permit().unwrap()
    })
}

#[test]
fn extra_slot_is_given_up_after_a_second_if_another_is_short() {
    let posts = |short: u64| [0, 999, 1000].map(|millis| (millis, 4, short));
    assert_eq!(permits(4, posts(1)), [4, 4, 3]);
    assert_eq!(permits(4, posts(0)), [4, 4, 4]);
}

#[test]
fn time_at_an_equal_part_does_not_count_against_an_extra_slot() {
    let posts = [(0, 3, 1), (1000, 4, 1), (1999, 4, 1), (2000, 4, 1)];
    assert_eq!(permits(3, posts), [4, 4, 4, 3]);
}

#[test]
fn slot_that_is_given_up_is_left_free_for_450_ms_after_its_attempt() {
    let ends_at_once = [(0, 4, 1), (1000, 4, 1), (1449, 3, 0), (1450, 3, 0)];
    assert_eq!(permits(4, ends_at_once), [4, 3, 3, 4]);
    let runs_on = [
        (0, 4, 1),
        (1000, 4, 1),
        (1400, 4, 0),
        (1849, 3, 0),
        (1850, 4, 0),
    ];
    assert_eq!(permits(4, runs_on), [4, 3, 3, 3, 4]);
}

#[test]
fn alone_it_takes_an_equal_part_and_at_least_one() {
    for (members, permit) in [(1, 12), (5, 2), (13, 1)] {
        let mut slots = holding(4, 12);
        slots.go_alone(members);
        assert_eq!(slots.permit(), Some(permit));
    }
}

/// Six members with two busy callers each share four slots for 20 s. They post in a fixed order
/// every 100 ms, but one post is `skipped`. Returns the longest that any went without a slot.
fn longest_wait(skipped: (usize, u64)) -> Duration {
    let mut fleet: [(Slots, Levels); 6] = from_fn(|_| (holding(0, 4), Levels::default()));
    let (mut posted, mut served, mut longest) = ([(0, false); 6], [0; 6], 0);
    for now in (0..20_000).step_by(100) {
        for member in (0..6).filter(|member| (*member, now) != skipped) {
            let (slots, heard) = &mut fleet[member];
            let running = slots.permit().unwrap().min(2);
            posted[member] = slots.claim(demand(running, 2 - running), heard, at(now));
            let rest = || (0..6).filter(|it| *it != member).map(|it| posted[it]);
            *heard = Levels {
                members: 5,
                calling: 5,
                claimed: rest().map(|(claimed, _)| claimed).sum(),
                short: rest().map(|(_, is_short)| u64::from(is_short)).sum(),
                ..Levels::default()
            };
            slots.hear(heard.claimed, at(now));
            if slots.permit() > Some(0) {
                served[member] = now;
            }
            longest = longest.max(now - served[member]);
            assert!(fleet.iter().flat_map(|it| it.0.permit()).sum::<u64>() <= 4);
        }
    }
    at(longest)
}

#[test]
fn fewer_slots_than_members_go_round_whoever_posts_late() {
    for member in 0..6 {
        for time in (100..2000).step_by(100) {
            let wait = longest_wait((member, time));
            assert!(wait < at(3000), "{wait:?} if {member} is late at {time}");
        }
    }
}
