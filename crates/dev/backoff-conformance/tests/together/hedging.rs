//! A hedged call, beside policies, gates, failovers and hooks.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use backoff_failover::{Breaker, BreakerState, Failover, Target};
use backoff_tokio::{
    Attempt, Budget, Classified, Event, Hedge, ManualClock, NoClock, Policy, Reason, Retrier,
    Settings, Shutdown, SleepFn, Stop, Throttle, TokioTimer, Verdict, Wakeup, retry, retry_with,
};
use futures::FutureExt;
use futures::future::join_all;
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::time::{Instant, sleep, timeout};

use crate::{SLOW, ms, paced, paused, secs, two_targets};

const DOWN: Option<Verdict> = Some(Verdict::retry(Reason::Network));
/// An attempt's milliseconds, and its failure if it fails.
type Act = (u64, Option<Verdict>);
const STALL: Act = (30_000, None);
const PROMPT: Act = (100, None);

fn after_a_second() -> Arc<Hedge> {
    Arc::new(Hedge::after(secs(1)))
}

async fn play(script: &[Act], attempt: Attempt) -> Result<u32, Verdict> {
    let (millis, failure) = script[attempt.number() as usize - 1];
    sleep(ms(millis)).await;
    failure.map_or(Ok(attempt.number()), Err)
}

/// The attempt that won, or the stop and the count of attempts, with the milliseconds that it took.
async fn run(settings: &Settings, script: &[Act]) -> (Result<u32, (Stop, u32)>, u128) {
    let start = Instant::now();
    let call = retry(settings.policy(), async |attempt| {
        play(script, attempt)
            .await
            .map_err(|it| Classified::new("failed", it))
    });
    let result = call
        .options_of(settings)
        .await
        .map_err(|it| (it.stop(), it.attempts()));
    (result, start.elapsed().as_millis())
}

#[test]
fn first_success_wins_and_the_policy_covers_both_attempts() {
    paused(async || {
        let (bad, hinted) = (Some(Verdict::PERMANENT), DOWN.map(|it| it.after(secs(10))));
        let usual = || Settings::new(SLOW);
        let cases: [(Settings, &[Act], _, u128); 16] = [
            (usual(), &[PROMPT], Ok(1), 100),
            (usual(), &[STALL, PROMPT], Ok(2), 1100),
            (usual(), &[(1500, None), STALL], Ok(1), 1500),
            (usual(), &[STALL, (100, DOWN)], Ok(1), 30_000),
            (usual(), &[(1500, bad), (2000, None)], Ok(2), 3000),
            (usual(), &[(2000, DOWN), (100, DOWN), PROMPT], Ok(3), 3100),
            (
                usual(),
                &[(2000, DOWN), (100, DOWN), (5000, DOWN)],
                Err((Stop::Exhausted, 3)),
                8000,
            ),
            (usual(), &[(100, DOWN), STALL, PROMPT], Ok(3), 2200),
            (
                usual(),
                &[(2000, DOWN), (100, bad)],
                Err((Stop::Permanent, 2)),
                2000,
            ),
            (
                usual(),
                &[(2000, DOWN), (100, hinted), PROMPT],
                Ok(3),
                11_200,
            ),
            (
                usual().timeout(secs(5)),
                &[STALL, STALL],
                Err((Stop::Deadline, 2)),
                5000,
            ),
            (
                usual().attempt_timeout(secs(3)),
                &[STALL, (2500, None)],
                Ok(2),
                3500,
            ),
            (
                usual().attempt_timeout(secs(3)),
                &[STALL, STALL, PROMPT],
                Ok(3),
                5100,
            ),
            (
                usual(),
                &[(2000, DOWN), (100, DOWN.map(|it| it.after(secs(3600))))],
                Err((Stop::Permanent, 2)),
                2000,
            ),
            (
                Settings::new(SLOW.max_retries(1)).policy_for(Reason::Timeout, SLOW),
                &[(2000, DOWN), (100, DOWN), PROMPT],
                Ok(3),
                3100,
            ),
            (usual().hedge(None::<&Hedge>), &[STALL], Ok(1), 30_000),
        ];
        for (own, script, expected, took) in cases {
            let settings = usual().hedge(after_a_second()).options_of(own);
            assert_eq!(run(&settings, script).await, (expected, took), "{script:?}");
        }
    });
}

