//! Ending calls from outside: a request's deadline, a shutdown, and the loop form's timeouts.

use std::future::pending;
use std::sync::Arc;

use backoff_tokio::{
    Policy, Reason, Retrier, Settings, Shutdown, Stop, Stopped, Throttle, retry, retry_stream,
    retry_with,
};
use futures::StreamExt;
use futures::future::{join, join5};
use tokio::time::{Instant, sleep, timeout};

use crate::{SLOW, ms, paused, secs, three_attempts};

async fn after(millis: u64, result: Result<u32, Reason>) -> Result<u32, Reason> {
    sleep(ms(millis)).await;
    result
}

#[test]
fn nested_calls_share_one_deadline() {
    paused(async || {
        let deadline = Instant::now() + secs(5);
        let first = retry(SLOW, |_| after(3000, Ok(1))).timeout_at(deadline);
        assert_eq!(first.await, Ok(1));
        let settings = Settings::new(SLOW).timeout_at(deadline);
        let second = retry_with(&settings, async |attempt| {
            assert_eq!(attempt.remaining(), Some(secs(2)));
            after(3000, Ok(2)).await
        });
        assert_eq!(
            second.timeout(secs(60)).await.unwrap_err().stop(),
            Stop::Deadline
        );
        assert_eq!(Instant::now(), deadline);
        let late = retry(SLOW, |_| after(0, Ok(3))).timeout_at(deadline.into_std());
        assert_eq!(
            late.await.map_err(|it| (it.stop(), it.attempts())),
            Err((Stop::Deadline, 0))
        );
    });
}

#[test]
fn draining_finishes_attempts_and_ends_every_wait() {
    paused(async || {
        let (shutdown, start) = (Shutdown::new(), Instant::now());
        let held = Throttle::new();
        held.hold_until(std::time::Duration::MAX);
        let settings = Settings::new(three_attempts(secs(30))).drain_on(&shutdown);
        let call = async |millis: u64, result: Result<u32, Reason>, gate: Option<&Throttle>| {
            let ended = retry_with(&settings, |_| after(millis, result))
                .throttle(gate)
                .await;
            (
                ended.map_err(|it| (it.stop(), it.attempts(), it.into_error())),
                start.elapsed(),
            )
        };
        let failed = Err((Stop::Draining, 1, Some(Reason::Network)));
        let (paid, failing, resting, queued, ()) = join5(
            call(5000, Ok(1), None),
            call(5000, Err(Reason::Network), None),
            call(0, Err(Reason::Network), None),
            call(0, Ok(1), Some(&held)),
            async {
                sleep(secs(1)).await;
                shutdown.begin();
            },
        )
        .await;
        assert_eq!(
            [paid, failing, resting],
            [(Ok(1), secs(5)), (failed, secs(5)), (failed, secs(1))]
        );
        assert_eq!(queued, (Err((Stop::Draining, 0, None)), secs(1)));
        assert_eq!((call(0, Ok(2), None).await.0, held.waiting()), (Ok(2), 0));
    });
}

#[test]
fn draining_lets_a_stream_run_to_its_end() {
    paused(async || {
        let shutdown = Shutdown::new();
        let open = async |_| Ok(futures::stream::iter(0..3).then(|it| after(1000, Ok(it))));
        let items = retry_stream(SLOW, open).drain_on(&shutdown).into_stream();
        let items: Vec<_> = items.inspect(|_| shutdown.begin()).collect().await;
        assert_eq!(items, [Ok(0), Ok(1), Ok(2)]);
    });
}

#[test]
fn draining_wakes_blocked_threads() {
    let (shutdown, held) = (Shutdown::new(), Throttle::new());
    held.hold_until(backoff_tokio::StdClock::at(
        std::time::Instant::now() + secs(20),
    ));
    let (waits, waiting) = std::sync::mpsc::channel();
    let call = |gate: Option<&Throttle>| {
        let call =
            backoff_blocking::retry(three_attempts(secs(20)), |_| Err::<(), _>(Reason::Network));
        let call = call.throttle(gate).drain_on(&shutdown).timeout(secs(30));
        call.on_wait(|_| waits.send(()).unwrap())
            .call()
            .unwrap_err()
            .stop()
    };
    let start = std::time::Instant::now();
    let stops = std::thread::scope(|scope| {
        let calls = [None, Some(&held)].map(|gate| scope.spawn(move || call(gate)));
        (0..2).for_each(|_| waiting.recv_timeout(secs(20)).unwrap());
        shutdown.begin();
        calls.map(|it| it.join().unwrap())
    });
    assert_eq!(stops, [Stop::Draining; 2]);
    assert!(start.elapsed() < secs(20));
}

#[test]
fn loop_form_runs_attempts_under_its_timeouts_and_signal() {
    paused(async || {
        for (policy, limit, signal, expected, took) in [
            (SLOW, 60, 60, Ok(3), 6),
            (SLOW, 4, 60, Err((Stop::Deadline, 2)), 4),
            (SLOW, 60, 1, Err((Stop::Cancelled, 1)), 1),
            (
                SLOW.except(&[Reason::Timeout]),
                60,
                60,
                Err((Stop::Permanent, 1)),
                2,
            ),
        ] {
            let retrier = Retrier::new(policy)
                .attempt_timeout(secs(2))
                .timeout(secs(limit));
            let (mut retrier, start) = (retrier.cancel_on(sleep(secs(signal))), Instant::now());
            let mut made = 0;
            let result = loop {
                let attempt = async |_| {
                    made += 1;
                    after(if made < 3 { 9000 } else { 0 }, Ok(made)).await
                };
                if let Some(result) = retrier.run(attempt).await.transpose() {
                    break result;
                }
            };
            let result = result.map_err(|it| (it.stop(), it.attempts()));
            assert_eq!((result, start.elapsed()), (expected, secs(took)));
        }
    });
}

#[test]
fn loop_forms_attempt_holds_its_slot_until_it_is_dropped() {
    paused(async || {
        let throttle = Throttle::new().max_running(1);
        let mut retrier = Retrier::new(SLOW).throttle(&throttle);
        let run = timeout(secs(2), retrier.run(|_| pending::<Result<(), Reason>>()));
        let meanwhile = async {
            sleep(secs(1)).await;
            throttle.running()
        };
        assert_eq!((join(run, meanwhile).await.1, throttle.running()), (1, 0));
    });
}

#[test]
fn loop_forms_run_can_be_spawned_with_a_boxed_error() {
    type Boxed = Box<dyn std::error::Error + Send + Sync>;
    paused(async || {
        let task = tokio::spawn(async {
            let retrier =
                Retrier::new(Policy::DEFAULT).when(|it: &Boxed| it.is::<std::fmt::Error>());
            let mut retrier = retrier.throttle(Arc::new(Throttle::new())).timeout(secs(1));
            let ran: Result<_, Stopped<Boxed>> = retrier.run(async |_| Ok(7)).await;
            ran.ok()
        });
        assert_eq!(task.await.unwrap(), Some(Some(7)));
    });
}
