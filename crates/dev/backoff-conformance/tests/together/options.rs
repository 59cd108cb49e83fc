//! On every form of call, gates add, values replace, and guards only narrow.

use std::future::pending;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backoff_failover::{Failover, Target};
use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::RetryExt;
use backoff_tokio::gate::Gates;
use backoff_tokio::{Budget, Reason, Settings, Throttle, TokioTimer, retry, retry_with};
use backoff_tower::{BoxError, RetryLayer};
use futures::future::join_all;
use futures::{FutureExt, TryFutureExt};
use http::Method;
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::time::sleep;
use tower::util::BoxCloneService;
use tower::{ServiceExt, service_fn};
use tracing_subscriber::filter::LevelFilter;

use crate::layers::{self, Answer, AnyService, success};
use crate::{Arrivals, QUICK, calls_at, client, live, ms, paused, poll_until, run, secs};
use crate::{three_attempts, two_servers};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    Reqwest,
    CallsLayer,
    HttpLayer,
    GrpcLayer,
}

fn on_every_form<F: Future<Output = ()> + 'static>(test: fn(Form) -> F) {
    use Form::*;
    for form in [Plain, Reqwest, CallsLayer, HttpLayer, GrpcLayer] {
        run(form != Reqwest, move || test(form));
    }
}

#[derive(Clone, Copy)]
enum Step {
    AnswersIn(Duration),
    Fails,
    Hangs,
}

const ANSWERS: Step = Step::AnswersIn(ms(10));

/// A server that takes these steps in order, and repeats the last. For reqwest it has a socket.
#[derive(Clone)]
struct Upstream {
    form: Form,
    steps: Arc<[Step]>,
    arrivals: Arrivals,
    server: Option<Arc<Server>>,
}

impl Upstream {
    fn new(form: Form, steps: &[Step]) -> Self {
        let replies = steps.iter().map(|step| match *step {
            Step::AnswersIn(time) => Reply::status(200).later(time, "done"),
            Step::Fails => Reply::status(503),
            Step::Hangs => Reply::nothing(Ending::Stall),
        });
        let start = || Arc::new(Server::script(replies.collect::<Vec<_>>()));
        Self {
            form,
            steps: steps.into(),
            arrivals: Arrivals::default(),
            server: (form == Form::Reqwest).then(start),
        }
    }

    fn answer(&self) -> impl Future<Output = io::Result<Answer>> + use<> {
        let step = self.steps[self.arrivals.add().min(self.steps.len() - 1)];
        async move {
            match step {
                Step::AnswersIn(time) => sleep(time).await,
                Step::Fails => return Err(ErrorKind::ConnectionRefused.into()),
                Step::Hangs => pending().await,
            }
            Ok(success())
        }
    }

    fn service(&self) -> AnyService {
        let this = self.clone();
        BoxCloneService::new(service_fn(move |()| this.answer().err_into::<BoxError>()))
    }

    fn calls(&self) -> usize {
        (self.server.as_ref()).map_or(self.arrivals.count(), |server| server.calls())
    }
}

/// A call to an upstream in its form, from some settings and then the options that follow them.
/// Its output is whether it succeeded.
macro_rules! call {
    ($upstream:expr, $settings:expr $(, $($options:tt)*)?) => {{
        let (upstream, settings): (&Upstream, &Settings) = (&$upstream, &$settings);
        let once = |service: AnyService| service.oneshot(()).map(|it| it.is_ok()).boxed_local();
        match upstream.form {
            Form::Plain => {
                let call = retry_with(settings, move |_| upstream.answer()) $($($options)*)?;
                call.map(|it| it.is_ok()).boxed_local()
            }
            Form::Reqwest => {
                let request = client().get(upstream.server.as_ref().unwrap().url());
                let call = request.retry_with(settings) $($($options)*)?;
                let call = call.buffer_body(1024).error_for_status().into_future();
                call.map(|it| it.is_ok()).boxed_local()
            }
            Form::CallsLayer => {
                let layer = RetryLayer::new(settings) $($($options)*)?;
                once(layers::calls(layer, upstream.service()))
            }
            Form::HttpLayer => {
                let layer = RetryLayer::http(settings) $($($options)*)?;
                once(layers::requests(layer, Method::GET, upstream.service()))
            }
            Form::GrpcLayer => {
                let layer = RetryLayer::grpc(settings).safe_to_repeat() $($($options)*)?;
                once(layers::grpc(layer, upstream.service()))
            }
        }
    }};
}