#[test]
fn hint_to_one_attempt_holds_under_its_own_policy_and_against_a_signal() {
    paused(async || {
        let script = [
            (2000, DOWN),
            (100, DOWN.map(|it| it.after(secs(120)))),
            PROMPT,
        ];
        let (wakeup, patient) = (Wakeup::new(), SLOW.max_retry_after(secs(300)));
        let settings = Settings::new(SLOW)
            .hedge(after_a_second())
            .wake_on(wakeup.clone());
        let settings = settings.policy_for(Reason::Network, patient);
        let signal = sleep(secs(5)).map(|()| wakeup.wake());
        let (ended, ()) = tokio::join!(run(&settings, &script), signal);
        assert_eq!(ended, (Ok(3), 121_200));
    });
}

#[test]
fn error_of_a_hedge_is_kept_when_the_first_attempt_never_answers() {
    paused(async || {
        let call = retry(SLOW, |it| play(&[STALL, (100, DOWN)], it)).hedge(after_a_second());
        let stopped = call.timeout(secs(5)).await.unwrap_err();
        assert_eq!(
            (stopped.error().copied(), stopped.is_fresh()),
            (DOWN, false)
        );
    });
}

#[test]
fn hedge_is_skipped_if_it_is_forbidden_or_would_wait() {
    paused(async || {
        let (shutdown, rejected) = (Shutdown::new(), Arc::new(Throttle::new()));
        shutdown.begin();
        let limited = [(0, Some(Verdict::retry(Reason::RateLimited))), PROMPT];
        assert_eq!(
            run(&Settings::new(SLOW).throttle(rejected.clone()), &limited)
                .await
                .0,
            Ok(2)
        );
        for settings in [
            Settings::new(SLOW).throttle(rejected),
            Settings::new(SLOW.max_attempts(1)),
            Settings::new(SLOW.only_rate_limited()),
            Settings::new(SLOW.deadline(ms(500))),
            Settings::new(SLOW).policy_for(Reason::Timeout, SLOW.max_retries(0)),
            Settings::new(SLOW).policy_for(Reason::Timeout, SLOW.deadline(ms(500))),
            Settings::new(SLOW).drain_on(&shutdown),
            Settings::new(SLOW).budget(Arc::new(Budget::new(0, 0.1))),
            Settings::new(SLOW).throttle(Arc::new(Throttle::new().max_running(1))),
            Settings::new(SLOW).throttle(Arc::new(Throttle::new().max_requests(1, secs(2)))),
        ] {
            assert_eq!(
                run(&settings.hedge(after_a_second()), &[STALL]).await,
                (Ok(1), 30_000)
            );
        }
        let write = retry(SLOW, |it| play(&[STALL], it)).timeout_error(|| Verdict::PERMANENT);
        assert_eq!(write.hedge(after_a_second()).await, Ok(1));

        let ungated = Settings::new(SLOW).hedge(after_a_second());
        assert_eq!(run(&ungated, &limited).await.0, Ok(2));
        assert_eq!(run(&ungated, &[STALL]).await.0, Ok(1));
        assert_eq!(run(&ungated, &[STALL, PROMPT]).await.0, Ok(2));
    });
}

