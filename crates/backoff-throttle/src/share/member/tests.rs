//! When a member posts, and which notes.

mod levels;
pub(in super::super) mod rig;

use super::super::super::Throttle;
use super::super::super::caller::Caller;
use super::super::format::{HOLD, Orders, QUOTAS, REJECTION, SUCCESS, WHOLE};
use super::super::message::Post;
use super::super::part::Part;
use backoff_core::gate::Outcome;
use backoff_core::{Reason, Verdict};
use rig::{FREE, ID, Rig, at, levels, orders, paced, quota};

fn due(rig: &Rig, now: u64) -> Option<u64> {
    rig.member.due(at(now)).map(|due| due.as_millis() as u64)
}

/// The topic of each note, and its time from that of the post.
fn notes(post: &Post) -> Vec<(u8, i64)> {
    let mut notes: Vec<(u8, i64)> = post.notes.iter().map(|it| (it.topic, it.millis)).collect();
    notes.sort_unstable();
    notes
}

#[test]
fn posts_have_an_id_of_48_bits_and_a_rising_sequence() {
    let mut rig = Rig::of(Throttle::new(), (3 << 48) + (1 << 47), 1);
    for sequence in [1, 2] {
        let post = rig.post(0);
        assert_eq!((post.member, post.sequence), (1 << 47, sequence));
    }
}

#[test]
fn known_limits_are_split_between_the_members_that_it_assumes() {
    for (members, turn, slots) in [(0, 125, 8), (1, 125, 8), (4, 500, 2)] {
        let throttle = Throttle::new().max_requests(8, at(1000)).max_running(8);
        let mut rig = Rig::of(throttle, ID, members);
        rig.call(0);
        assert_eq!(rig.part(|it| it.turn(1)), at(turn));
        rig.member.miss(at(0));
        assert_eq!(rig.part(|it| it.turn(1)), at(turn));
        assert_eq!(rig.part(Part::permit), Some(slots));
    }
}

#[test]
fn idle_member_is_due_only_for_its_first_post() {
    let mut rig = Rig::new();
    assert_eq!(due(&rig, 5), Some(5));
    rig.exchange(5);
    assert_eq!(due(&rig, 5), None);
}

#[test]
fn news_brings_one_post_forward_in_100_ms() {
    let mut rig = Rig::following(FREE);
    rig.call(10);
    assert_eq!(due(&rig, 10), Some(10));
    rig.exchange(10);
    assert_eq!(due(&rig, 20), Some(110));

    rig.throttle().hold_until(at(5000));
    rig.exchange(50);
    rig.throttle().hold_until(at(6000));
    assert_eq!(due(&rig, 109), Some(150));
    assert_eq!(due(&rig, 110), Some(110));
}

#[test]
fn member_is_active_for_30_s_after_a_call_or_while_that_counts_against_a_limit() {
    let limited = Throttle::new().max_requests(10, at(60_000));
    for (throttle, end) in [(Throttle::new(), 30_000), (limited, 60_000)] {
        let mut rig = Rig::limited(throttle);
        rig.call(0);
        rig.exchange(0);
        assert_eq!((due(&rig, end - 1), due(&rig, end)), (Some(100), None));
    }
}

#[test]
fn member_is_active_while_a_caller_runs_or_waits() {
    let callers: [fn(&Rig); 2] = [|rig| _ = rig.begin(0), |rig| rig.wait(1)];
    for caller in callers {
        let mut rig = Rig::new();
        caller(&rig);
        rig.exchange(0);
        assert_eq!(due(&rig, 90_000), Some(100));
    }
}

#[test]
fn idle_member_is_due_until_the_store_has_its_news() {
    let mut rig = Rig::following(FREE);
    rig.throttle().hold_until(at(5000));
    rig.post(0);
    assert_eq!(due(&rig, 10), Some(100));
    rig.answer(0);
    assert_eq!(due(&rig, 10), None);
    rig.throttle().hold_until(at(6000));
    assert_eq!(due(&rig, 10), Some(100));
}

#[test]
fn leader_is_due_every_25_ms() {
    assert_eq!(due(&Rig::leading(), 10), Some(25));
}

