//! What a part keeps for the next post.

use std::task::Waker;

use super::super::super::super::known::Limits;
use super::super::super::super::traffic::{Ticket, Traffic};
use super::super::super::format::{Orders, Rejection};
use super::super::{News, Part};
use super::{FREE, PACED, at, following, with_slots};
use backoff_core::gate::Quota;

fn begun(millis: u64) -> Ticket {
    Ticket {
        at: Some(at(millis)),
        ..Traffic::default().begin(30)
    }
}

fn reject(part: &mut Part, began: u64, last: &mut Option<u32>) -> Rejection {
    part.rejected(Some(&begun(began)), None, last, at(began + 250));
    part.news.rejection.unwrap().1
}

#[test]
fn attempts_stay_counted_with_any_cost_that_is_known() {
    let mut part = following(FREE);
    for cost in [30, 12, u64::MAX] {
        part.take(cost, at(0));
    }
    part.give_back(12);
    assert_eq!((part.counts.attempts, part.counts.cost), (3, 42));
}

#[test]
fn first_attempt_after_a_quiet_second_is_urgent() {
    let mut part = following(FREE);
    for (now, is_urgent) in [(0, true), (999, false), (1999, true)] {
        part.news = News::default();
        part.take(1, at(now));
        assert_eq!(part.news.is_urgent, is_urgent, "at {now}");
    }
    part.take(1, at(2000));
    assert!(part.news.is_urgent);
}

#[test]
fn success_is_dated_by_the_latest_attempt_to_begin() {
    let mut part = following(FREE);
    for ticket in [Some(begun(200)), Some(begun(100)), None] {
        part.succeeded(ticket.as_ref());
    }
    assert_eq!(part.counts.successes, 3);
    assert_eq!(part.news.success, Some(at(200)));
}

#[test]
fn rejection_tells_of_its_attempt() {
    let (mut part, hint) = (following(PACED), Some(at(3000)));
    part.rejected(Some(&begun(1000)), hint, &mut None, at(1250));
    let (ended, it) = part.news.rejection.unwrap();
    assert_eq!(
        (ended, it.lag, it.hint, it.cost),
        (at(1250), 0.25, hint, 30)
    );
    assert_eq!((part.counts.attempts, part.counts.rejections), (0, 1));
    assert!(part.news.is_urgent);
}

#[test]
fn rejection_with_no_ticket_counts_as_an_attempt_too() {
    let mut part = following(PACED);
    part.rejected(None, None, &mut None, at(1000));
    let (_, rejection) = part.news.rejection.unwrap();
    assert_eq!((rejection.lag, rejection.cost), (0.0, 1));
    assert_eq!((part.counts.attempts, part.counts.rejections), (1, 1));
}

#[test]
fn rejection_knows_only_of_slowdowns_from_before_its_attempt() {
    let (mut part, slowdowns) = (following(PACED), 5);
    for now in [1000, 1100] {
        part.follow(at(now), Orders { slowdowns, ..PACED }, None, at(now));
    }
    assert_eq!(reject(&mut part, 999, &mut None).slowdowns, None);
    assert_eq!(reject(&mut part, 1000, &mut None).slowdowns, Some(5));
}

#[test]
fn rejections_of_one_call_have_a_name_that_no_other_has() {
    let (mut part, mut last) = (following(PACED), None);
    let first = reject(&mut part, 0, &mut last).call;
    assert_ne!(reject(&mut part, 0, &mut None).call, first);
    assert_eq!(reject(&mut part, 0, &mut last).call, first);

    let mut other = following(PACED);
    other.id = 15;
    assert_ne!(reject(&mut other, 0, &mut None).call, first);
}

#[test]
fn calls_note_is_left_to_the_learner_while_nobody_leads() {
    let mut part = Part::new(7, 1.0, &Limits::NONE, Waker::noop().clone());
    let mut last = None;
    assert_eq!(reject(&mut part, 0, &mut last).slowdowns, None);
    assert_eq!(last, None);
}

#[test]
fn only_a_longer_hold_is_news() {
    let mut part = following(FREE);
    for (until, is_news) in [(5000, true), (5000, false), (4000, false), (5001, true)] {
        part.news = News::default();
        part.impose(at(until));
        assert_eq!((part.news.hold, part.news.is_urgent), (is_news, is_news));
    }
}

#[test]
fn latest_quota_of_each_kind_is_kept() {
    let mut part = following(FREE);
    let (requests, cost) = (Quota::requests().with_remaining(4), Quota::cost());
    for (quota, now) in [(Quota::requests(), 1), (cost, 2), (requests, 3)] {
        part.heard_quota(&quota, at(now));
    }
    let kept = [Some((at(3), requests)), Some((at(2), cost)), None, None];
    assert_eq!(part.news.quotas, kept);
}

#[test]
fn bell_rings_once_for_news_or_a_caller_with_no_slot() {
    // Its slots, whether callers wait, whether there is news, and whether it rings.
    let cases = [
        (0, true, false, true),
        (0, true, true, true),
        (0, false, false, false),
        (1, true, false, false),
        (1, false, true, true),
    ];
    for (permit, has_waiters, is_urgent, rings) in cases {
        let mut part = with_slots(following(FREE), permit);
        part.news.is_urgent = is_urgent;
        assert_eq!(part.bell(has_waiters).is_some(), rings);
        assert!(part.bell(has_waiters).is_none());
    }
}
