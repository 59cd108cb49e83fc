//! Timeouts that drop an attempt, and sharing the executor.

use std::cell::Cell;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use backoff_conformance::*;
use futures::{FutureExt, StreamExt};

use crate::adapter::{
    Clock, Event, ManualClock, NoClock, Progress, Reason, Restartable, Schedule, SleepFn, Stop,
    retry, retry_stream,
};
use crate::suite::serves;
use crate::{World, items};

#[test]
fn hung_attempt_is_dropped_and_retried_as_a_timeout() {
    let world = World::new();
    let script = Script::new([(4, Err(network(1))), (HANG, Ok(0)), (4, Ok(7))]);
    let mut seen = Vec::new();
    let call = call!(world, POLICY, script)
        .attempt_timeout(secs(5))
        .observe(|event| {
            if let Event::Retry { retry, error, .. } = event {
                seen.push((retry.reason(), error.copied()));
            }
        });
    assert_eq!(world.run(call.cancel_on(world.signal(99))), Ok(7));
    assert_eq!(script.starts(), [0, 5, 12]);
    assert_eq!(
        seen,
        [(Reason::Network, Some(network(1))), (Reason::Timeout, None)]
    );
}

#[test]
fn timed_out_attempts_keep_the_latest_real_error_and_are_never_healthy() {
    let (world, script) = (
        World::new(),
        Script::new([(0, Err(network(1))), (HANG, Ok(0))]),
    );
    let result = world.run(
        call!(world, POLICY, script)
            .attempt_timeout(secs(5))
            .reset_after(secs(2)),
    );
    let text = "stopped after 4 attempts: no attempts are left (timeout); an earlier attempt's error: fault 1";
    assert_eq!(result.as_ref().unwrap_err().to_string(), text);
    assert_eq!(
        (outcome(result), script.connections()),
        ((Stop::Exhausted, 4, Some(1)), 0)
    );
}

#[test]
fn only_rate_limited_does_not_repeat_a_timed_out_attempt() {
    let (world, script) = (World::new(), Script::new([(HANG, Ok(0))]));
    let call = call!(world, POLICY.only_rate_limited(), script).attempt_timeout(secs(5));
    assert_eq!(outcome(world.run(call)), (Stop::Permanent, 1, None));
}

#[test]
fn timeout_drops_the_running_attempt_and_ends_the_call() {
    let (world, script) = (World::new(), Script::new([(HANG, Ok(0))]));
    let call = call!(world, POLICY, script)
        .timeout(secs(9))
        .attempt_timeout(secs(5));
    assert_eq!(outcome(world.run(call)), (Stop::Deadline, 2, None));
    assert_eq!((world.now(), script.connections()), (secs(9), 0));
}

#[test]
fn timeouts_fire_on_the_timer_alone_where_no_clock_ticks() {
    let clock = ManualClock::new();
    let call = retry(POLICY, |_| std::future::pending::<Result<(), Fault>>());
    let call = call.timer(SleepFn::new(NoClock, |wait| clock.sleep(wait)));
    assert_eq!(
        outcome(clock.block_on(call.attempt_timeout(secs(5)))),
        (Stop::Exhausted, 4, None)
    );
    assert_eq!(clock.now(), secs(27));
}

#[test]
fn success_that_is_ready_wins_over_a_timeout() {
    let (world, script) = (World::new(), Script::new([(5, Ok(7))]));
    assert_eq!(
        world.run(
            call!(world, POLICY, script)
                .attempt_timeout(secs(5))
                .timeout(secs(5))
        ),
        Ok(7)
    );
}

#[test]
fn zero_wait_yields_once_and_leaves_the_timer_alone() {
    let attempts = Cell::new(0);
    let timer = SleepFn::new(NoClock, |_| -> std::future::Ready<()> {
        panic!("the timer was used")
    });
    let policy = Schedule::constant(Duration::ZERO).max_attempts(3);
    let mut call = retry(policy, async |attempt| {
        attempts.set(attempt.number());
        Err::<(), _>(network(1))
    })
    .timer(timer)
    .boxed_local();
    let mut poll = || {
        (
            call.poll_unpin(&mut Context::from_waker(Waker::noop())),
            attempts.get(),
        )
    };
    assert_eq!(
        [poll(), poll(), poll()],
        [
            (Poll::Pending, 1),
            (Poll::Pending, 2),
            (Poll::Ready(Err(network(1))), 3)
        ]
    );
}

#[test]
fn silence_is_a_timeout_while_opening_and_between_items() {
    let world = World::new();
    let stalls = (4, Ok(vec![(4, Ok(1)), (4, Ok(2)), (HANG, Ok(3))]));
    let script = Script::new([(HANG, Err(network(1))), stalls]);
    let mut items = items!(world, stream!(world, POLICY, script).idle_timeout(secs(5)));
    assert_eq!((items.next(), items.next()), (Some(Ok(1)), Some(Ok(2))));
    let stopped = items.next().unwrap().unwrap_err();
    assert_eq!(
        (stopped.stop(), stopped.reason()),
        (Stop::Committed, Some(Reason::Timeout))
    );
    assert_eq!((world.now(), script.connections()), (secs(23), 0));
}

