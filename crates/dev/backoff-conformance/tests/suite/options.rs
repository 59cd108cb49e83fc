//! Each option of the closure form.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use backoff_conformance::*;
use tracing_subscriber::util::SubscriberInitExt;

use crate::World;
use crate::adapter::{Budget, Classify, Event, FastRng, Policy, Reason, Stop, Throttle, Verdict};

#[test]
fn when_replaces_the_errors_own_verdict() {
    let world = World::new();
    let script = Script::new([(0, Err(permanent(1))), (0, Err(network(2)))]);
    let result = world.run(call!(world, POLICY, script).when(|fault| fault.0 == 1));
    assert_eq!((result, script.starts()), (Err(network(2)), vec![0, 1]));
}

#[test]
fn classify_supplies_the_hint_and_the_latest_classifier_wins() {
    let (world, script) = (
        World::new(),
        Script::new([(0, Err(permanent(5))), (0, Ok(7))]),
    );
    let call = call!(world, POLICY, script)
        .when(|_| false)
        .classify(|fault| Verdict::retry(Reason::Timeout).after(secs(fault.0.into())));
    assert_eq!((world.run(call), script.starts()), (Ok(7), vec![0, 5]));
}

#[test]
fn any_error_retries_a_permanent_one() {
    let (world, script) = (World::new(), Script::new([(0, Err(permanent(1)))]));
    let result = world.run(call!(world, POLICY, script).any_error().detailed());
    assert_eq!(outcome(result), (Stop::Exhausted, 4, Some(1)));
}

#[test]
fn hooks_run_before_each_wait_and_only_observe_sees_the_stop() {
    let (world, seen) = (World::new(), RefCell::new(Vec::new()));
    let script = Script::new([1, 2, 3].map(|n| (0, Err(network(n)))));
    let note = |text: String| seen.borrow_mut().push(format!("{:?} {text}", world.now()));
    let call = call!(world, POLICY.max_retries(2), script)
        .on_retry(|fault, retry| note(format!("{fault}: {retry}")))
        .observe(|event| match event {
            Event::Retry { retry, error, .. } => {
                note(format!("{} after {}", retry.number(), error.unwrap()))
            }
            Event::Stop { stop, error, .. } => note(format!("{stop} after {}", error.unwrap())),
            _ => unreachable!(),
        });
    assert_eq!(world.run(call), Err(network(3)));
    let expected = [
        "0ns fault 1: retry 1 of 2 in 1.0s (network)",
        "0ns 1 after fault 1",
        "1s fault 2: retry 2 of 2 in 2.0s (network)",
        "1s 2 after fault 2",
        "3s no attempts are left after fault 3",
    ];
    assert_eq!(seen.take(), expected);
}

#[test]
fn logged_warns_once_for_each_retry() {
    let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
    let lines = Arc::new(std::sync::atomic::AtomicU32::new(0));
    let counter = Arc::clone(&lines);
    let writer = move || {
        counter.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        std::io::sink()
    };
    let _subscriber = tracing_subscriber::fmt().with_writer(writer).set_default();
    assert_eq!(
        world.run(call!(world, POLICY, script).logged("op")),
        Err(network(1))
    );
    assert_eq!(lines.load(std::sync::atomic::Ordering::Relaxed), 3);
}

#[test]
fn first_attempt_is_timed_from_its_own_start() {
    let (world, script) = (World::new(), Script::new([(29, Err(network(1)))]));
    world.pass(100);
    let call = call!(world, POLICY.max_attempts(1), script).reset_after(secs(30));
    assert_eq!(
        outcome(world.run(call.detailed())),
        (Stop::Exhausted, 1, Some(1))
    );
}

#[test]
fn jitter_is_fresh_for_each_call_unless_seeded() {
    let waits = |seed: Option<u64>| {
        let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
        let mut waits: Vec<Duration> = Vec::new();
        let call =
            call!(world, Policy::DEFAULT, script).on_retry(|_, retry| waits.push(retry.delay()));
        let result = match seed {
            Some(seed) => world.run(call.rng(FastRng::with_seed(seed)).any_error()),
            None => world.run(call),
        };
        assert_eq!(result, Err(network(1)));
        waits
    };
    assert_eq!(waits(Some(1)), waits(Some(1)));
    assert_ne!(waits(Some(1)), waits(Some(2)));
    assert_ne!(waits(None), waits(None));
}

