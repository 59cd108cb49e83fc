//! What a gate is asked and told, in every form of call.

use std::sync::Arc;
use std::time::Duration;

use backoff_conformance::Heard::*;
use backoff_conformance::*;

use super::serves;
use crate::adapter::gate::Admission::{Go, Queue, Refuse, Wait};
use crate::adapter::gate::Gates;
use crate::adapter::gate::Outcome::{self, Abandoned, Failed, NotMade, Succeeded};
use crate::adapter::{Budget, Retrier, Stop, Throttle};
use crate::{INTERRUPTS, World, clockless, finish, items};

const CLOSED: Stop = Stop::Refused("closed");
const FAILED: Outcome = Failed(network(1).1);

/// Runs `$body` for a call, a loop and a stream. In it, `$run!(..)` takes options, makes attempts
/// that all fail with `$fault`, and gives the stop, the count of attempts and the last fault.
macro_rules! in_every_form {
    ($world:ident, $policy:expr, $fault:expr, |$run:ident| $body:block) => {
        in_every_form!(@ $world, $policy, $fault, $run, $body, $);
    };
    (@ $world:ident, $policy:expr, $fault:expr, $run:ident, $body:block, $d:tt) => {{
        {
            let ($world, script) = (World::new(), Script::new([(0, Err($fault))]));
            macro_rules! $run {
                ($d($d option:tt)*) => {
                    outcome(finish!($world, call!($world, $policy, script)$d($d option)*))
                };
            }
            $body
        }
        {
            let $world = World::new();
            macro_rules! $run {
                ($d($d option:tt)*) => {{
                    let mut retrier = Retrier::new($policy).timer($world.timer())$d($d option)*;
                    let mut turn = $world.settle(retrier.ready());
                    while turn.is_ok() {
                        turn = $world.settle(retrier.wait($fault));
                    }
                    outcome(turn)
                }};
            }
            $body
        }
        {
            let ($world, script) = (World::new(), Script::new([serves([], Some($fault))]));
            macro_rules! $run {
                ($d($d option:tt)*) => {
                    outcome(items!($world, stream!($world, $policy, script)$d($d option)*).next().unwrap())
                };
            }
            $body
        }
    }};
}
pub(super) use in_every_form;

#[test]
fn it_sees_each_attempt_and_hears_its_end_once() {
    in_every_form!(world, POLICY.max_attempts(2), network(1), |run| {
        let gate = Scripted::new([]);
        let stopped = run!(.gate(&gate).cost(7).cost(500).timeout(secs(9)));
        assert_eq!(stopped, (Stop::Exhausted, 2, Some(1)));
        let heard = [Admit, End(FAILED), Reserve, Admit, End(FAILED)];
        assert_eq!(gate.heard(), heard);
        let seen =
            [(9, false), (8, true)].map(|(left, retry)| (500, Some(secs(left)), retry, false));
        assert_eq!((gate.seen(), gate.passes()), (seen.to_vec(), vec![0, 1]));
    });
}

#[test]
fn it_is_passed_once_however_it_is_shared_and_however_often() {
    let (world, script) = (World::new(), Script::new([(0, Ok(7))]));
    let gate = Arc::new(Scripted::new([]));
    let call = call!(world, POLICY, script).gate(&*gate).gate(&gate);
    let call = call.gate(Some(Arc::clone(&gate))).gate(None::<&Scripted>);
    assert_eq!(world.run(call), Ok(7));
    assert_eq!(gate.ends(), [Succeeded]);
    assert_eq!(gate.seen(), [(1, None, false, false)]);
}

#[test]
fn it_hears_no_hint_longer_than_the_caller_would_wait() {
    let policy = POLICY.max_retry_after(secs(5));
    in_every_form!(world, policy, limited(1, secs(6)), |run| {
        let gate = Scripted::new([]);
        assert_eq!(run!(.gate(&gate)).0, Stop::RetryAfterTooLong(secs(6)));
        assert_eq!(gate.ends(), [Failed(limited(1, secs(5)).1)]);
    });
}

#[test]
fn refusal_ends_the_call_with_its_stop_and_the_latest_error() {
    in_every_form!(world, POLICY, network(1), |run| {
        let gate = Scripted::new([Refuse(CLOSED), Go, Refuse(Stop::Unavailable(secs(3)))]);
        assert_eq!(run!(.gate(&gate)), (CLOSED, 0, None));
        assert_eq!(run!(.gate(&gate)), (Stop::Unavailable(secs(3)), 1, Some(1)));
        assert_eq!(gate.ends(), [FAILED]);
    });
}