#[test]
fn member_is_spent_once_it_has_nothing_to_post_or_remember() {
    assert!(!Rig::new().member.is_spent(at(0)));

    let hold = Some(5.0);
    let held = Rig::following(Orders { hold, ..FREE });
    assert!(!held.member.is_spent(at(4999)));
    assert!(held.member.is_spent(at(5000)));

    let mut told = Rig::new();
    told.tell(quota(10), 0);
    told.exchange(0);
    assert!(!told.member.is_spent(at(1000)));
    assert!(told.member.is_spent(at(70_000)));
}

#[test]
fn latest_note_on_each_topic_is_posted_until_there_is_an_answer() {
    let mut rig = Rig::following(FREE);
    rig.call(10);
    rig.attempt(Outcome::Failed(Verdict::retry(Reason::RateLimited)), 20);
    rig.tell(quota(10), 30);
    let first = [(REJECTION, -80), (QUOTAS[0], -70), (SUCCESS, -90)];
    assert_eq!(notes(&rig.post(100)), first);

    rig.member.miss(at(150));
    rig.call(160);
    let second = [(REJECTION, -180), (QUOTAS[0], -170), (SUCCESS, -40)];
    assert_eq!(notes(&rig.exchange(200)), second);
    assert_eq!(notes(&rig.post(300)), []);
}

#[test]
fn hold_is_posted_again_only_if_the_store_has_lost_it_and_it_lasts() {
    for (is_kept, now, left) in [
        (true, 100, None),
        (false, 100, Some(400)),
        (false, 500, None),
    ] {
        let mut rig = Rig::following(FREE);
        rig.throttle().hold_until(at(500));
        let post = rig.post(0);
        assert_eq!(notes(&post), [(HOLD, 500)]);
        if is_kept {
            rig.note(HOLD, 500, &post.notes[0].body);
        }
        rig.answer(0);
        assert_eq!(rig.post(now).notes.first().map(|it| it.millis), left);
    }
}

#[test]
fn each_hold_of_each_member_has_its_own_tag() {
    let mut tags: Vec<String> = Vec::new();
    for id in [0x107, 0x207] {
        let mut rig = Rig::of(Throttle::new(), id, 1);
        for until in [5000, 6000] {
            rig.throttle().hold_until(at(until));
            let tag = rig.post(0).notes.remove(0).body;
            assert!(!tags.contains(&tag), "{tag} is in {tags:?}");
            tags.push(tag);
        }
    }
}

#[test]
fn only_its_own_orders_are_posted_and_for_half_a_second() {
    assert_eq!(orders(&Rig::following(paced(10.0)).post(100)), None);
    let mut rig = Rig::leading();
    assert_eq!(orders(&rig.post(500)).map(|it| it.leader), Some(ID));
    assert_eq!(orders(&rig.post(501)), None);
}

#[test]
fn last_post_keeps_only_what_runs_and_what_was_spent() {
    let throttle = Throttle::new().max_requests(10, at(60_000)).max_running(8);
    let mut rig = Rig::limited(throttle);
    rig.begin(0);
    rig.begin(0);
    rig.wait(1);
    let last = levels(&rig.member.leave(at(0)));
    assert_eq!((last.members, last.calling, last.appetite), (0, 0, 0));
    assert_eq!((last.claimed, last.spent), (2, [WHOLE / 5, 0]));
}

#[test]
fn leader_that_leaves_says_so_and_goes_on_alone() {
    let mut rig = Rig::leading();
    assert!(orders(&rig.member.leave(at(10))).unwrap().are_last);
    assert!(!rig.part(Part::is_led));
    assert_eq!(rig.throttle().held_until(), Some(at(50)));
}

#[test]
fn turn_that_another_gate_kept_waits_for_the_fleets_hold() {
    for is_held in [false, true] {
        let rig = Rig::following(FREE);
        let kept = Caller::of(rig.throttle())
            .goes(10)
            .ends(Outcome::NotMade, 10);
        if is_held {
            rig.throttle().hold_until(at(400));
            kept.waits(399).goes(400);
        } else {
            kept.goes(399);
        }
    }
}
