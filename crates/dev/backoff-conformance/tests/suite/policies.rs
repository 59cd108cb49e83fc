//! `.policy_for`, `.until`, and what a reset of the count may not do.

use std::time::Duration;

use backoff_conformance::*;

use super::gates::in_every_form;
use super::serves;
use crate::adapter::gate::Outcome::{Failed, Succeeded};
use crate::adapter::{Budget, Classify, Jitter, Policy, Reason, Retrier, Schedule, Stop, Verdict};
use crate::{World, finish, items};

const LIMITED: Fault = Fault(429, Verdict::retry(Reason::RateLimited));
const PATIENT: Policy = Schedule::constant(secs(1))
    .jitter(Jitter::None)
    .max_retries(16);

#[test]
fn reason_has_a_count_and_a_schedule_of_its_own() {
    let mut steps = vec![(0, Err(LIMITED)); 4];
    steps.extend([(0, Err(network(500))), (0, Ok(7))]);
    let (world, script, mut retries) = (World::new(), Script::new(steps), Vec::new());
    let call = call!(world, Policy::DEFAULT.jitter(Jitter::None), script)
        .policy_for(Reason::RateLimited, POLICY.max_attempts(1))
        .policy_for(Reason::RateLimited, PATIENT)
        .on_retry(|_, retry| retries.push((retry.number(), retry.max_retries().unwrap())));
    assert_eq!((world.run(call), world.now().as_millis()), (Ok(7), 4500));
    assert_eq!(retries, [(1, 16), (2, 16), (3, 16), (4, 16), (1, 2)]);
    assert_eq!(script.each(|_, it| it.number()), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn reason_is_bounded_by_its_own_limits_and_the_main_deadline() {
    for (main, own, expected) in [
        (
            POLICY.only(&[Reason::Network]),
            PATIENT,
            (Stop::Permanent, 1),
        ),
        (POLICY, PATIENT, (Stop::Exhausted, 17)),
        (POLICY.deadline(secs(5)), PATIENT, (Stop::Deadline, 5)),
        (POLICY, PATIENT.deadline(secs(3)), (Stop::Deadline, 3)),
        (
            POLICY,
            PATIENT.only(&[Reason::Network]),
            (Stop::Permanent, 1),
        ),
    ] {
        in_every_form!(world, main, LIMITED, |run| {
            world.pass(100);
            let gate = Scripted::new([]);
            let (stop, attempts, _) = run!(.policy_for(Reason::RateLimited, own).gate(&gate));
            assert_eq!((stop, attempts), expected);
            let retries = gate
                .seen()
                .into_iter()
                .filter(|(_, _, is_retry, _)| *is_retry);
            assert_eq!(retries.count() as u32, attempts - 1);
        });
    }
}

#[test]
fn reasons_count_starts_again_with_the_main_one() {
    let world = World::new();
    let retrier = Retrier::new(POLICY)
        .timer(world.timer())
        .reset_after(secs(30));
    let mut retrier = retrier.policy_for(Reason::RateLimited, POLICY);
    let mut number_after = |lasts: u64, restart: bool| {
        world.pass(lasts);
        assert!(world.settle(retrier.wait(LIMITED)).is_ok());
        restart.then(|| retrier.restart());
        retrier.attempt().number()
    };
    let numbers = [(0, false), (0, false), (30, false), (0, true)];
    assert_eq!(
        numbers.map(|(lasts, restart)| number_after(lasts, restart)),
        [2, 3, 2, 1]
    );
}

#[test]
fn polling_ends_with_the_value_that_is_ready() {
    let steps = [Ok(1), Err(network(1)), Ok(2), Ok(3)].map(|result| (0, result));
    let (world, script, gate) = (World::new(), Script::new(steps), Scripted::new([]));
    let budget = Budget::new(1, 0.0);
    let call = call!(world, POLICY.only(&[Reason::Network]), script).budget(&budget);
    let call = call.until(|value| *value == 3).timer(world.timer());
    let call = call.gate(&gate).policy_for(Reason::Other, PATIENT);
    assert_eq!(
        (finish!(world, call), script.starts()),
        (Ok(3), vec![0, 1, 3, 7])
    );
    let ends = [Succeeded, Failed(network(1).1), Succeeded, Succeeded];
    assert_eq!(gate.ends(), ends);
}

#[test]
fn polling_that_is_stopped_holds_the_last_value() {
    let steps = [Err(network(9)), Ok(1), Ok(2)].map(|result| (0, result));
    let (world, script) = (World::new(), Script::new(steps));
    let unfinished = finish!(world, call!(world, POLICY, script).until(|_| false)).unwrap_err();
    assert_eq!(
        (unfinished.stop(), unfinished.value()),
        (Stop::Exhausted, Some(&2))
    );
    assert_eq!(
        (unfinished.stopped().attempts(), unfinished.classify()),
        (4, Verdict::PERMANENT)
    );
    let text = "not ready: stopped after 4 attempts: no attempts are left; an earlier attempt's error: fault 9";
    assert_eq!(unfinished.to_string(), text);
    assert_eq!(unfinished.into_value(), Some(2));

    let script = Script::new([(0, Ok(1)), (0, Err(permanent(2)))]);
    let unfinished = finish!(world, call!(world, POLICY, script).until(|_| false)).unwrap_err();
    assert_eq!(unfinished.value(), Some(&1));
    assert_eq!(unfinished.to_string(), unfinished.stopped().to_string());
    assert_eq!(
        unfinished.into_stopped().flatten_with(|_| network(0)),
        permanent(2)
    );
}

#[test]
fn server_that_sends_one_item_and_drops_is_not_called_in_a_hot_loop() {
    let instant = Schedule::constant(Duration::ZERO).max_attempts(3);
    for (policy, healthy) in [
        (Policy::MODEL_CALL, None),
        (instant, None),
        (instant, Some(Duration::ZERO)),
    ] {
        let steps: Vec<_> = (0..999)
            .map(|item| serves([item], Some(network(1))))
            .collect();
        let (world, script) = (World::new(), Script::new(steps));
        let stream = resumed!(world, policy, script).reset_on_progress();
        assert_eq!(
            items!(world, stream.reset_after(healthy)).take(52).count(),
            52
        );
        assert_eq!(world.now().as_secs(), 5);
    }
}

#[test]
fn retry_after_a_healthy_stretch_may_still_be_immediate() {
    let (world, script) = (
        World::new(),
        Script::new([(30, Err(network(1))), (0, Ok(7))]),
    );
    let call = call!(world, Policy::MODEL_CALL, script).reset_after(secs(30));
    assert_eq!((world.run(call), world.now()), (Ok(7), secs(30)));
}

#[test]
fn stream_that_lasted_may_be_resumed_at_once() {
    let connection = |item: u32| (0, Ok(vec![(1, Ok(item)), (0, Err(network(1)))]));
    let (world, script) = (
        World::new(),
        Script::new((0..20).map(connection).collect::<Vec<_>>()),
    );
    let stream = resumed!(world, Policy::MODEL_CALL, script).reset_on_progress();
    assert_eq!(
        (items!(world, stream).take(20).count(), world.now()),
        (20, secs(20))
    );
}

#[test]
fn slow_poll_is_no_healthy_stretch() {
    let (world, script) = (World::new(), Script::new([(30, Ok(1))]));
    let call = call!(world, POLICY, script).reset_after(secs(10));
    let unfinished = finish!(world, call.until(|_| false)).unwrap_err();
    assert_eq!(unfinished.stopped().attempts(), 4);
}