#[test]
fn wait_spends_no_attempt_and_is_not_begun_if_it_would_end_too_late() {
    in_every_form!(world, POLICY.deadline(secs(9)), permanent(1), |run| {
        let gate = Scripted::new([Wait(secs(8)), Go, Wait(secs(9))]);
        assert_eq!(run!(.gate(&gate)), (Stop::Permanent, 1, Some(1)));
        assert_eq!(run!(.gate(&gate)), (Stop::Deadline, 0, None));
        assert_eq!((world.now(), gate.heard().pop()), (secs(8), Some(Leave)));
    });
}

#[test]
fn queue_lasts_until_the_time_is_up_whatever_it_expects() {
    let (expected, ask_in) = (Some(secs(99)), None);
    in_every_form!(world, POLICY.deadline(secs(9)), network(1), |run| {
        let gate = Scripted::new([Queue { expected, ask_in }; 9]);
        assert_eq!(run!(.gate(&gate)), (Stop::Deadline, 0, None));
        assert_eq!((world.now(), gate.heard().pop()), (secs(9), Some(Leave)));
    });
}

#[test]
fn gate_that_says_to_wait_for_no_time_makes_no_hot_loop() {
    in_every_form!(world, POLICY, permanent(1), |run| {
        let gate = Scripted::new([Wait(Duration::ZERO); 50]);
        assert_eq!(run!(.gate(&gate)).1, 1);
        assert!(world.now() >= Duration::from_millis(49));
    });
}

#[test]
fn several_admit_together_or_not_at_all() {
    in_every_form!(world, POLICY, network(1), |run| {
        for as_list in [false, true] {
            let first = Scripted::new([Go, Wait(secs(1))]);
            let second = Scripted::new([Wait(secs(1)), Refuse(CLOSED)]);
            let stopped = match as_list {
                true => run!(.gate(Gates::new().gate(&first).gate(&second))),
                false => run!(.gate(&first).gate(&second)),
            };
            assert_eq!(stopped, (CLOSED, 0, None));
            let heard = [Admit, End(NotMade), Admit, Admit, End(NotMade), Leave];
            assert_eq!(first.heard(), heard);
            assert_eq!(second.heard(), [Admit, Leave, Admit, Leave]);
        }
    });
}

#[test]
fn retry_that_one_budget_refuses_costs_the_other_nothing() {
    in_every_form!(world, POLICY, network(1), |run| {
        let (first, second) = (Budget::new(5, 0.1), Budget::new(1, 0.1));
        let stopped = run!(.budget(&first).budget(&second).detailed());
        assert_eq!(
            (stopped, first.available()),
            ((Stop::Budget, 2, Some(1)), 4)
        );
        let stopped = run!(.gate(&first).gate(&second));
        assert_eq!(
            (stopped, first.available()),
            ((Stop::Budget, 1, Some(1)), 4)
        );
        assert_eq!(world.now(), secs(1), "a refused retry is not waited for");
    });
}

#[test]
fn retry_that_a_gate_refuses_costs_the_budget_nothing() {
    in_every_form!(world, POLICY, network(1), |run| {
        let budget = Budget::new(5, 0.1);
        let gate = Scripted::new([Go, Wait(secs(1)), Go, Refuse(CLOSED)]);
        assert_eq!(run!(.budget(&budget).gate(&gate)), (CLOSED, 2, Some(1)));
        assert_eq!(budget.available(), 4);
    });
}

#[test]
fn held_throttle_lets_go_or_times_out_where_no_clock_ticks() {
    in_every_form!(world, POLICY, permanent(1), |run| {
        let held = |until: u64| {
            let throttle = Throttle::new();
            throttle.hold_until(secs(until));
            Arc::new(throttle)
        };
        assert_eq!(run!(.timer(clockless!(world)).throttle(held(5))).1, 1);
        assert!((5..7).contains(&world.now().as_secs()), "{:?}", world.now());

        let (expected, ask_in) = (None, Some(secs(1)));
        let (start, gate) = (
            world.now(),
            Scripted::new([Queue { expected, ask_in }; 999]),
        );
        let stopped = run!(.timer(clockless!(world)).gate(&gate).timeout(secs(3)));
        assert_eq!(
            (stopped.0, (world.now() - start).as_secs()),
            (Stop::Deadline, 3)
        );
    });
}

