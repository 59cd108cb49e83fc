//! `.metered`, as Prometheus scrapes it.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Report};
use backoff_core::{
    Budget, Classified, Clock, Gate, Jitter, ManualClock, Policy, Reason, Schedule,
};
use backoff_core::{Settings, Stop, Verdict, blocking, retry_on};
use backoff_throttle::Throttle;
use metrics_exporter_prometheus::PrometheusBuilder;

const SECOND: Duration = Duration::from_secs(1);
const POLICY: Policy = Schedule::constant(SECOND)
    .jitter(Jitter::None)
    .max_attempts(3)
    .retry_after_jitter(0.0);

/// Each series that `work` records, with its value.
fn scrape(work: impl FnOnce(ManualClock)) -> BTreeMap<String, f64> {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || work(ManualClock::new()));
    let text = recorder.handle().render();
    let samples = text.lines().filter(|line| line.starts_with("backoff_"));
    let samples = samples.filter(|line| !line.contains("quantile"));
    let read = |(series, value): (&str, &str)| (series.replace('"', ""), value.parse().unwrap());
    samples
        .map(|line| read(line.rsplit_once(' ').unwrap()))
        .collect()
}

fn series<const N: usize>(all: [(&str, f64); N]) -> BTreeMap<String, f64> {
    all.map(|(name, value)| (name.to_owned(), value)).into()
}

fn limited(hint: Duration) -> Verdict {
    Verdict::retry(Reason::RateLimited).after(hint)
}

#[test]
fn calls_retries_and_waits_are_counted_with_no_text_of_the_servers() {
    let scraped = scrape(|clock| {
        let call = |verdicts: &[Verdict]| {
            let mut errors = verdicts.iter().map(|it| Classified::new("secret", *it));
            let attempt = |_| errors.next().map_or(Ok(()), Err);
            blocking::retry_on(clock.clone(), POLICY, attempt)
                .metered("chat")
                .call()
        };
        let network = Verdict::retry(Reason::Network);
        call(&[]).unwrap();
        call(&[network, limited(7 * SECOND)]).unwrap();
        call(&[network; 3]).unwrap_err();
        call(&[Verdict::PERMANENT]).unwrap_err();
        call(&[limited(9999 * SECOND)]).unwrap_err();
    });
    let expected = series([
        ("backoff_calls_total{operation=chat,outcome=success}", 2.0),
        ("backoff_calls_total{operation=chat,outcome=exhausted}", 1.0),
        ("backoff_calls_total{operation=chat,outcome=permanent}", 1.0),
        (
            "backoff_calls_total{operation=chat,outcome=retry_after_too_long}",
            1.0,
        ),
        ("backoff_retries_total{operation=chat,reason=network}", 3.0),
        (
            "backoff_retries_total{operation=chat,reason=rate_limited}",
            1.0,
        ),
        (
            "backoff_wait_seconds_count{operation=chat,cause=schedule}",
            3.0,
        ),
        (
            "backoff_wait_seconds_sum{operation=chat,cause=schedule}",
            3.0,
        ),
        ("backoff_wait_seconds_count{operation=chat,cause=hint}", 1.0),
        ("backoff_wait_seconds_sum{operation=chat,cause=hint}", 7.0),
    ]);
    assert_eq!(scraped, expected);
}

#[test]
fn settings_show_their_throttle_and_budget() {
    let scraped = scrape(|clock| {
        let settings = Settings::new(POLICY.max_attempts(2))
            .metered("replaced")
            .metered("chat")
            .budget(Arc::new(Budget::new(10, 0.1)))
            .throttle(Arc::new(Throttle::new()));
        let mut errors = [Verdict::retry(Reason::Network), limited(30 * SECOND)].into_iter();
        let attempt = |_| Err::<(), _>(Classified::new("no", errors.next().unwrap()));
        let call = blocking::retry_on(clock, settings.policy(), attempt);
        call.options_of(&settings).call().unwrap_err();
    });
    assert_eq!(scraped["backoff_budget_available{operation=chat}"], 9.0);
    assert!(scraped["backoff_throttle_hold_seconds{operation=chat}"] >= 30.0);
    assert!(scraped.keys().all(|name| !name.contains("replaced")));
}

#[test]
fn throttle_shows_who_runs_and_who_waits() {
    let scraped = scrape(|clock| {
        let (throttle, cx) = (
            Throttle::new().max_running(2),
            &mut Context::from_waker(Waker::noop()),
        );
        let hang = |_| std::future::pending::<Result<(), Reason>>();
        let call = || {
            Box::pin(
                retry_on(clock.clone(), POLICY, hang)
                    .throttle(&throttle)
                    .metered("a"),
            )
        };
        let mut calls = [call(), call(), call()];
        assert!(
            calls
                .iter_mut()
                .all(|call| call.as_mut().poll(cx).is_pending())
        );
    });
    let gauge = |name: &str| scraped[&format!("backoff_throttle_{name}{{operation=a}}")];
    assert_eq!(
        ["running_limit", "running", "waiting"].map(gauge),
        [2.0, 2.0, 1.0]
    );
}

