//! Who takes the lead, from what pace, and what it is shown.

use super::super::super::super::format::{Levels, REJECTION, Rejection, WHOLE};
use super::super::super::super::lead::Handover;
use super::super::super::tests::rig::{Rig, at, crowd, orders, paced};
use super::assert_pace;
use backoff_core::gate::Outcome;
use backoff_core::{Reason, Verdict};

/// Three others are calling, and since its exchange at 0 its own throttle has learned a pace of 100.
fn learned() -> Rig {
    let mut rig = Rig::new();
    rig.others = crowd(3, 3, 3 * WHOLE);
    rig.exchange(0);
    let handover = Handover {
        paces: [Some(100.0), None],
        ..Handover::default()
    };
    rig.throttle().change(|it| handover.give_to(it, 0.0, at(0)));
    rig
}

fn reject_another(rig: &mut Rig, now: u64) {
    let rejection = Rejection {
        hint: Some(at(5000)),
        cost: 1,
        ..Rejection::default()
    };
    rig.note(REJECTION, now, &rejection.write());
    rig.counts.attempts += 1;
    rig.counts.rejections += 1;
}

#[test]
fn nobody_leads_with_nothing_to_learn() {
    let (mut busy, mut quiet) = (Rig::new(), learned());
    busy.call(60_000);
    for rig in [&mut busy, &mut quiet] {
        rig.exchange(60_000);
        assert_eq!(orders(&rig.post(60_000)), None);
    }
}

#[test]
fn active_member_takes_over_from_a_leader_that_is_silent_for_a_second() {
    let mut rig = Rig::following(paced(40.0));
    rig.call(0);
    rig.exchange(999);
    assert!(!rig.leads());
    for now in [1000, 2000] {
        rig.exchange(now);
        assert_eq!(orders(&rig.post(now)).map(|it| it.term), Some(2));
        assert_pace(&rig, 40.0);
    }
}

#[test]
fn new_leader_keeps_its_own_pace_unless_the_cause_is_about_to_be_replayed() {
    let cases: [(fn(&mut Rig), bool); 4] = [
        (|_| {}, true),
        (|rig| rig.throttle().hold_until(at(100)), true),
        (|rig| rig.throttle().hold_until(at(101)), false),
        (|rig| reject_another(rig, 100), false),
    ];
    for (cause, keeps) in cases {
        let mut rig = learned();
        cause(&mut rig);
        rig.exchange(100);
        assert!(rig.leads());
        // With nothing to go by, a search begins at 4 a second.
        assert_pace(&rig, if keeps { 100.0 } else { 4.0 });
    }
}

#[test]
fn once_a_fault_has_settled_its_own_pace_stands_for_each_that_is_calling() {
    let mut rig = learned();
    rig.member.miss(at(100));
    for now in [500, 2999] {
        rig.exchange(now);
        assert!(!rig.leads());
    }
    rig.exchange(3000);
    assert!(rig.leads());
    assert_pace(&rig, 400.0);
}

#[test]
fn leader_orders_a_hold_that_has_not_ended() {
    for (until, hold) in [(1000, None), (3000, Some(2.0))] {
        let mut rig = Rig::following(paced(40.0));
        rig.call(0);
        rig.throttle().hold_until(at(until));
        rig.exchange(1000);
        assert_eq!(orders(&rig.post(1000)).unwrap().hold, hold);
    }
}

#[test]
fn leader_holds_for_a_hint_whoever_got_it() {
    let own = |rig: &mut Rig, now: u64| {
        let verdict = Verdict::retry(Reason::RateLimited).after(at(5000));
        rig.attempt(Outcome::Failed(verdict), now);
        rig.counts = rig.part(|it| it.counts);
    };
    for reject in [own, reject_another] {
        let mut rig = Rig::leading();
        reject(&mut rig, 1000);
        rig.exchange(1000);
        assert_eq!(rig.throttle().held_until(), Some(at(6000)));
    }
}

#[test]
fn leader_stays_past_a_quiet_minute_only_while_somebody_calls() {
    for (own, others, leads) in [(0, 0, false), (1, 0, true), (0, 1, true)] {
        let mut rig = Rig::leading();
        rig.others = crowd(1, others, 0);
        rig.exchange_as(crowd(1, own, 0), 70_000);
        assert_eq!(rig.leads(), leads);
    }
}

#[test]
fn pace_grows_faster_if_anybody_is_hungry_the_leader_included() {
    let pace = |own: u64, others: u64| {
        let levels = |hungry: u64| Levels {
            hungry,
            ..crowd(1, 1, 0)
        };
        let mut rig = Rig::following(paced(10.0));
        rig.call(0);
        rig.others = levels(others);
        for now in (1000..5000).step_by(200) {
            rig.counts.attempts += 1;
            rig.exchange_as(levels(own), now);
        }
        rig.throttle().pace().unwrap()
    };
    assert_eq!(pace(1, 0), pace(0, 1));
    assert!(pace(1, 0) > pace(0, 0));
}

#[test]
fn successes_of_anybodys_earlier_attempts_keep_one_hint_from_holding_all() {
    for (own, others, holds) in [(0, 0, true), (8, 0, false), (0, 8, false)] {
        let levels = |running: u64| Levels {
            running,
            ..crowd(1, 1, 0)
        };
        let mut rig = Rig::leading();
        rig.others = levels(others);
        rig.exchange_as(levels(own), 100);
        rig.others = levels(0);
        rig.counts.successes += 8;
        rig.exchange(200);
        reject_another(&mut rig, 1000);
        rig.exchange(1000);
        assert_eq!(rig.throttle().held_until() > Some(at(1000)), holds);
    }
}