#[test]
fn count_and_deadline_restart_only_after_a_healthy_stretch() {
    let world = World::new();
    let script = Script::new([0, 29, 30, 0].map(|lasts| (lasts, Err(network(1)))));
    let call = call!(world, POLICY.deadline(secs(40)), script).reset_after(secs(30));
    assert_eq!(
        outcome(world.run(call.detailed())),
        (Stop::Exhausted, 6, Some(1))
    );
    assert_eq!(script.starts(), [0, 1, 32, 63, 65, 69]);
    assert_eq!(
        script.each(|_, attempt| attempt.number()),
        [1, 2, 3, 2, 3, 4]
    );
}

#[test]
fn remaining_is_the_least_of_the_limits() {
    let (world, script) = (World::new(), Script::new([(4, Err(network(1)))]));
    let call = call!(world, POLICY.deadline(secs(60)), script).timeout(secs(16));
    assert!(
        world
            .run(call.attempt_timeout(secs(1)).attempt_timeout(secs(12)))
            .is_err()
    );
    assert_eq!(
        script.each(|_, attempt| attempt.remaining()),
        [12, 11, 5].map(|left| Some(secs(left)))
    );
}

#[test]
fn budget_is_spent_by_retries_and_refilled_by_successes() {
    let (world, budget) = (World::new(), Arc::new(Budget::new(2, 0.5)));
    let (failing, healthy) = (
        Script::new([(0, Err(network(1)))]),
        Script::new([(0, Ok(7))]),
    );
    assert_eq!(
        world.run(call!(world, POLICY, failing).budget(&budget)),
        Err(network(1))
    );
    assert_eq!((failing.starts().len(), budget.available()), (3, 0));
    for _ in 0..2 {
        assert_eq!(
            world.run(
                call!(world, POLICY, healthy)
                    .budget(Arc::clone(&budget))
                    .reset_after(None)
            ),
            Ok(7)
        );
    }
    assert_eq!(budget.available(), 1);
}

#[test]
fn throttle_holds_another_callers_first_attempt() {
    let (world, throttle) = (World::new(), Throttle::new());
    let script = Script::new([(0, Ok(7)), (0, Err(limited(1, secs(30)))), (0, Ok(8))]);
    let call = || {
        world.run(
            call!(world, POLICY.max_attempts(1), script)
                .throttle(&throttle)
                .reset_after(None),
        )
    };
    assert_eq!(
        (call().ok(), call().ok(), call().ok()),
        (Some(7), None, Some(8))
    );
    assert_eq!(script.starts()[..2], [0, 0]);
    assert!(
        (30..33).contains(&script.starts()[2]),
        "{:?}",
        script.starts()
    );
}

#[test]
fn options_combine_in_any_order() {
    let run = |reversed: bool| {
        let (world, script) = (World::new(), Script::new([(1, Err(permanent(1)))]));
        let (budget, rng) = (Budget::new(2, 0.1), FastRng::with_seed(3));
        let (call, signal) = (call!(world, Policy::MODEL_CALL, script), world.signal(99));
        let result = if reversed {
            world.run(
                call.any_error()
                    .rng(rng)
                    .budget(&budget)
                    .timeout(secs(50))
                    .cancel_on(signal)
                    .detailed(),
            )
        } else {
            world.run(
                call.detailed()
                    .cancel_on(signal)
                    .timeout(secs(50))
                    .budget(&budget)
                    .rng(rng)
                    .any_error(),
            )
        };
        (outcome(result), world.now())
    };
    assert_eq!(run(false), run(true));
    assert_eq!(run(false).0, (Stop::Budget, 3, Some(1)));
}

#[test]
fn nested_retries_do_not_multiply() {
    let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
    let mut outer = crate::adapter::Retrier::new(POLICY).timer(world.timer());
    let stopped = loop {
        let error = world
            .run(call!(world, POLICY, script).detailed())
            .unwrap_err();
        if let Err(stopped) = world.settle(outer.wait(error)) {
            break stopped;
        }
    };
    assert_eq!(
        (stopped.classify().reason(), script.starts().len()),
        (None, 4)
    );
}

#[test]
fn attempt_that_used_all_its_time_is_not_healthy() {
    for (lasts, attempts) in [(29, 7), (30, 4)] {
        let world = World::new();
        let mut steps = vec![(lasts, Err(network(1))); 6];
        steps.push((0, Ok(7)));
        let script = Script::new(steps);
        let call = call!(world, POLICY, script)
            .attempt_timeout(secs(30))
            .reset_after(secs(10));
        assert_eq!(world.run(call).is_ok(), attempts == 7);
        assert_eq!(script.starts().len(), attempts);
    }
}
