//! Where one call goes after each kind of failure, and how long it waits.

use std::error::Error;
use std::sync::{Arc, Mutex};

use backoff_failover::*;
use backoff_tokio::TokioTimer;
use tokio::time::sleep;

use crate::world::Fault::*;
use crate::world::{Fault, POLICY, World, target};
use crate::{ms, secs};

#[tokio::test(start_paused = true)]
async fn failure_of_a_target_moves_on_with_no_wait() {
    for fault in [
        Down,
        Busy(20),
        Busy(9999),
        Held(20),
        Held(9999),
        Spent,
        TooLong,
    ] {
        let world = World::new([Some(fault), None, None]);
        assert_eq!(world.call(POLICY.deadline(secs(1))).await.unwrap(), "b");
        assert_eq!(world.attempts(), "a@0 b@0", "{fault:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_target_keeps_its_own_wait_and_the_call_takes_the_soonest() {
    let too_long = Stop::RetryAfterTooLong(secs(99));
    let cases = [
        ([Down, Down], "a@0 b@0 a@10 b@10 a@20 b@20", Stop::Exhausted),
        (
            [Busy(3), Busy(7)],
            "a@0 b@0 a@3 a@6 b@7 a@9",
            Stop::Exhausted,
        ),
        (
            [Busy(25), Down],
            "a@0 b@0 b@10 b@20 a@25 b@30",
            Stop::Exhausted,
        ),
        (
            [Down, Busy(99)],
            "a@0 b@0 a@10 a@20 a@30 a@40",
            Stop::Exhausted,
        ),
        (
            [TooLong, Down],
            "a@0 b@0 b@10 b@20 b@30 b@40",
            Stop::Exhausted,
        ),
        (
            [Down, Spent],
            "a@0 b@0 a@10 a@20 a@30 a@40",
            Stop::Exhausted,
        ),
        ([Busy(99), Busy(99)], "a@0 b@0", too_long),
        ([Spent, TooLong], "a@0 b@0", Stop::Permanent),
        ([BadInput, Down], "a@0", Stop::Permanent),
    ];
    for (faults, attempts, stop) in cases {
        let world = World::new(faults.map(Some));
        let stopped = world.call(POLICY).await.unwrap_err();
        assert_eq!((&*world.attempts(), stopped.stop()), (attempts, stop));
    }
}

#[tokio::test(start_paused = true)]
async fn every_target_is_tried_before_any_is_tried_again() {
    let world = World::new([Some(Down), Some(Down), None]);
    assert_eq!(world.call(Policy::MODEL_CALL).await.unwrap(), "c");
    assert_eq!(world.attempts(), "a@0 b@0 c@0");
}

#[tokio::test(start_paused = true)]
async fn one_count_and_one_deadline_cover_all_the_targets() {
    let world = World::new([Some(Down), Some(Down), None]);
    let stopped = world.call(POLICY.max_attempts(2)).await.unwrap_err();
    assert_eq!(
        (stopped.stop(), &*world.attempts()),
        (Stop::Exhausted, "a@0 b@0")
    );

    let world = World::new([Some(Down), Some(Down)]);
    let stopped = world.call(POLICY.deadline(secs(20))).await.unwrap_err();
    assert_eq!(
        (stopped.stop(), world.start.elapsed()),
        (Stop::Deadline, secs(10))
    );
    assert_eq!(world.attempts(), "a@0 b@0 a@10 b@10");
}

#[tokio::test(start_paused = true)]
async fn hooks_are_told_the_waits_that_are_made() {
    let (world, seen) = (
        World::new([Some(Busy(3)), Some(Down)]),
        Mutex::new(Vec::new()),
    );
    let note = |text: String| seen.lock().unwrap().push(text);
    let call = (world.failover).retry_on(TokioTimer, POLICY.max_attempts(4), |it, _| {
        world.attempt(it)
    });
    let call =
        call.on_retry(|error, retry| note(format!("{} {:?}", error.latest(), retry.delay())));
    assert!(
        call.on_wait(|wait| note(format!("{:?}", wait.cause())))
            .await
            .is_err()
    );
    let expected = [
        "a: Busy(3) 0ns",
        "b: Down 3s",
        "Gate",
        "a: Busy(3) 3s",
        "Hint(ServerError)",
    ];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[tokio::test(start_paused = true)]
async fn wakeup_ends_the_schedules_waits_but_no_hint() {
    let (world, wakeup) = (World::new([Some(Busy(20)), Some(Down)]), Wakeup::new());
    let call = world.spawn(Settings::new(POLICY.max_attempts(4)).wake_on(wakeup.clone()));
    sleep(secs(1)).await;
    wakeup.wake();
    assert!(call.await.unwrap().is_err());
    assert_eq!(world.attempts(), "a@0 b@0 b@1 b@11");
}

#[tokio::test(start_paused = true)]
async fn request_that_must_not_be_repeated_goes_to_no_other_target() {
    let only_unprocessed = Settings::new(POLICY.only_rate_limited()).attempt_timeout(secs(1));
    for (fault, moves) in [
        (Down, false),
        (Held(5), true),
        (Spent, true),
        (TooLong, true),
    ] {
        let world = World::new([Some(fault), None]);
        assert_eq!(
            world.call(&only_unprocessed).await.is_ok(),
            moves,
            "{fault:?}"
        );
    }
    let world = World::new([None, None]);
    world.slow(0, secs(5));
    let stopped = world.call(&only_unprocessed).await.unwrap_err();
    assert_eq!(
        (stopped.stop(), &*world.attempts()),
        (Stop::Permanent, "a@0")
    );
}

#[tokio::test(start_paused = true)]
async fn caller_can_overrule_whom_a_failure_concerns() {
    let cases = [
        (BadInput, Blame::Target, "a@0 b@0 b@10"),
        (Down, Blame::Request, "a@0"),
    ];
    for (fault, blame, attempts) in cases {
        let world = World::new([Some(fault), Some(Busy(10))]);
        let hook = move |it: &Fault, ours| if *it == fault { blame } else { ours };
        let failover = world.failover.blame(hook);
        let call = failover.retry_on(TokioTimer, POLICY.max_attempts(3), |it, _| {
            world.attempt(it)
        });
        assert!(call.await.is_err());
        assert_eq!(world.attempts(), attempts);
    }
}

#[tokio::test(start_paused = true)]
async fn error_gives_each_targets_last_failure() {
    let world = World::new([Some(Down), Some(TooLong), None]);
    world.slow(2, secs(60));
    let call = world.spawn(Settings::new(POLICY.max_attempts(4)).attempt_timeout(secs(1)));
    sleep(ms(1)).await;
    world.set(0, Some(Busy(7)));
    let failures = call.await.unwrap().unwrap_err().into_error().unwrap();
    assert_eq!(failures.to_string(), "a: Busy(7); c: timeout; b: TooLong");
    assert_eq!(
        format!("{failures:#}"),
        "a: (withheld); c: timeout; b: (withheld)"
    );
    assert_eq!(failures.source().unwrap().downcast_ref(), Some(&Busy(7)));
    assert_eq!(failures.latest().verdict().retry_after(), Some(secs(7)));
    let blames: Vec<_> = failures
        .iter()
        .map(|it| (it.target_name(), it.blame()))
        .collect();
    assert_eq!(
        blames,
        [
            ("a", Blame::Target),
            ("c", Blame::Target),
            ("b", Blame::Mismatch)
        ]
    );
    let errors: Vec<_> = failures.into_errors().collect();
    assert_eq!(errors, [("a".into(), Busy(7)), ("b".into(), TooLong)]);
}

#[tokio::test(start_paused = true)]
async fn target_that_is_down_is_skipped_until_it_recovers() {
    let world = World::new([Some(Down), None]);
    for _ in 0..100 {
        assert_eq!(world.call(POLICY).await.unwrap(), "b");
    }
    assert_eq!(world.attempts().matches('a').count(), 8);
    world.set(0, None);
    sleep(secs(1)).await;
    for _ in 0..3 {
        assert_eq!(world.call(POLICY).await.unwrap(), "a");
    }
}

#[tokio::test(start_paused = true)]
async fn targets_own_budget_pays_only_for_retries_there() {
    let budget = Arc::new(Budget::new(1, 0.0));
    let world = World::of([target("a"), target("b").with_gate(budget.clone())]);
    world.set(0, Some(Down));
    assert_eq!(
        (&*world.call(POLICY).await.unwrap(), budget.available()),
        ("b", 1)
    );
    world.set(0, Some(TooLong));
    world.set(1, Some(Down));
    assert_eq!(world.call(POLICY).await.unwrap_err().stop(), Stop::Budget);
    assert_eq!(world.attempts(), "a@0 b@0 a@0 b@0 b@10");
}

#[test]
fn blocking_call_fails_over_alike() {
    let targets = [Target::new("a", Err(Busy(5))), Target::new("b", Err(Down))];
    let (failover, clock) = (Failover::new(targets).unwrap(), ManualClock::new());
    let call = failover.blocking_retry_on(clock.clone(), POLICY, |target, attempt| {
        if attempt.number() == 3 {
            Ok(7)
        } else {
            **target
        }
    });
    let answer = call.call().unwrap();
    assert_eq!(format!("{answer:?}"), r#"Answer { target: "a", value: 7 }"#);
    assert_eq!(clock.now(), secs(5));
}

#[test]
fn no_targets_is_an_error_and_debug_shows_no_key() {
    let error = Failover::<()>::new([]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a failover needs at least one target, and at most 65,535"
    );
    let failover = Failover::new([Target::new("a", "secret")]).unwrap();
    assert_eq!(
        format!("{failover:?}"),
        r#"Failover([Target { name: "a", .. }])"#
    );
}
