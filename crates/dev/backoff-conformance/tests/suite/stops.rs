//! Each way that a call ends.

use std::sync::Arc;
use std::time::Duration;

use backoff_conformance::*;

use crate::World;
use crate::adapter::{Budget, Jitter, Policy, Schedule, Stop, Throttle};

const EVERY_SECOND: Schedule = Schedule::constant(secs(1)).jitter(Jitter::None);

#[test]
fn success_ends_the_retries() {
    let world = World::new();
    let script = Script::new([
        (0, Err(network(1))),
        (3, Err(limited(2, secs(10)))),
        (0, Ok(7)),
    ]);
    assert_eq!(world.run(call!(world, Arc::new(POLICY), script)), Ok(7));
    assert_eq!(script.starts(), [0, 1, 14]);
    assert_eq!(script.each(|_, attempt| attempt.number()), [1, 2, 3]);
    assert_eq!(script.each(|_, attempt| attempt.remaining()), [None; 3]);
}

#[test]
fn spent_limit_returns_the_last_error_without_a_last_wait() {
    let world = World::new();
    let script = Script::new([1, 2, 3, 4, 5].map(|n| (0, Err(network(n)))));
    assert_eq!(world.run(call!(world, &POLICY, script)), Err(network(4)));
    assert_eq!((script.starts(), world.now()), (vec![0, 1, 3, 7], secs(7)));
}

#[test]
fn detailed_names_each_stop() {
    let empty = Budget::new(0, 0.1);
    let cases = [
        (POLICY, permanent(1), None, Stop::Permanent, 1),
        (
            POLICY.only_rate_limited(),
            network(1),
            None,
            Stop::Permanent,
            1,
        ),
        (POLICY, limited(1, secs(1)), None, Stop::Exhausted, 4),
        (
            POLICY.deadline(secs(3)),
            network(1),
            None,
            Stop::Deadline,
            2,
        ),
        (
            POLICY,
            limited(1, secs(61)),
            None,
            Stop::RetryAfterTooLong(secs(61)),
            1,
        ),
        (POLICY, network(1), Some(&empty), Stop::Budget, 1),
    ];
    for (policy, fault, budget, stop, attempts) in cases {
        let (world, script) = (World::new(), Script::new([(0, Err(fault))]));
        let result = world.run(call!(world, policy, script).detailed().budget(budget));
        assert_eq!(result.as_ref().unwrap_err().reason(), fault.1.reason());
        assert_eq!(outcome(result), (stop, attempts, Some(1)));
    }
}

#[test]
fn deadline_counts_attempts_and_skips_the_last_sleep() {
    let (world, script) = (World::new(), Script::new([(15, Err(network(1)))]));
    let call = call!(world, EVERY_SECOND.deadline(secs(20)), script);
    world.pass(100);
    assert_eq!(world.run(call), Err(network(1)));
    assert_eq!((script.starts(), world.now()), (vec![100, 116], secs(131)));
    assert_eq!(
        script.each(|_, attempt| attempt.remaining()),
        [Some(secs(20)), Some(secs(4))]
    );
}

#[test]
fn no_limit_applies_that_nobody_set() {
    let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
    assert!(
        world
            .run(call!(world, EVERY_SECOND.deadline(secs(60)), script))
            .is_err()
    );
    assert_eq!(script.starts().len(), 60);

    let script = Script::new([(3 * 3600, Err(network(1))), (0, Ok(7))]);
    assert_eq!(world.run(call!(world, Policy::DEFAULT, script)), Ok(7));
}

#[test]
fn timeout_begins_no_wait_that_would_reach_it() {
    let (world, script) = (World::new(), Script::new([(1, Err(network(1)))]));
    let budget = Budget::new(5, 0.1);
    world.pass(100);
    let result = world.run(
        call!(world, POLICY, script)
            .budget(&budget)
            .timeout(secs(5)),
    );
    assert_eq!(outcome(result), (Stop::Deadline, 2, Some(1)));
    assert_eq!((world.now(), budget.available()), (secs(103), 4));

    let result = world.run(call!(world, POLICY, script).timeout(Duration::ZERO));
    assert_eq!(outcome(result), (Stop::Deadline, 0, None));
}

#[test]
fn hold_that_outlasts_the_deadline_stops_before_any_attempt() {
    let (world, throttle) = (World::new(), Throttle::new());
    let script = Script::new([(0, Err(limited(1, secs(30))))]);
    let first = world.run(call!(world, POLICY.max_attempts(1), script).throttle(&throttle));
    assert_eq!(outcome(first), (Stop::Exhausted, 1, Some(1)));
    let second = world.run(call!(world, POLICY.deadline(secs(10)), script).throttle(&throttle));
    assert_eq!(
        (outcome(second), world.now()),
        ((Stop::Deadline, 0, None), secs(0))
    );
}
