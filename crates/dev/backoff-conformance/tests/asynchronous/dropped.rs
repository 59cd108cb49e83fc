//! Futures that are dropped, or polled when nothing has happened.

use std::pin::pin;
use std::time::Duration;

use backoff_conformance::*;
use futures::FutureExt;
use futures::future::{Either, join, select};

use crate::adapter::gate::Admission::{Go, Queue, Wait};
use crate::adapter::gate::Outcome::{Abandoned, Failed};
use crate::adapter::{Budget, Policy, Reason, Retrier, Stop, Verdict, Wakeup};
use crate::{World, clockless};

const UNTIL_WOKEN: crate::adapter::gate::Admission = Queue {
    expected: None,
    ask_in: None,
};

#[test]
fn wait_that_is_never_polled_escapes_neither_the_limit_nor_the_hint() {
    let world = World::new();
    let mut retrier = Retrier::new(Policy::DEFAULT).timer(world.timer());
    let mut attempts = 0;
    let error = loop {
        if let Err(error) = world.run(retrier.ready()) {
            break error;
        }
        attempts += 1;
        assert!(attempts < 9, "the limit was escaped");
        drop(retrier.wait(limited(attempts, secs(30))));
    };
    assert_eq!((error.0, world.now()), (3, secs(60)));
    assert!(world.run(retrier.ready()).is_ok());
    assert_eq!(retrier.attempt().number(), 1);
}

#[test]
fn wait_that_is_taken_up_late_counts_from_its_failure() {
    let (world, gate, mut waits) = (World::new(), Scripted::new([]), Vec::new());
    let retrier = Retrier::new(POLICY.deadline(secs(35))).timer(world.timer());
    let mut retrier = retrier
        .gate(&gate)
        .on_wait(|wait| waits.push(wait.expected()));
    drop(retrier.wait(limited(1, secs(30))));
    assert_eq!(gate.heard().len(), 1, "the gates hear at once");
    world.pass(10);
    assert!(world.run(retrier.ready()).is_ok());
    drop(retrier);
    assert_eq!((world.now(), waits), (secs(30), vec![Some(secs(20))]));
}

#[test]
fn failures_whose_waits_were_all_dropped_still_count() {
    let world = World::new();
    let mut retrier = Retrier::new(POLICY).timer(world.timer()).detailed();
    (1..4).for_each(|number| drop(retrier.wait(network(number))));
    let stopped = outcome(world.run(retrier.wait(network(4))));
    assert_eq!(stopped, (Stop::Exhausted, 4, Some(4)));

    drop(retrier.wait(permanent(5)));
    retrier.restart();
    assert_eq!((world.run(retrier.ready()), world.now()), (Ok(()), secs(0)));
}

#[test]
fn retry_whose_wait_was_dropped_pays_the_budget_once() {
    for (answer, asks_again) in [(Go, true), (Go, false), (Wait(secs(9)), true)] {
        let (world, budget) = (World::new(), Budget::new(5, 0.0));
        let (gate, retrier) = (Scripted::new([answer; 2]), Retrier::new(POLICY));
        let mut retrier = retrier.timer(world.timer()).budget(&budget).gate(&gate);
        let rest = if answer == Go { 1 } else { 6 };
        let wait = Box::pin(retrier.wait(limited(1, secs(5))));
        assert!(matches!(
            world.run(select(wait, world.signal(rest))),
            Either::Right(_)
        ));
        if asks_again {
            assert!(world.run(retrier.ready()).is_ok());
        }
        retrier.succeeded();
        assert_eq!(budget.available(), 4);
    }
}

#[test]
fn retry_that_gave_its_token_back_may_find_none() {
    let (world, budget) = (World::new(), Budget::new(1, 0.0));
    let (gate, retrier) = (Scripted::new([UNTIL_WOKEN; 9]), Retrier::new(POLICY));
    let mut retrier = retrier.timer(world.timer()).budget(&budget).gate(&gate);
    drop(world.run(select(Box::pin(retrier.wait(network(1))), world.signal(5))));
    assert_eq!(budget.withdraw(&world.timer()), Ok(()));
    assert_eq!(
        outcome(world.run(retrier.ready())),
        (Stop::Budget, 1, Some(1))
    );
}