fn one_at_a_time() -> Arc<Throttle> {
    Arc::new(Throttle::new().max_running(1))
}

/// A budget that successes do not refill.
fn ten_tokens() -> Arc<Budget> {
    Arc::new(Budget::new(10, 0.0))
}

#[test]
fn throttle_in_settings_and_on_the_call_is_passed_once() {
    on_every_form(|form| async move {
        let (upstream, throttle) = (
            Upstream::new(form, &[Step::Fails, ANSWERS]),
            one_at_a_time(),
        );
        let settings = Settings::new(QUICK).throttle(throttle.clone());
        let calls = (0..3).map(|_| call!(upstream, settings, .throttle(throttle.clone())));
        assert_eq!(join_all(calls).await, [true; 3], "{form:?}");
        assert_eq!((upstream.calls(), throttle.running()), (4, 0), "{form:?}");
    });
}

#[test]
fn throttle_that_is_also_in_a_list_of_gates_is_passed_once() {
    on_every_form(|form| async move {
        let (upstream, throttle) = (
            Upstream::new(form, &[Step::Fails, ANSWERS]),
            one_at_a_time(),
        );
        let list = || Gates::new().gate(one_at_a_time()).gate(throttle.clone());
        let alone = Settings::new(QUICK).throttle(throttle.clone());
        let listed = Settings::new(QUICK).gate(list());
        let calls = [
            call!(upstream, alone, .gate(list())),
            call!(upstream, listed, .throttle(throttle.clone())),
            call!(upstream, listed, .gate(list().gate(list()))),
        ];
        assert_eq!(join_all(calls).await, [true; 3], "{form:?}");
        assert_eq!((upstream.calls(), throttle.running()), (4, 0), "{form:?}");
    });
}

/// The throttle of a failover's target.
#[derive(Clone, Copy, Debug)]
enum Has {
    Default,
    TheCalls,
    OneLikeIt,
}

/// Makes five calls at once, with a throttle that lets one run.
async fn five_calls_succeed_in_turn(has: [Has; 2], is_up: [bool; 2]) {
    let (throttle, arrivals) = (one_at_a_time(), Arrivals::default());
    let targets = [0, 1].map(|place: usize| {
        let target = Target::new(place.to_string(), (is_up[place], Arrivals::default()));
        match has[place] {
            Has::Default => target,
            Has::TheCalls => target.with_throttle(throttle.clone()),
            Has::OneLikeIt => target.with_throttle(one_at_a_time()),
        }
    });
    let failover = Failover::new(targets).unwrap();
    let attempt = |target: Arc<Target<(bool, Arrivals)>>, _| {
        arrivals.add();
        target.1.add();
        sleep(ms(100)).map(move |()| target.0.then_some(()).ok_or(Reason::Network))
    };
    let call = |_| {
        let call = failover.retry_on(TokioTimer, QUICK, attempt);
        call.throttle(&*throttle).timeout(secs(60))
    };
    let results = join_all((0..5).map(call)).await;
    let stops: Vec<_> = results
        .iter()
        .filter_map(|it| Some(it.as_ref().err()?.stop()))
        .collect();
    let attempts: Vec<_> = failover.targets().map(|it| it.1.count()).collect();
    let case = format!("throttles {has:?}, up {is_up:?}: attempts {attempts:?}, lost {stops:?}");
    println!("{case}");
    let measured = (
        stops.len(),
        arrivals.most_within(ms(100)),
        throttle.running(),
    );
    assert_eq!(measured, (0, 1, 0), "{case}");
}

