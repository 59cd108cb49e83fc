//! What a member takes from an answer, and what it does without one.

mod lead;

use super::super::super::super::Throttle;
use super::super::super::format::{self, HOLD, ORDERS, Orders, QUOTAS, WHOLE};
use super::super::super::part::Part;
use super::super::tests::rig::{FREE, Rig, at, crowd, paced, quota};

/// A learner that is handed a pace begins a little below it.
#[track_caller]
fn assert_pace(rig: &Rig, expected: f64) {
    let pace = rig.throttle().pace().unwrap();
    assert!(
        (pace / expected - 1.0).abs() < 0.15,
        "{pace} for {expected}"
    );
}

/// How many attempts its part lets go at once.
fn burst(rig: &Rig, now: u64) -> usize {
    let has_turn = |_: &u32| rig.part(|it| it.turn(1)) <= at(now);
    (0..100).take_while(has_turn).map(|_| rig.call(now)).count()
}

#[test]
fn answer_to_a_post_that_was_given_up_is_ignored() {
    let mut rig = Rig::new();
    rig.note(HOLD, 5000, "a");
    rig.post(0);
    rig.member.miss(at(1000));
    rig.answer(1000);
    assert_eq!(rig.throttle().held_until(), None);
}

#[test]
fn hold_is_taken_in_once_if_it_is_longer_and_has_not_ended() {
    let mut rig = Rig::following(FREE);
    let cases = [
        ("a", 500, None),
        ("b", 1500, Some(1500)),
        ("b", 2500, Some(1500)),
        ("c", 1000, Some(1500)),
        ("d", 2500, Some(2500)),
    ];
    for (tag, until, held) in cases {
        rig.note(HOLD, until, tag);
        rig.exchange(500);
        assert_eq!(rig.throttle().held_until(), held.map(at), "{tag} {until}");
    }
}

#[test]
fn others_quota_is_taken_in_if_it_is_later_than_its_own_and_that_is_a_second_old() {
    for (heard, now, pace) in [(1500, 1999, 10.0), (1500, 2000, 20.0), (1000, 2000, 10.0)] {
        let mut rig = Rig::new();
        rig.tell(quota(10), 1000);
        // Another remainder, so that it is not taken for a header that stands still.
        let other = quota(20).with_remaining(20).with_full_in(at(29_000));
        let body = format::write_quota(&other, 1);
        rig.note(QUOTAS[0], heard, &body);
        rig.exchange(now);
        assert_eq!(rig.throttle().pace(), Some(pace), "of {heard} at {now}");
    }
}

#[test]
fn quota_that_stays_in_the_store_is_not_taken_for_a_header_that_stands_still() {
    let mut rig = Rig::new();
    rig.note(QUOTAS[0], 0, &format::write_quota(&quota(20), 1));
    for now in [0, 100, 200] {
        rig.exchange(now);
        assert_eq!(rig.throttle().pace(), Some(20.0));
    }
}

#[test]
fn share_is_what_the_others_leave_but_grows_only_with_use() {
    // The last two are its share, and that as a part of a hungry member's.
    let cases = [
        (
            "all hungry",
            crowd(1, 1, WHOLE),
            crowd(3, 3, 3 * WHOLE),
            0.25,
            1.0,
        ),
        (
            "others light",
            crowd(1, 1, WHOLE),
            crowd(3, 3, WHOLE),
            0.5,
            1.0,
        ),
        (
            "light itself",
            crowd(1, 1, WHOLE / 5),
            crowd(9, 9, WHOLE),
            0.3,
            0.6,
        ),
        ("used nothing", crowd(1, 1, 0), crowd(9, 9, WHOLE), 0.1, 0.2),
        ("not calling", crowd(1, 0, 0), crowd(3, 1, WHOLE), 0.25, 1.0),
    ];
    for (name, own, others, share, reach) in cases {
        let mut rig = Rig::new();
        rig.others = others;
        rig.exchange_as(own, 0);
        let found = (rig.part(|it| it.share), rig.member.reach);
        let error = (found.0 - share).abs() + (found.1 - reach).abs();
        assert!(error < 1e-9, "{name}: {found:?}");
    }
}