#[test]
fn idle_throttle_shows_no_hold_and_no_limit() {
    let scraped = scrape(|clock| {
        let throttle = Throttle::new();
        let call = blocking::retry_on(clock, POLICY, |_| Ok::<_, Reason>(()));
        call.metered("a").throttle(&throttle).call().unwrap();
    });
    assert_eq!(scraped["backoff_throttle_hold_seconds{operation=a}"], 0.0);
    assert_eq!(scraped["backoff_throttle_pace{operation=a}"], f64::INFINITY);
}

/// Shut for five seconds, though it first says two.
struct Door(Duration);

impl Gate for Door {
    type Pass = ();

    fn admit(&self, (): &mut (), ask: &Ask<'_>) -> Admission {
        match (ask.now() - self.0).as_secs() {
            0 => Admission::Wait(2 * SECOND),
            2 => Admission::Wait(3 * SECOND),
            _ => Admission::Go,
        }
    }

    fn end(&self, (): &mut (), _: &Report<'_>) {}

    fn gauges(&self, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        show("backoff_door_age", (clock.now() - self.0).as_secs_f64());
    }
}

#[test]
fn wait_that_grows_is_one_wait_and_any_gate_has_gauges() {
    let scraped = scrape(|clock| {
        let door = Door(clock.now());
        let call = retry_on(clock.clone(), POLICY, |_| async { Ok::<_, Reason>(()) });
        clock.block_on(call.gate(&door).metered("a")).unwrap();
    });
    let expected = series([
        ("backoff_calls_total{operation=a,outcome=success}", 1.0),
        ("backoff_door_age{operation=a}", 5.0),
        ("backoff_wait_seconds_count{operation=a,cause=gate}", 1.0),
        ("backoff_wait_seconds_sum{operation=a,cause=gate}", 5.0),
    ]);
    assert_eq!(scraped, expected);
}

#[test]
fn dropped_call_is_counted_unless_it_never_began() {
    let scraped = scrape(|clock| {
        let cx = &mut Context::from_waker(Waker::noop());
        let door = Door(clock.now());
        let hang = |_| std::future::pending::<Result<(), Reason>>();
        let call = |name: &'static str| retry_on(clock.clone(), POLICY, hang).metered(name);
        assert!(pin!(call("running")).poll(cx).is_pending());
        let queued = retry_on(clock.clone(), POLICY, hang).gate(&door);
        assert!(pin!(queued.metered("queued")).poll(cx).is_pending());
        drop(call("never"));
    });
    let expected = series([
        (
            "backoff_calls_total{operation=running,outcome=dropped}",
            1.0,
        ),
        ("backoff_calls_total{operation=queued,outcome=dropped}", 1.0),
        ("backoff_door_age{operation=queued}", 0.0),
    ]);
    assert_eq!(scraped, expected);
}

#[test]
fn loop_form_counts_only_the_calls_that_it_makes() {
    let scraped = scrape(|clock| {
        let mut retrier = blocking::Retrier::on(clock, POLICY).metered("a").cost(2);
        retrier.wait(Reason::Network).unwrap();
        retrier.succeeded();
        retrier.succeeded();
        retrier.wait(Reason::Network).unwrap();
        retrier.restart();
    });
    assert_eq!(
        scraped["backoff_calls_total{operation=a,outcome=success}"],
        2.0
    );
    assert_eq!(
        scraped["backoff_calls_total{operation=a,outcome=dropped}"],
        1.0
    );
}

#[test]
fn polling_is_not_counted_as_a_failure() {
    let scraped = scrape(|clock| {
        let call = blocking::retry_on(clock, POLICY, |it| Ok::<_, Stop>(it.number()));
        let call = call.any_error().until(|number| *number == 3);
        call.metered("job").call().unwrap();
    });
    assert_eq!(
        scraped["backoff_retries_total{operation=job,reason=not_ready}"],
        2.0
    );
}

#[test]
fn no_name_records_nothing() {
    let scraped = scrape(|clock| {
        let budget = Budget::new(10, 0.1);
        let call = blocking::retry_on(clock, POLICY, |_| Err::<(), _>(Reason::Network));
        call.metered(None::<&str>)
            .budget(&budget)
            .call()
            .unwrap_err();
    });
    assert_eq!(scraped, series([]));
}

#[test]
fn restart_counts_the_call_that_it_gives_up() {
    let scraped = scrape(|clock| {
        let mut retrier = blocking::Retrier::on(clock, POLICY).metered("sync");
        retrier.wait(Reason::Network).unwrap();
        retrier.restart();
        retrier.succeeded();
    });
    for outcome in ["dropped", "success"] {
        let name = format!("backoff_calls_total{{operation=sync,outcome={outcome}}}");
        assert_eq!(scraped.get(&name), Some(&1.0), "{scraped:?}");
    }
}
