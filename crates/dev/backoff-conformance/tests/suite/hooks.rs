//! `.on_wait`, `.on_end` and `.wake_on`, in every form of call.

use std::time::Duration;

use backoff_conformance::*;

use super::gates::in_every_form;
use super::serves;
use crate::adapter::WaitCause::{Gate, Hint, Schedule};
use crate::adapter::gate::Admission::{Go, Queue, Wait};
use crate::adapter::{
    Clock, Ended, Jitter, LongRetryAfter, Policy, Reason, Retrier, Stop, Throttle, WaitCause,
    Waiting, Wakeup,
};
use crate::{World, finish, items};

fn brief(wait: Waiting) -> (WaitCause, Option<u64>) {
    (wait.cause(), wait.expected().map(|wait| wait.as_secs()))
}

fn totals(end: Ended) -> (u32, u64, u64, Option<Stop>) {
    let (elapsed, waited) = (end.elapsed().as_secs(), end.waited().as_secs());
    (end.attempts(), elapsed, waited, end.stop())
}

#[test]
fn each_real_wait_is_announced_with_its_cause() {
    let policy = Policy::MODEL_CALL.jitter(Jitter::None).max_attempts(3);
    in_every_form!(world, policy, network(1), |run| {
        let mut waits = Vec::new();
        run!(.on_wait(|wait| waits.push(brief(wait))).detailed());
        assert_eq!(waits, [(Schedule(Reason::Network), Some(1))]);
    });
    for (long, wait) in [
        (
            LongRetryAfter::Backoff,
            (Schedule(Reason::RateLimited), Some(1)),
        ),
        (LongRetryAfter::Clamp, (Hint(Reason::RateLimited), Some(60))),
    ] {
        let policy = POLICY.max_attempts(2).on_long_retry_after(long);
        in_every_form!(world, policy, limited(1, secs(61)), |run| {
            let mut waits = Vec::new();
            run!(.on_wait(|wait| waits.push(brief(wait))).detailed());
            assert_eq!(waits, [wait]);
        });
    }
}

#[test]
fn wait_at_a_gate_is_announced_again_only_if_it_grows() {
    let queue = |expected: Option<u64>| Queue {
        expected: expected.map(secs),
        ask_in: Some(secs(1)),
    };
    let answers = [Some(9), Some(8), Some(2), Some(20), None, None, Some(1)].map(queue);
    in_every_form!(world, POLICY.max_attempts(2), limited(1, secs(3)), |run| {
        let gate = Scripted::new([&answers[..], &[Go, queue(None)]].concat());
        let mut waits = Vec::new();
        run!(.gate(&gate).on_wait(|wait| waits.push(brief(wait))));
        let first = [Some(9), Some(20), None, Some(1)].map(|expected| (Gate, expected));
        assert_eq!(waits[..4], first);
        assert_eq!(
            waits[4..],
            [(Hint(Reason::RateLimited), Some(3)), (Gate, None)]
        );
        assert!(gate.seen().iter().all(|(.., is_watched)| *is_watched));
    });
}

#[test]
fn countdown_is_true_when_a_throttle_holds_a_retry() {
    in_every_form!(world, POLICY.max_attempts(2), network(1), |run| {
        let (throttle, mut said_to_end) = (Throttle::new(), Duration::ZERO);
        run!(
            .throttle(&throttle)
            .on_retry(|_, _| throttle.hold_until(Clock::now(&world.timer()) + secs(60)))
            .on_wait(|wait| said_to_end = world.now() + wait.expected().unwrap())
        );
        assert!(world.now() >= secs(60));
        assert_eq!(said_to_end.as_secs(), world.now().as_secs());
    });
}

#[test]
fn end_is_reported_once_with_its_totals() {
    in_every_form!(world, POLICY.max_attempts(3), network(1), |run| {
        world.pass(100);
        let (first, second) = (Scripted::new([]), Scripted::new([Go, Wait(secs(10))]));
        let mut ends = Vec::new();
        run!(.gate(&first).gate(&second).on_end(|end| ends.push(totals(end))));
        assert_eq!(ends, [(3, 13, 13, Some(Stop::Exhausted))]);
    });
}

