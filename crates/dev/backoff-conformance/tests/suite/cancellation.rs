//! Cancellation at each moment of a call.

use std::time::Duration;

use backoff_conformance::*;

use crate::adapter::{Event, Schedule, Stop, Throttle};
use crate::{INTERRUPTS, World};

#[test]
fn before_the_first_attempt_no_call_is_made() {
    let (world, script) = (World::new(), Script::new([(0, Ok(7))]));
    let result = world.run(call!(world, POLICY, script).cancel_on(world.signal(0)));
    assert_eq!(
        (outcome(result), script.starts()),
        ((Stop::Cancelled, 0, None), vec![])
    );
}

#[test]
fn during_an_attempt_no_retry_follows() {
    let world = World::new();
    let script = Script::new([(0, Err(network(1))), (10, Err(network(2)))]);
    let mut hooks = 0;
    let call = call!(world, POLICY, script)
        .cancel_on(world.signal(5))
        .on_retry(|_, _| hooks += 1);
    let (latest, end) = if INTERRUPTS { (1, 5) } else { (2, 11) };
    assert_eq!(outcome(world.run(call)), (Stop::Cancelled, 2, Some(latest)));
    assert_eq!(
        (world.now(), hooks, script.connections()),
        (secs(end), 1, 0)
    );
}

#[test]
fn during_a_wait_it_ends_at_once_and_keeps_the_error() {
    let (world, script) = (World::new(), Script::new([(0, Err(limited(1, secs(50))))]));
    let mut stops = Vec::new();
    let call = call!(world, POLICY, script)
        .cancel_on(world.signal(5))
        .observe(|event| {
            if let Event::Stop { stop, .. } = event {
                stops.push(stop);
            }
        });
    assert_eq!(outcome(world.run(call)), (Stop::Cancelled, 1, Some(1)));
    assert_eq!((world.now(), stops), (secs(5), vec![Stop::Cancelled]));
}

#[test]
fn together_with_the_end_of_a_wait_no_attempt_follows() {
    let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
    let result = world.run(call!(world, POLICY, script).cancel_on(world.signal(1)));
    assert_eq!(outcome(result), (Stop::Cancelled, 1, Some(1)));
}

#[test]
fn together_with_a_success_the_success_wins() {
    let (world, script) = (World::new(), Script::new([(5, Ok(7))]));
    assert_eq!(
        world.run(call!(world, POLICY, script).cancel_on(world.signal(5))),
        Ok(7)
    );
}

#[test]
fn together_with_a_failure_no_retry_is_announced() {
    let (world, script) = (World::new(), Script::new([(5, Err(network(1)))]));
    let call = call!(world, POLICY, script).on_retry(|_, retry| panic!("{retry}"));
    assert_eq!(
        outcome(world.run(call.cancel_on(world.signal(5)))),
        (Stop::Cancelled, 1, Some(1))
    );
}

#[test]
fn either_of_two_signals_cancels() {
    for (first, second) in [(5, 40), (40, 5)] {
        let (world, script) = (World::new(), Script::new([(0, Err(limited(1, secs(50))))]));
        let call = call!(world, POLICY, script)
            .cancel_on(world.signal(first))
            .timeout(None);
        let result = world.run(call.cancel_on(world.signal(second)));
        assert_eq!((outcome(result).0, world.now()), (Stop::Cancelled, secs(5)));
    }
}

#[test]
fn huge_wait_neither_panics_nor_ends_early() {
    const YEAR: u64 = 365 * 86_400;
    for wait in [
        secs(100 * YEAR),
        secs(600 * YEAR),
        secs(u64::MAX / 2),
        Duration::MAX,
    ] {
        let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
        let call = call!(world, Schedule::constant(wait).max_attempts(2), script);
        let result = world.run(call.cancel_on(world.signal(50 * YEAR)));
        assert_eq!(outcome(result), (Stop::Cancelled, 1, Some(1)));
    }
}

#[test]
fn while_held_by_a_throttle_it_ends_at_once() {
    let (world, throttle) = (World::new(), Throttle::new());
    let script = Script::new([(0, Err(limited(1, secs(30))))]);
    let call = || call!(world, POLICY.max_attempts(1), script).throttle(&throttle);
    assert!(world.run(call()).is_err());
    let result = world.run(call().cancel_on(world.signal(5)));
    assert_eq!(
        (outcome(result), world.now()),
        ((Stop::Cancelled, 0, None), secs(5))
    );
}