#[test]
fn it_hears_that_a_running_attempt_was_given_up() {
    for (signal, timeout, stop) in [(5, 99, Stop::Cancelled), (99, 5, Stop::Deadline)] {
        let (world, gate) = (World::new(), Scripted::new([]));
        let script = Script::new([(10, Err(network(1)))]);
        let call = call!(world, POLICY, script)
            .gate(&gate)
            .timeout(secs(timeout));
        assert_eq!(
            outcome(world.run(call.cancel_on(world.signal(signal)))).0,
            stop
        );
        let end = if INTERRUPTS {
            Abandoned(Some(stop))
        } else {
            FAILED
        };
        assert_eq!(gate.ends(), [end]);
    }
}

#[test]
fn stream_runs_from_its_commit_to_its_end_or_its_drop() {
    let (world, gate) = (World::new(), Scripted::new([]));
    let script = Script::new([serves([1], Some(network(1))), serves([1], None)]);
    for (read, end) in [(2, FAILED), (2, Succeeded), (1, Abandoned(None))] {
        let stream = stream!(world, POLICY, script).gate(Gates::new().gate(&gate));
        let mut items = items!(world, stream);
        assert_eq!(items.next(), Some(Ok(1)));
        assert!(gate.heard().ends_with(&[Admit, Commit]));
        items.take(read - 1).for_each(drop);
        assert!(gate.heard().ends_with(&[Admit, Commit, End(end)]));
    }
}

#[test]
fn loop_that_never_asked_is_overheard_and_owed_nothing() {
    let (world, gate) = (World::new(), Scripted::new([]));
    let retrier = Retrier::new(POLICY).timer(world.timer());
    let mut retrier = retrier.gate(Gates::new().gate(&gate));
    retrier.succeeded();
    assert!(world.settle(retrier.wait(network(1))).is_ok());
    drop(retrier);
    let unasked = [Overheard(Succeeded), Overheard(FAILED)];
    assert_eq!(gate.heard()[..2], unasked);
    assert_eq!(gate.heard()[2..], [Reserve, Admit, End(Abandoned(None))]);
}

#[test]
fn reused_retrier_does_not_walk_through_a_new_hold_on_an_old_turn() {
    let (world, throttle) = (World::new(), Throttle::new());
    let mut retrier = Retrier::new(POLICY)
        .timer(world.timer())
        .throttle(&throttle);
    assert!(world.settle(retrier.wait(limited(1, secs(1)))).is_ok());
    world.pass(3600);
    let start = world.now();
    throttle.hold_until(crate::adapter::Clock::now(&world.timer()) + secs(30));
    assert!(world.settle(retrier.ready()).is_ok());
    assert!(world.now() - start >= secs(30));
}

#[test]
fn turn_that_is_confirmed_is_no_attempt_and_is_never_too_late() {
    let (world, gate) = (World::new(), Scripted::new([]));
    let retrier = Retrier::new(POLICY).timer(world.timer()).gate(&gate);
    let mut retrier = retrier.timeout(secs(5)).cancel_on(world.signal(50));
    assert!(world.settle(retrier.wait(network(1))).is_ok());
    world.pass(10);
    assert!(world.settle(retrier.ready()).is_ok());
    assert_eq!(
        (gate.ends(), retrier.attempt().number()),
        (vec![NotMade], 2)
    );

    retrier.restart();
    assert!(world.settle(retrier.wait(network(2))).is_ok());
    world.pass(50);
    let stopped = outcome(world.settle(retrier.ready()));
    assert_eq!(stopped, (Stop::Cancelled, 1, Some(2)));
}

#[test]
fn restart_begins_a_new_call_and_reports_no_success() {
    let (world, gate) = (World::new(), Scripted::new([]));
    let retrier = Retrier::new(POLICY.deadline(secs(60)));
    let mut retrier = retrier.timer(world.timer()).gate(&gate);
    assert!(world.settle(retrier.wait(network(1))).is_ok());
    retrier.restart();
    let attempt = retrier.attempt();
    assert_eq!((attempt.number(), attempt.remaining()), (1, Some(secs(60))));
    assert!(world.settle(retrier.ready()).is_ok());
    assert_eq!(
        (gate.ends(), gate.passes()),
        (vec![Abandoned(None)], vec![0, 0])
    );
    let stopped = outcome(world.settle(retrier.wait(permanent(2))));
    assert_eq!(stopped, (Stop::Permanent, 1, Some(2)));
}

#[test]
fn ready_at_the_top_of_the_loop_takes_no_second_turn() {
    let (world, gate) = (World::new(), Scripted::new([]));
    let mut retrier = Retrier::new(POLICY).timer(world.timer()).gate(&gate);
    while world.settle(retrier.ready()).is_ok() && world.settle(retrier.wait(network(1))).is_ok() {}
    assert_eq!(gate.ends(), [FAILED; 4]);
}