#[test]
fn gate_hears_of_a_call_that_is_dropped_at_any_moment() {
    for (answer, step, last) in [
        (UNTIL_WOKEN, (0, Ok(7)), Heard::Leave),
        (Go, (HANG, Ok(7)), Heard::End(Abandoned(None))),
        (Go, (0, Err(network(1))), Heard::Leave),
    ] {
        let (world, script, gate) = (World::new(), Script::new([step]), Scripted::new([answer]));
        let call = call!(world, POLICY, script).gate(&gate);
        assert_eq!(world.run(async { call.now_or_never() }), None);
        assert_eq!(gate.heard().pop(), Some(last));
    }
}

#[test]
fn gate_wakes_a_caller_in_its_queue() {
    for answer in [UNTIL_WOKEN, Wait(secs(99))] {
        let (world, script) = (World::new(), Script::new([(0, Ok(7))]));
        let gate = Scripted::new([answer, answer]);
        let call = Box::pin(call!(world, POLICY, script).gate(&gate));
        // This polls only what has been woken.
        let mut calls: futures::stream::FuturesUnordered<_> = [call].into_iter().collect();
        let result = futures::StreamExt::next(&mut calls);
        let wakes = world.signal(5).map(|()| gate.wake());
        let wakes = wakes.then(|()| world.signal(2)).map(|()| gate.wake());
        assert_eq!(world.run(join(result, wakes)).0, Some(Ok(7)));
        assert_eq!(script.starts(), [7]);
    }
}

#[test]
fn wakeup_ends_a_wait_that_is_under_way() {
    let (world, wakeup) = (World::new(), Wakeup::new());
    let script = Script::new([(0, Err(network(1))), (0, Ok(7))]);
    let policy = crate::adapter::Schedule::constant(Duration::MAX).max_attempts(2);
    let calls = [(); 2].map(|()| call!(world, policy, script).wake_on(wakeup.clone()));
    let calls: futures::stream::FuturesUnordered<_> = calls.into_iter().collect();
    let wake = world.signal(5).map(|()| wakeup.wake());
    assert_eq!(world.run(join(futures::StreamExt::count(calls), wake)).0, 2);
    assert_eq!(script.starts(), [0, 0, 5]);
}

#[test]
fn frequent_polls_do_not_stop_the_time_where_no_clock_ticks() {
    let (world, script) = (World::new(), Script::new([(0, Ok(7))]));
    let gate = Scripted::new([UNTIL_WOKEN; 99]);
    let call = call!(world, POLICY, script).timer(clockless!(world));
    let mut call = pin!(call.gate(&gate).timeout(secs(10)));
    let stopped = (0..20).find_map(|_| match world.run(select(&mut call, world.signal(1))) {
        Either::Left((result, _)) => Some(outcome(result).0),
        Either::Right(_) => None,
    });
    assert_eq!((stopped, world.now()), (Some(Stop::Deadline), secs(10)));
}

#[test]
fn timed_out_attempt_can_be_given_an_error_and_so_a_verdict() {
    let (world, script) = (World::new(), Script::new([(HANG, Ok(0))]));
    let gate = Scripted::new([]);
    let call = call!(world, POLICY, script).attempt_timeout(secs(5));
    let call = call
        .timeout_error(|| network(8))
        .timeout_error(|| permanent(9));
    let stopped = world.run(call.gate(&gate)).unwrap_err();
    assert!(stopped.is_fresh());
    assert_eq!(
        outcome(Err::<(), _>(stopped)),
        (Stop::Permanent, 1, Some(9))
    );

    let call = call!(world, POLICY.max_attempts(1), script).attempt_timeout(secs(5));
    assert!(!world.run(call.gate(&gate)).unwrap_err().is_fresh());
    let timeout = Verdict::retry(Reason::Timeout);
    assert_eq!(gate.ends(), [Failed(Verdict::PERMANENT), Failed(timeout)]);
}