#[test]
fn each_attempt_has_its_own_permits_and_the_loser_is_no_failure() {
    paused(async || {
        let (throttle, breaker) = (
            Throttle::new().max_running(2),
            Breaker::new().min_failures(1),
        );
        let (budget, hedge) = (Budget::new(10, 0.0), after_a_second());
        let call = |script: &'static [Act]| {
            let call = retry(SLOW, move |it| play(script, it)).throttle(&throttle);
            call.hedge(&hedge).gate(&breaker).budget(&budget)
        };
        assert_eq!(call(&[STALL, PROMPT]).await, Ok(2));
        let mut dropped = Box::pin(call(&[STALL, STALL]));
        assert!(timeout(secs(2), &mut dropped).await.is_err());
        assert_eq!(throttle.running(), 2);
        drop(dropped);
        let cancelled = call(&[STALL, STALL])
            .cancel_on(sleep(secs(2)))
            .await
            .unwrap_err();
        assert_eq!(
            (cancelled.stop(), cancelled.attempts()),
            (Stop::Cancelled, 2)
        );
        assert_eq!((throttle.running(), budget.available()), (0, 7));
        assert_eq!(breaker.state(), BreakerState::Closed);
    });
}

#[test]
fn hedge_goes_to_another_target_and_the_call_remembers_both() {
    paused(async || {
        let three = Failover::new(["a", "b", "c"].map(|it| Target::new(it, ()))).unwrap();
        let cases: [(_, &[Act], &str); 4] = [
            (three.clone(), &[STALL, PROMPT], "ab"),
            (three.clone(), &[(2000, DOWN), (100, DOWN), PROMPT], "abc"),
            (three.clone(), &[(1500, DOWN), (1000, DOWN), PROMPT], "abc"),
            (three.only(|it| it.name() == "a"), &[STALL, PROMPT], "aa"),
        ];
        for (failover, script, expected) in cases {
            let mut asked = String::new();
            let call = failover.retry_on(TokioTimer, SLOW, |target, attempt| {
                asked += target.name();
                play(script, attempt)
            });
            let answer = call.hedge(after_a_second()).await.unwrap();
            assert_eq!(
                (&*asked, answer.target.name()),
                (expected, &expected[expected.len() - 1..])
            );
            assert!(failover.targets().all(|it| it.throttle().running() == 0));
        }
    });
}

#[test]
fn rate_limit_at_one_target_leaves_the_others_hedged() {
    paused(async || {
        let three = Failover::new(["a", "b", "c"].map(|it| Target::new(it, ()))).unwrap();
        let script = [
            (0, Some(Verdict::retry(Reason::RateLimited).after(secs(20)))),
            STALL,
            PROMPT,
        ];
        let call = three.retry_on(TokioTimer, SLOW, |_, attempt| play(&script, attempt));
        assert_eq!(
            call.hedge(after_a_second()).await.unwrap().target.name(),
            "c"
        );
    });
}

/// Makes calls ten a second, and returns how many were hedged.
async fn hedged_of(calls: u32, hedge: &Hedge, time: impl Fn(u32, bool) -> Duration) -> usize {
    let call = async |index: u32| {
        let mut was_hedged = false;
        let call = retry(SLOW, |attempt| {
            was_hedged |= attempt.is_hedge();
            let answer = sleep(time(index, attempt.is_hedge()));
            answer.map(Ok::<_, Reason>)
        });
        call.hedge(hedge).await.unwrap();
        was_hedged
    };
    paced(calls, ms(100), call)
        .await
        .into_iter()
        .filter(|it| *it)
        .count()
}

#[test]
fn delay_follows_the_server_and_dropped_attempts_do_not_shorten_it() {
    paused(async || {
        let hedge = Hedge::new();
        assert_eq!(
            (hedged_of(19, &hedge, |_, _| ms(100)).await, hedge.delay()),
            (0, None)
        );
        let spread = |index: u32, is_hedge: bool| {
            ms(if is_hedge {
                1
            } else {
                u64::from(index * 37 % 100) * 10
            })
        };
        hedged_of(3000, &hedge, spread).await;
        assert!(
            (ms(930)..ms(1200)).contains(&hedge.delay().unwrap()),
            "{hedge:?}"
        );
        let extra = hedged_of(1000, &hedge, |_, _| secs(20)).await;
        assert!(
            extra <= 105 && hedge.delay() >= Some(secs(20)),
            "{extra}, {hedge:?}"
        );
        hedged_of(1500, &hedge, |_, _| ms(100)).await;
        assert!(hedge.delay() < Some(ms(200)), "{hedge:?}");
    });
}