#[test]
fn throttle_on_a_target_and_on_its_call_is_passed_once() {
    paused(|| async {
        for has in [[Has::TheCalls; 2], [Has::TheCalls, Has::Default]] {
            five_calls_succeed_in_turn(has, [true, true]).await;
            five_calls_succeed_in_turn(has, [false, true]).await;
        }
    });
}

#[test]
fn throttle_on_a_call_does_not_keep_it_from_a_fallback_that_has_the_same_one() {
    paused(|| async {
        for fallback in [Has::OneLikeIt, Has::TheCalls] {
            five_calls_succeed_in_turn([Has::Default, fallback], [false, true]).await;
        }
    });
}

#[test]
fn two_throttles_are_both_passed() {
    on_every_form(|form| async move {
        let throttles = [one_at_a_time(), one_at_a_time()];
        let settings = Settings::new(QUICK).throttle(throttles[0].clone());
        for busy in &throttles {
            let other = retry(QUICK, |_| pending::<Result<(), Reason>>()).throttle(busy.clone());
            let mut other = Box::pin(other);
            poll_until(&mut other, || busy.running() == 1).await;

            let upstream = Upstream::new(form, &[ANSWERS]);
            let mut call = call!(upstream, settings, .throttle(throttles[1].clone()));
            poll_until(&mut call, || busy.waiting() == 1).await;
            assert_eq!(upstream.calls(), 0, "{form:?}");
            drop(other);
            assert!(call.await, "{form:?}");
        }
    });
}

#[test]
fn budget_that_is_given_twice_takes_one_token() {
    on_every_form(|form| async move {
        let (upstream, budget) = (Upstream::new(form, &[Step::Fails, ANSWERS]), ten_tokens());
        let settings = Settings::new(QUICK).budget(budget.clone());
        assert!(call!(upstream, settings, .budget(budget.clone())).await);
        assert_eq!(budget.available(), 9, "{form:?}");

        let (upstream, bare) = (
            Upstream::new(form, &[Step::Fails, ANSWERS]),
            Settings::new(QUICK),
        );
        assert!(call!(upstream, bare, .budget(budget.clone()).budget(budget.clone())).await);
        assert_eq!(budget.available(), 8, "{form:?}");
    });
}

#[test]
fn two_budgets_both_pay_or_neither_does() {
    on_every_form(|form| async move {
        let upstream = Upstream::new(form, &[Step::Fails]);
        let (large, small) = (ten_tokens(), Arc::new(Budget::new(1, 0.0)));
        let settings = Settings::new(QUICK).budget(large.clone());
        assert!(!call!(upstream, settings, .budget(small.clone())).await);
        let measured = (upstream.calls(), large.available(), small.available());
        assert_eq!(measured, (2, 9, 0), "{form:?}");
    });
}

#[test]
fn call_that_is_dropped_during_its_wait_gives_its_token_back() {
    on_every_form(|form| async move {
        let (upstream, budget) = (Upstream::new(form, &[Step::Fails]), ten_tokens());
        let bare = Settings::new(three_attempts(secs(600)));
        let budgeted = bare.clone().budget(budget.clone());
        for mut call in [
            call!(upstream, budgeted),
            call!(upstream, bare, .budget(budget.clone())),
            call!(upstream, budgeted, .budget(budget.clone())),
        ] {
            poll_until(&mut call, || budget.available() == 9).await;
            drop(call);
            assert_eq!(budget.available(), 10, "{form:?}");
        }
    });
}

#[test]
fn calls_timeout_replaces_that_of_its_settings() {
    on_every_form(|form| async move {
        let upstream = Upstream::new(form, &[Step::AnswersIn(ms(600))]);
        let short = Settings::new(QUICK).timeout(ms(200));
        assert!(!call!(upstream, short).await, "{form:?}");
        assert!(call!(upstream, short, .timeout(secs(5))).await, "{form:?}");
        let long = Settings::new(QUICK).timeout(secs(5));
        assert!(!call!(upstream, long, .timeout(ms(200))).await, "{form:?}");
    });
}