#[test]
fn time_in_attempts_is_not_time_waited() {
    let (world, mut ends) = (World::new(), Vec::new());
    let script = Script::new([(5, Err(network(1))), (7, Ok(7))]);
    let call = call!(world, POLICY, script).on_end(|end| ends.push(totals(end)));
    assert_eq!(world.run(call), Ok(7));

    let script = Script::new([(0, Ok(vec![(2, Ok(1)), (3, Ok(2))]))]);
    let stream = stream!(world, POLICY, script).on_end(|end| ends.push(totals(end)));
    assert_eq!(items!(world, stream).count(), 2);

    let script = Script::new([(1, Err(limited(1, secs(50))))]);
    let call = call!(world, POLICY, script).on_end(|end| ends.push(totals(end)));
    assert!(world.run(call.cancel_on(world.signal(5))).is_err());
    let cancelled = (1, 5, 4, Some(Stop::Cancelled));
    assert_eq!(ends, [(2, 13, 1, None), (1, 5, 0, None), cancelled]);
}

#[test]
fn each_call_of_a_loop_ends_once() {
    let (world, mut ends) = (World::new(), Vec::new());
    let retrier = Retrier::new(POLICY).timer(world.timer());
    let mut retrier = retrier.on_end(|end| ends.push(totals(end)));
    assert!(world.settle(retrier.wait(network(1))).is_ok());
    retrier.succeeded();
    assert!(world.settle(retrier.wait(permanent(1))).is_err());
    assert!(world.settle(retrier.wait(permanent(2))).is_err());
    assert_eq!(ends, [(2, 1, 1, None), (1, 0, 0, Some(Stop::Permanent))]);
}

#[test]
fn each_signal_ends_one_wait_and_resets_no_count() {
    in_every_form!(world, POLICY, network(1), |run| {
        let wakeup = Wakeup::new();
        let signal = wakeup.clone();
        wakeup.wake();
        let stopped = run!(
            .wake_on(Wakeup::new())
            .wake_on(signal)
            .on_retry(|_, retry| (0..3).filter(|_| retry.number() == 2).for_each(|_| wakeup.wake()))
            .detailed()
        );
        assert_eq!(
            (stopped, world.now()),
            ((Stop::Exhausted, 4, Some(1)), secs(1 + 4))
        );
    });
}

#[test]
fn signal_shortens_neither_a_hint_nor_a_hold() {
    in_every_form!(world, POLICY.max_attempts(2), limited(1, secs(30)), |run| {
        let wakeup = Wakeup::new();
        run!(.wake_on(wakeup.clone()).on_wait(|_| wakeup.wake()).detailed());
        assert_eq!(world.now(), secs(30));
    });
    in_every_form!(world, POLICY.max_attempts(2), network(1), |run| {
        let (wakeup, throttle) = (Wakeup::new(), Throttle::new());
        let end = Clock::now(&world.timer()) + secs(30);
        run!(
            .wake_on(wakeup.clone())
            .on_retry(|_, _| throttle.hold_until(end))
            .on_wait(|_| wakeup.wake())
            .throttle(&throttle)
        );
        assert_eq!(world.now(), secs(30));
    });
}

#[test]
fn stream_is_a_signal_until_it_ends() {
    let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
    let (sender, receiver) = futures::channel::mpsc::unbounded();
    let mut sender = Some(sender);
    let call = call!(world, POLICY, script).wake_on(receiver);
    let call = call.on_retry(|_, _| {
        sender
            .take()
            .map_or((), |it| it.unbounded_send(()).unwrap())
    });
    assert_eq!(
        (world.run(call), script.starts()),
        (Err(network(1)), vec![0, 0, 2, 6])
    );

    let call = call!(world, POLICY, script).wake_on(futures::stream::repeat(()));
    assert_eq!((world.run(call), world.now()), (Err(network(1)), secs(6)));
}

#[test]
fn stream_of_signals_is_not_polled_after_its_end() {
    let (world, script) = (World::new(), Script::new([(0, Err(network(1)))]));
    let ended = Box::pin(futures::stream::unfold((), async |()| None::<((), ())>));
    let result = world.run(call!(world, POLICY, script).wake_on(ended));
    assert_eq!((result, world.now()), (Err(network(1)), secs(7)));
}