#[test]
fn extra_attempts_are_capped_and_a_quiet_time_saves_none_up() {
    paused(async || {
        for (ratio, expected) in [(0.1, 50..=55), (0.02, 10..=15)] {
            let hedge = Hedge::after(ms(50)).max_ratio(ratio);
            hedged_of(2000, &hedge, |_, _| ms(1)).await;
            let extra = hedged_of(500, &hedge, |_, _| secs(1)).await;
            assert!(expected.contains(&extra), "{extra}");
        }
        assert!(Hedge::new().try_max_ratio(f64::NAN).is_err());
    });
}

#[test]
fn wave_of_calls_has_its_whole_share_of_hedges() {
    paused(async || {
        let settings = Settings::new(SLOW).hedge(after_a_second());
        let script = |index: u32| {
            if index % 20 == 7 {
                &[STALL, PROMPT]
            } else {
                &[PROMPT; 2]
            }
        };
        let ends = join_all((0..1000).map(|index| run(&settings, script(index)))).await;
        assert_eq!(ends.iter().map(|it| it.1).max(), Some(1100));
    });
}

#[test]
fn clock_that_only_counts_waits_can_hedge() {
    paused(async || {
        let call = backoff_core::retry_on(SleepFn::new(NoClock, sleep), SLOW, |it| {
            play(&[STALL, PROMPT], it)
        });
        assert_eq!(call.hedge(after_a_second()).await, Ok(2));
    });
}

#[test]
fn forms_that_cannot_hedge_refuse_settings_that_do() {
    paused(async || {
        let settings = Settings::new(Policy::DEFAULT).hedge(after_a_second());
        let blocking = backoff_blocking::retry_with(&settings, |_| Ok::<_, Reason>(()));
        let blocking = blocking.timer(ManualClock::new()).call();
        let looped = Retrier::<Reason, _>::with(&settings).ready().await;
        for stopped in [blocking, looped].map(Result::unwrap_err) {
            assert!(stopped.to_string().contains("cannot hedge"), "{stopped}");
        }
        assert_eq!(
            retry_with(&settings, async |_| Ok::<_, Reason>(1)).await,
            Ok(1)
        );
    });
}

#[test]
fn hooks_logs_and_metrics_show_hedges_begun_and_won() {
    paused(async || {
        let recorder = PrometheusBuilder::new().build_recorder();
        let _recording = metrics::set_default_local_recorder(&recorder);
        let (failover, seen) = (two_targets((), ()), RefCell::new(Vec::new()));
        let calls = async {
            for script in [[STALL, PROMPT], [(2000, None), (100, DOWN)]] {
                let call = failover.retry_on(TokioTimer, SLOW, async |_, attempt| {
                    play(&script, attempt).await.map_err(|_| Reason::Network)
                });
                let call = call.hedge(after_a_second()).logged("chat").metered("chat");
                let note = |event: Event<'_, _>| match event {
                    Event::Hedge => seen.borrow_mut().push("begun"),
                    Event::HedgeWon => seen.borrow_mut().push("won"),
                    Event::Outlived { error: Some(_), .. } => seen.borrow_mut().push("outlived"),
                    _ => panic!("nothing is retried"),
                };
                call.observe(note)
                    .on_end(|it| assert_eq!(it.attempts(), 2))
                    .await
                    .unwrap();
            }
        };
        let text = crate::log::logs_of(calls).await + &recorder.handle().render().replace('"', "");
        assert_eq!(seen.take(), ["begun", "won", "begun", "outlived"]);
        for part in [
            "backoff: hedging operation=chat",
            "backoff: the hedge won operation=chat",
            "number=1 target_name=first outcome=dropped}",
            "number=2 is_hedge=true target_name=second outcome=success}",
            "number=2 is_hedge=true target_name=second outcome=network}",
            "number=1 target_name=first outcome=success}",
            "backoff_hedges_total{operation=chat} 2",
            "backoff_hedges_won_total{operation=chat} 1",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
    });
}