/// It has spent 8 of a limit of 80, and each of the others 20.
fn spending(others: u64) -> Rig {
    let mut rig = Rig::limited(Throttle::new().max_requests(80, at(80_000)));
    rig.others = crowd(others, 0, 0);
    rig.others.spent[0] = others * WHOLE / 4;
    (0..8).for_each(|_| rig.call(0));
    rig.exchange(0);
    rig
}

#[test]
fn what_the_fleet_has_left_may_go_in_a_burst_once_all_have_posted() {
    // Beside another, 52 are left and 20 are kept back. Each is granted a quarter of the rest.
    for (others, now, expected) in [(0, 299, 0), (0, 300, 72), (1, 300, 8)] {
        let mut rig = spending(others);
        rig.exchange(now);
        assert_eq!(burst(&rig, now), expected, "beside {others} at {now}");
    }
}

#[test]
fn miss_ends_a_burst() {
    let mut rig = spending(1);
    rig.exchange(300);
    rig.member.miss(at(300));
    assert_eq!(burst(&rig, 300), 1);
}

#[test]
fn new_limit_on_slots_is_split_between_those_that_are_calling() {
    let mut rig = Rig::new();
    rig.others = crowd(5, 3, 0);
    let slots = Some(12);
    rig.note(ORDERS, 0, &Orders { slots, ..FREE }.write());
    rig.exchange(0);
    assert_eq!(rig.part(Part::permit), Some(3));
}

#[test]
fn lower_of_the_known_and_the_learned_slots_stands() {
    for (slots, limit) in [(None, 8), (Some(6), 6), (Some(12), 8)] {
        let mut rig = Rig::limited(Throttle::new().max_running(8));
        rig.note(ORDERS, 0, &Orders { slots, ..FREE }.write());
        rig.exchange(0);
        assert_eq!(rig.throttle().running_limit(), Some(limit));
    }
}

#[test]
fn slots_stay_split_equally_until_the_others_are_back_from_a_fault() {
    let mut rig = Rig::limited(Throttle::new().max_running(8));
    rig.others = crowd(3, 0, 0);
    (0..6).for_each(|_| rig.wait(1));
    rig.exchange(0);
    rig.member.miss(at(500));
    assert_eq!(rig.part(|it| (it.share, it.permit())), (0.25, Some(2)));
    for (now, permit) in [(1000, 2), (3499, 2), (3500, 6)] {
        rig.exchange(now);
        assert_eq!(rig.part(Part::permit), Some(permit), "at {now}");
    }
}

#[test]
fn orders_outlast_a_miss_for_300_ms() {
    for (now, is_led) in [(300, true), (301, false)] {
        let mut rig = Rig::following(paced(40.0));
        rig.member.miss(at(now));
        assert_eq!(rig.part(Part::is_led), is_led);
    }
}

#[test]
fn alone_it_keeps_more_than_an_equal_share_of_the_pace_only_if_callers_wait() {
    for (has_waiters, pace) in [(true, 20.0), (false, 10.0)] {
        let mut rig = Rig::following(paced(40.0));
        rig.others = crowd(3, 3, WHOLE);
        rig.exchange_as(crowd(1, 1, WHOLE), 100);
        if has_waiters {
            rig.wait(1);
        }
        rig.member.miss(at(500));
        assert_pace(&rig, pace);
    }
}

#[test]
fn alone_it_keeps_a_hold_that_has_not_ended() {
    for (now, held) in [(499, Some(at(500))), (500, None)] {
        let mut rig = Rig::following(FREE);
        rig.throttle().hold_until(at(500));
        rig.member.miss(at(now));
        assert_eq!(rig.throttle().held_until(), held);
    }
}

#[test]
fn idle_member_keeps_a_silent_leaders_orders_for_a_minute_unless_there_is_a_fault() {
    for (epoch, now, is_led) in [(1, 59_000, true), (1, 60_000, false), (2, 2000, false)] {
        let mut rig = Rig::following(paced(40.0));
        rig.epoch = epoch;
        rig.exchange(now);
        assert_eq!((rig.part(Part::is_led), rig.leads()), (is_led, false));
    }
}
