//! What an operator sees of breakers and targets, and how a call or an operator steers them.

use std::sync::{Arc, Mutex};

use backoff_failover::BreakerState::{Closed, HalfOpen, Open};
use backoff_failover::{Breaker, Failover, Target};
use backoff_tokio::{Policy, Reason, Stop, Throttle, TokioTimer, Verdict, retry};
use futures::future::join_all;
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::time::sleep;

use crate::{QUICK, SLOW, paused, secs, two_targets};

type Outcome = Result<(), Verdict>;

const DOWN: Outcome = Err(Verdict::retry(Reason::Network));

async fn answered_by(failover: &Failover<Outcome>) -> Result<String, Stop> {
    let call = failover.retry_on(TokioTimer, SLOW, async |target, _| **target);
    (call.await.map(|it| it.target.name().to_owned())).map_err(|it| it.stop())
}

#[test]
fn breaker_tells_of_its_changes_and_stays_as_it_is_forced() {
    paused(async || {
        let (breaker, changes) = (
            Breaker::new().min_failures(1),
            Arc::new(Mutex::new(Vec::new())),
        );
        let told = changes.clone();
        breaker.on_change(move |from, to| told.lock().unwrap().push((from, to)));
        let call = async |result: Outcome| {
            let call = retry(Policy::DEFAULT.max_attempts(1), async |_| result);
            call.gate(&breaker).await.map_err(|it| it.attempts())
        };
        assert_eq!(call(DOWN).await, Err(1));
        sleep(secs(1)).await;
        assert_eq!(call(Ok(())).await, Ok(()));
        breaker.force_open();
        sleep(secs(600)).await;
        assert_eq!((call(Ok(())).await, breaker.is_forced()), (Err(0), true));
        breaker.force_closed();
        for _ in 0..20 {
            assert_eq!(call(DOWN).await, Err(1));
        }
        breaker.reset();
        assert_eq!([call(DOWN).await, call(DOWN).await], [Err(1), Err(0)]);
        let [opens, closes] = [(Closed, Open), (Open, Closed)];
        let expected = [
            opens,
            (Open, HalfOpen),
            (HalfOpen, Closed),
            opens,
            closes,
            opens,
        ];
        assert_eq!(*changes.lock().unwrap(), expected);
        assert_eq!((breaker.times_opened(), breaker.is_forced()), (3, false));
    });
}

#[test]
fn target_is_left_out_by_an_operator_or_by_one_call() {
    paused(async || {
        let failover = two_targets(Ok(()), Ok(()));
        let second = failover.only(|it| it.name() == "second");
        assert_eq!(answered_by(&second).await.unwrap(), "second");
        assert_eq!(answered_by(&failover).await.unwrap(), "first");
        let none = second.only(|it| it.name() == "first");
        assert!(matches!(answered_by(&none).await, Err(Stop::Refused(_))));
        failover.targets().next().unwrap().breaker().force_open();
        assert_eq!(answered_by(&failover).await.unwrap(), "second");
        assert_eq!(
            answered_by(&failover.wait_for_preferred()).await.unwrap(),
            "second"
        );
        let failing = two_targets(DOWN, Ok(())).only(|it| it.name() == "first");
        assert_eq!(answered_by(&failing).await, Err(Stop::Exhausted));
    });
}

#[test]
fn batch_waits_for_the_preferred_target_in_place_of_spilling() {
    paused(async || {
        for (waits, expected) in [(false, 1900), (true, 0)] {
            let cheap = Target::new("cheap", Ok(()))
                .with_throttle(Throttle::new().max_requests(100, secs(1)));
            let failover = Failover::new([cheap, Target::new("costly", Ok(()))]).unwrap();
            let failover = if waits {
                failover.wait_for_preferred()
            } else {
                failover
            };
            let answers = join_all((0..2000).map(|_| answered_by(&failover))).await;
            let spilled = answers
                .into_iter()
                .filter(|it| it.as_ref().unwrap() == "costly");
            assert_eq!(spilled.count(), expected);
        }
    });
}

#[test]
fn call_that_waits_moves_on_from_a_failure_but_not_from_a_rejection() {
    paused(async || {
        for (reason, expected) in [
            (Reason::RateLimited, "first"),
            (Reason::ServerError, "second"),
        ] {
            let failover = two_targets((), ()).wait_for_preferred();
            let call = failover.retry_on(TokioTimer, SLOW, async |_, attempt| {
                match attempt.number() {
                    1 => Err(Verdict::retry(reason).after(secs(5))),
                    _ => Ok(()),
                }
            });
            assert_eq!(call.await.unwrap().target.name(), expected);
        }
    });
}

/// The first target fails, and the second answers after two seconds.
async fn observed_call() {
    let failover = two_targets(Err(Reason::Network), Ok(()));
    let call = failover.retry_on(TokioTimer, QUICK, async |target, _| {
        sleep(secs(2)).await;
        tracing::info!("inside");
        **target
    });
    call.logged("chat").metered("chat").await.unwrap();
}

#[test]
fn each_target_has_metrics_that_are_described() {
    paused(async || {
        let recorder = PrometheusBuilder::new().build_recorder();
        let _recording = metrics::set_default_local_recorder(&recorder);
        observed_call().await;
        let text = recorder.handle().render().replace('"', "");
        for line in [
            "backoff_target_attempts_total{operation=chat,target=first,outcome=network} 1",
            "backoff_target_attempts_total{operation=chat,target=second,outcome=success} 1",
            "backoff_target_attempt_seconds_sum{operation=chat,target=second} 2",
            "backoff_breaker_state{operation=chat,target=first} 0",
            "backoff_throttle_running{operation=chat,target=second} 0",
        ] {
            assert!(text.lines().any(|it| it == line), "{line} in {text}");
        }
        assert_eq!(
            text.matches("# HELP ").count(),
            text.matches("# TYPE ").count(),
            "{text}"
        );
    });
}

#[test]
fn each_attempt_runs_in_a_span() {
    paused(async || {
        let text = crate::log::logs_of(observed_call()).await;
        for part in [
            "attempt{operation=chat number=1 target_name=first}: together::steering: inside",
            "attempt{operation=chat number=1 target_name=first outcome=network}: backoff: close",
            "attempt{operation=chat number=2 target_name=second outcome=success}: backoff: close",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
    });
}
