use super::super::Throttle;
use super::super::caller::{Bell, Caller, clock_at, ms};
use super::super::share::Member;
use backoff_core::gate::{Gate, Outcome, Quota};
use backoff_core::{Reason, Stop, Verdict};

#[test]
fn known_limits_report_their_requests_and_then_their_cost() {
    let throttle = Throttle::new()
        .max_requests(10, ms(1_000))
        .max_cost(100, ms(2_000));
    Caller::of(&throttle).costing(30).goes(0);
    Caller::of(&throttle).costing(20).goes(0);
    assert_eq!(throttle.lock().known_spent(ms(500)), [2.0, 50.0]);
    assert_eq!(throttle.lock().known_spent(ms(1_500)), [0.0, 50.0]);
}

#[test]
fn forecast_counts_the_cost_of_all_who_are_ahead() {
    let throttle = Throttle::new().max_cost(100, ms(1_000));
    Caller::of(&throttle).costing(100).goes(0);
    for wait in [1_000, 2_000, 3_000, 4_000] {
        assert_eq!(throttle.expected_wait(100, &clock_at(0)), ms(wait));
        Caller::of(&throttle).costing(100).waits(0);
    }
}

#[test]
fn forecast_at_a_learned_pace_waits_for_the_heads_cost_only_from_behind_it() {
    let throttle = Throttle::new();
    let of_cost = [None, Some(100.0)];
    throttle.change(|it| {
        it.learner(ms(0))
            .take_over(of_cost, None, false, 0.0, ms(0))
    });
    Caller::of(&throttle).costing(500).waits(0);
    throttle.change(|it| {
        assert!(it.turn(50) < it.turn(500));
        assert_eq!(it.expected(0, 50, ms(0)), it.turn(50));
        assert!(it.expected(1, 50, ms(0)) > it.turn(500));
    });
}

#[test]
fn forecast_has_the_slots_come_free_evenly() {
    // Two slots and calls of 6 s free one every 3 s.
    let throttle = Throttle::new().max_running(2);
    Caller::of(&throttle)
        .goes(0)
        .ends(Outcome::Succeeded, 6_000);
    for wait in [0, 0, 3_000, 6_000, 9_000] {
        assert_eq!(throttle.expected_wait(1, &clock_at(6_000)), ms(wait));
        _ = Caller::of(&throttle).ask(6_000);
    }
}

#[test]
fn line_is_let_go_only_when_nothing_is_left_to_limit_it() {
    let told = Throttle::new();
    let quota = Quota::requests().with_remaining(100).with_reset(ms(60_000));
    told.hear_quota(&quota, &clock_at(60_000));
    let known = Throttle::new().max_running(10);
    for (name, throttle, waiting) in [
        ("free", Throttle::new(), 0),
        ("known", known, 1),
        ("told", told, 1),
    ] {
        throttle.hold_until(ms(1_000));
        let [head, _second] = [(); 2].map(|()| Caller::of(&throttle).waits(500));
        // By then the pace of the return from the hold has grown to be no limit.
        head.goes(90_000);
        assert_eq!(throttle.waiting(), waiting, "{name}");
    }
}

#[test]
fn attempt_that_ran_out_of_time_counts_as_a_longer_call() {
    let cases = [
        (Outcome::Succeeded, 2.0),
        (Outcome::Abandoned(Some(Stop::Deadline)), 3.0),
        (Outcome::Abandoned(Some(Stop::Cancelled)), 0.0),
        (Outcome::Abandoned(None), 0.0),
    ];
    for (outcome, usual) in cases {
        let throttle = Throttle::new().max_running(1);
        Caller::of(&throttle).goes(0).ends(outcome, 2_000);
        assert_eq!(throttle.lock().call_time.usual(), usual, "{outcome:?}");
    }
}

#[test]
fn engaged_throttle_is_held_by_no_failure_but_a_rate_limit() {
    use Reason::*;
    for reason in [
        RateLimited,
        ServerError,
        StreamIncomplete,
        Network,
        Timeout,
        Other,
    ] {
        let throttle = Throttle::new().max_running(1);
        let failure = Outcome::Failed(Verdict::retry(reason).after(ms(5_000)));
        Caller::of(&throttle).goes(0).ends(failure, 100);
        let is_held = throttle.held_until().is_some();
        assert_eq!(is_held, reason == Reason::RateLimited, "{reason:?}");
    }
}

#[test]
fn member_without_a_slot_rings_its_bell_once_a_caller_waits() {
    let (bell, waker) = Bell::with_waker();
    let mut member = Member::new(Throttle::new().max_running(1), 1, 2, waker);
    // With no caller, its post gives up the slot that it began with.
    member.post(ms(0));
    assert_eq!(bell.rings(), 0);
    Caller::of(member.throttle()).waits(10);
    assert_eq!(bell.rings(), 1);
}

#[test]
fn throttle_that_has_gone_idle_shows_no_pace_of_a_stale_quota() {
    let throttle = Throttle::new();
    let quota = Quota::cost().with_limit(1_000).with_remaining(900);
    throttle.hear_quota(&quota.with_window(ms(10_000)), &clock_at(1));
    let caller = Caller::of(&throttle).goes(1);
    assert_eq!(throttle.cost_pace(), Some(100.0));
    caller.ends(Outcome::Succeeded, 70_000);
    assert_eq!(throttle.cost_pace(), None);
}

#[test]
fn forecast_leaves_out_a_cost_that_could_never_fit() {
    let (known, told) = (Throttle::new().max_cost(100, ms(1_000)), Throttle::new());
    let quota = Quota::cost().with_limit(100).with_remaining(100);
    told.hear_quota(&quota.with_window(ms(1_000)), &clock_at(1));
    for throttle in [known, told] {
        assert_eq!(throttle.expected_wait(1_000, &clock_at(1)), ms(0));
        Caller::of(&throttle).costing(100).goes(1);
        assert_eq!(throttle.expected_wait(100, &clock_at(1)), ms(1_000));
    }
}