struct Log;

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn later_log_name_replaces_an_earlier_one() {
    // Global, since a subscriber for one thread misses call sites that another thread met first.
    let subscriber = tracing_subscriber::fmt()
        .with_writer(|| Log)
        .with_ansi(false);
    subscriber.with_max_level(LevelFilter::WARN).init();
    on_every_form(|form| async move {
        LOG.lock().unwrap().clear();
        let upstream = Upstream::new(form, &[Step::Fails, ANSWERS, Step::Fails, ANSWERS]);
        let (bare, named) = (Settings::new(QUICK), Settings::new(QUICK).logged("earlier"));
        assert!(call!(upstream, named, .logged("later")).await);
        assert!(call!(upstream, bare, .logged("earlier").logged("later")).await);
        let log = String::from_utf8(LOG.lock().unwrap().clone()).unwrap();
        let lines =
            ["earlier", "later"].map(|it| log.matches(&format!("operation={it:?}")).count());
        assert_eq!(lines, [0, 2], "{form:?}: {log}");
    });
}

#[test]
fn later_metric_name_replaces_an_earlier_one() {
    on_every_form(|form| async move {
        let recorder = PrometheusBuilder::new().build_recorder();
        let _installed = metrics::set_default_local_recorder(&recorder);
        let upstream = Upstream::new(form, &[Step::Fails, ANSWERS]);
        let (bare, named) = (
            Settings::new(QUICK),
            Settings::new(QUICK).metered("earlier"),
        );
        assert!(call!(upstream, named, .metered("later")).await);
        assert!(call!(upstream, bare, .metered("earlier").metered("later")).await);
        let text = recorder.handle().render();
        let calls = r#"backoff_calls_total{operation="later",outcome="success"} 2"#;
        assert!(text.lines().any(|it| it == calls), "{form:?}: {text}");
        assert!(!text.contains("earlier"), "{form:?}: {text}");
    });
}

#[test]
fn only_holds_against_a_policy_for_another_reason() {
    on_every_form(|form| async move {
        for (policy, is_retried) in [(QUICK, true), (QUICK.only_rate_limited(), false)] {
            let upstream = || Upstream::new(form, &[Step::Hangs, ANSWERS]);
            let (first, second) = (upstream(), upstream());
            let bare = Settings::new(policy).attempt_timeout(ms(500));
            let lenient = bare.clone().policy_for(Reason::Timeout, QUICK);
            let calls = [
                call!(first, lenient),
                call!(second, bare, .policy_for(Reason::Timeout, QUICK)),
            ];
            assert_eq!(join_all(calls).await, [is_retried; 2], "{form:?}");
            assert_eq!(
                first.calls().max(second.calls()) > 1,
                is_retried,
                "{form:?}"
            );
        }
    });
}

/// What each of two targets saw of a model call whose first target gives `reply`.
async fn model_call(reply: Reply, is_guarded: bool) -> Vec<usize> {
    let answer = r#"{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}"#;
    let failover = two_servers(reply, Reply::json(200, answer));
    let own = if is_guarded {
        QUICK.only_rate_limited()
    } else {
        QUICK
    };
    let post = |target: &Target<Server>| client().post(target.url()).retry_model_call(own);
    let call = failover
        .retry_model_call(QUICK, post)
        .attempt_timeout(secs(1));
    let is_ok = call.policy_for(Reason::Timeout, QUICK).await.is_ok();
    let calls = calls_at(&failover);
    assert_eq!(is_ok, calls[1] > 0);
    calls
}

#[test]
fn only_on_a_failovers_request_holds_for_a_server_error() {
    live(|| async {
        assert_eq!(model_call(Reply::status(500), true).await, [1, 0]);
        assert_eq!(model_call(Reply::status(500), false).await, [1, 1]);
        assert_eq!(model_call(Reply::status(429), true).await, [1, 1]);
    });
}

#[test]
fn only_on_a_failovers_request_holds_for_an_attempt_that_times_out() {
    live(|| async {
        let hang = || Reply::nothing(Ending::Stall);
        assert_eq!(model_call(hang(), true).await, [1, 0]);
        assert_eq!(model_call(hang(), false).await, [1, 1]);
    });
}