#[test]
fn slow_consumer_is_not_silence() {
    let (world, script) = (
        World::new(),
        Script::new([(0, Ok(vec![(4, Ok(1)), (4, Ok(2))]))]),
    );
    let items = items!(world, stream!(world, POLICY, script).idle_timeout(secs(5)));
    assert!(items.inspect(|_| world.pass(100)).eq([Ok(1), Ok(2)]));
}

#[test]
fn silence_restarts_unless_only_rate_limits_are_retried() {
    let steps = [(0, Ok(vec![(0, Ok(1)), (HANG, Ok(2))])), serves([1], None)];
    for (policy, restarts) in [(POLICY, true), (POLICY.only_rate_limited(), false)] {
        let (world, script) = (World::new(), Script::new(steps.clone()));
        let second = items!(
            world,
            stream!(world, policy, script)
                .restartable()
                .idle_timeout(secs(5))
        )
        .nth(1);
        assert_eq!(
            matches!(second, Some(Ok(Restartable::Restart(_)))),
            restarts
        );
        assert_eq!(second.unwrap().is_err(), !restarts);
    }
}

#[test]
fn silence_is_no_part_of_a_healthy_stretch() {
    for (lasts, attempts) in [(2, 4), (3, 7)] {
        let connection = |item: u32| (0, Ok(vec![(lasts, Ok(item)), (HANG, Ok(99))]));
        let steps: Vec<_> = (0..6).map(connection).chain([serves([], None)]).collect();
        let (world, script) = (World::new(), Script::new(steps));
        let stream = resumed!(world, POLICY, script)
            .idle_timeout(secs(5))
            .reset_after(secs(3));
        assert_eq!(items!(world, stream).last().unwrap().is_ok(), attempts == 7);
        assert_eq!(script.starts().len(), attempts);
    }
}

#[test]
fn attempt_timeout_covers_a_stream_only_until_it_commits() {
    let world = World::new();
    let pings = (2, Ok(vec![(2, Ok(100)), (2, Ok(101)), (2, Ok(1))]));
    let script = Script::new([pings, (0, Ok(vec![(4, Ok(1)), (50, Ok(2))]))]);
    let stream = stream!(world, POLICY, script).preamble(|item| *item >= 100);
    assert!(items!(world, stream.attempt_timeout(secs(5))).eq([Ok(1), Ok(2)]));
    assert_eq!(script.starts(), [0, 6]);
}

#[test]
fn flood_of_heartbeats_shares_the_executor_and_meets_the_attempt_timeout() {
    let (clock, attempts, beats) = (ManualClock::new(), Cell::new(0), Cell::new(0));
    let stream = retry_stream(POLICY, async |attempt| {
        attempts.set(attempt.number());
        Ok(futures::stream::repeat(Ok::<u32, Reason>(100)).take(1_000_000))
    })
    .timer(clock.clone())
    .progress(|_| {
        beats.set(beats.get() + 1);
        Progress::Heartbeat { is_whole: false }
    })
    .attempt_timeout(secs(5));
    let mut stream = std::pin::pin!(stream.into_stream());
    assert!(stream.next().now_or_never().is_none());
    assert_eq!((attempts.get(), beats.get()), (1, 1024));
    for wait in [5, 1] {
        clock.advance(secs(wait));
        assert!(stream.next().now_or_never().is_none());
    }
    assert_eq!(attempts.get(), 2);
}

#[test]
fn silent_stream_is_closed_by_a_signal_or_the_timeout() {
    for (signal, timeout, stop) in [(5, 99, Stop::Cancelled), (99, 5, Stop::Deadline)] {
        for step in [(HANG, Ok(vec![])), (0, Ok(vec![(HANG, Ok(1))]))] {
            let (world, script) = (World::new(), Script::new([step]));
            let stream = stream!(world, POLICY, script).cancel_on(world.signal(signal));
            let mut items = items!(world, stream.timeout(secs(timeout)));
            assert_eq!(outcome(items.next().unwrap()), (stop, 1, None));
            assert_eq!((world.now(), script.connections()), (secs(5), 0));
        }
    }
}

#[test]
fn ready_finishes_a_wait_that_was_dropped() {
    let world = World::new();
    world.pass(100);
    let mut retrier = crate::adapter::Retrier::new(POLICY).timer(world.timer());
    assert_eq!(
        world.run(async { retrier.wait(limited(1, secs(30))).now_or_never() }),
        None
    );
    world.pass(10);
    assert_eq!(
        (world.run(retrier.ready()), world.now()),
        (Ok(()), secs(130))
    );
    assert_eq!(retrier.attempt().number(), 2);
}
