//! A layer's gates, and a service inside it that is not always ready.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use backoff_failover::Breaker;
use backoff_mock::{Reply, Server};
use backoff_tokio::{Clock, Reason, Settings, Throttle, TokioTimer};
use backoff_tower::{BoxError, RetryLayer};
use futures::future::{join, join_all};
use http::Request;
use tokio::time::{Instant, Sleep, sleep, sleep_until};
use tonic::body::Body;
use tonic::transport::Endpoint;
use tower::buffer::Buffer;
use tower::limit::ConcurrencyLimit;
use tower::util::BoxCloneService;
use tower::{Layer, Service, ServiceExt};

use crate::layers::{Answer, AnyService, Kind, healthy, server, success};
use crate::{Arrivals, QUICK, SLOW, live, ms, paused, secs};

async fn all_succeed(service: &AnyService, count: usize) {
    for result in join_all((0..count).map(|_| service.clone().oneshot(()))).await {
        result.unwrap();
    }
}

#[test]
fn rate_limit_holds_when_a_stalled_server_recovers() {
    paused(|| async {
        for kind in Kind::ALL {
            let start = Instant::now();
            let (inner, arrivals) = server(move || async move {
                sleep_until(start + secs(20)).await;
                sleep(ms(10)).await;
                success()
            });
            let inner = BoxCloneService::new(ConcurrencyLimit::new(inner, 20));
            let throttle = Arc::new(Throttle::new().max_requests(10, secs(1)));
            all_succeed(
                &kind.around(Settings::new(SLOW).throttle(throttle), inner),
                300,
            )
            .await;
            let (peak, took) = (arrivals.most_within(secs(1)), start.elapsed());
            println!("after a stall, {kind:?}: {peak} in a second, 300 calls in {took:?}");
            assert!(peak <= 10, "{kind:?}: {peak} in a second");
            assert!(took < secs(55), "{kind:?}: {took:?}");
        }
    });
}

#[test]
fn attempt_that_times_out_before_it_is_sent_is_retried_and_blames_no_server() {
    paused(|| async {
        for kind in Kind::ALL {
            let (inner, arrivals) = healthy(ms(10));
            let inner = BoxCloneService::new(ConcurrencyLimit::new(inner, 1));
            // The call gives up its capacity while it is held, and somebody else takes it.
            let throttle = Arc::new(Throttle::new());
            throttle.hold_until(TokioTimer.now() + secs(1));
            let other_caller = async {
                sleep(ms(500)).await;
                let _capacity = inner.clone().ready_oneshot().await.unwrap();
                sleep(secs(4)).await;
            };
            let breaker = Arc::new(Breaker::new().min_failures(1));
            let reasons = Arc::new(Mutex::new(Vec::new()));
            let noted = reasons.clone();
            let settings = (Settings::new(SLOW).gate(breaker.clone()).throttle(throttle))
                .attempt_timeout(secs(2))
                .observe(move |event| {
                    if let backoff_tokio::Event::Retry { retry, .. } = event {
                        noted.lock().unwrap().push(retry.reason());
                    }
                });
            let call = kind.around(settings, inner.clone()).oneshot(());
            join(call, other_caller).await.0.unwrap();
            assert_eq!(*reasons.lock().unwrap(), [Reason::Timeout], "{kind:?}");
            assert_eq!(
                (arrivals.count(), breaker.times_opened()),
                (1, 0),
                "{kind:?}"
            );
        }
    });
}

#[test]
fn retry_that_is_never_sent_costs_no_token_and_no_request() {
    paused(|| async {
        // Its turn at the throttle comes after 2 s. It gives up before that, or after, or is dropped.
        for (taken_at, limit) in [(500, Some(ms(200))), (1500, Some(ms(200))), (1500, None)] {
            let (inner, arrivals) = server(|| async {
                let mut answer = success();
                *answer.status_mut() = http::StatusCode::BAD_GATEWAY;
                answer
            });
            let inner = BoxCloneService::new(ConcurrencyLimit::new(inner, 1));
            let other_caller = async {
                sleep(ms(taken_at)).await;
                let _capacity = inner.clone().ready_oneshot().await.unwrap();
                sleep(secs(3)).await;
            };
            let budget = Arc::new(backoff_tokio::Budget::new(10, 0.0));
            let throttle = Arc::new(Throttle::new().max_requests(1, secs(2)));
            let settings = Settings::new(SLOW.max_attempts(2)).attempt_timeout(limit);
            let settings = settings.budget(budget.clone()).throttle(throttle.clone());
            let call = Kind::Get.around(settings, inner.clone()).oneshot(());
            let ended = async {
                _ = tokio::time::timeout(ms(2500), call).await;
                sleep(secs(1)).await;
                throttle.expected_wait(1, &TokioTimer)
            };
            let wait = join(ended, other_caller).await.0;
            let left = (arrivals.count(), budget.available(), wait);
            assert_eq!(left, (1, 10, ms(0)), "{taken_at}, {limit:?}");
        }
    });
}

#[test]
fn more_calls_than_a_buffer_holds_can_begin_before_any_is_polled() {
    paused(|| async {
        for kind in Kind::ALL {
            for throttle in [None, Some(Arc::new(Throttle::new().max_running(1)))] {
                let (inner, arrivals) = healthy(ms(10));
                let inner = BoxCloneService::new(Buffer::new(inner, 4));
                let mut service = kind.around(Settings::new(SLOW).throttle(throttle), inner);
                let mut calls = Vec::new();
                for _ in 0..10 {
                    calls.push(service.ready().await.unwrap().call(()));
                }
                assert!(join_all(calls).await.iter().all(Result::is_ok), "{kind:?}");
                assert_eq!(arrivals.count(), 10, "{kind:?}");
            }
        }
    });
}

#[test]
fn more_calls_than_a_grpc_channel_buffers_can_begin_before_any_is_polled() {
    live(|| async {
        let server = Server::http2(100, |_| Reply::status(200).header("grpc-status", 0));
        let endpoint = Endpoint::try_from(server.url()).unwrap().buffer_size(4);
        let mut channel = RetryLayer::grpc(QUICK).layer(endpoint.connect_lazy());
        let mut calls = Vec::new();
        for _ in 0..10 {
            let request = Request::post("/test.Echo/Echo").body(Body::empty());
            calls.push(channel.ready().await.unwrap().call(request.unwrap()));
        }
        for answer in join_all(calls).await {
            assert_eq!(answer.unwrap().headers()["grpc-status"], "0");
        }
        assert_eq!(server.calls(), 10);
    });
}

/// A service whose every clone is pending once, for `delay`.
struct SlowToStart {
    inner: AnyService,
    delay: Duration,
    starting: Option<Pin<Box<Sleep>>>,
    polls: Arrivals,
}

impl Clone for SlowToStart {
    fn clone(&self) -> Self {
        Self {
            inner: self.inner.clone(),
            delay: self.delay,
            starting: None,
            polls: self.polls.clone(),
        }
    }
}

impl Service<()> for SlowToStart {
    type Response = Answer;
    type Error = BoxError;
    type Future = <AnyService as Service<()>>::Future;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        assert!(self.polls.add() < 100_000, "a hot loop");
        let Some(starting) = &mut self.starting else {
            self.starting = Some(Box::pin(sleep(self.delay)));
            cx.waker().wake_by_ref();
            return Poll::Pending;
        };
        if !self.delay.is_zero() {
            ready!(starting.as_mut().poll(cx));
        }
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, (): ()) -> Self::Future {
        self.inner.call(())
    }
}

/// Makes 50 calls of 100 ms at once, through a throttle that lets one begin in each 100 ms.
async fn slow_clones_behind(limit: &str, throttle: fn() -> Throttle) {
    let mut most_polls = 0;
    for (kind, delay) in Kind::ALL
        .into_iter()
        .flat_map(|it| [(it, ms(0)), (it, ms(5))])
    {
        let ((inner, arrivals), polls) = (healthy(ms(100)), Arrivals::default());
        let inner = BoxCloneService::new(SlowToStart {
            inner,
            delay,
            starting: None,
            polls: polls.clone(),
        });
        let (settings, start) = (
            Settings::new(SLOW).throttle(Arc::new(throttle())),
            Instant::now(),
        );
        all_succeed(&kind.around(settings, inner), 50).await;
        let (polls, took) = (polls.count(), start.elapsed());
        let case = format!("slow clones, {limit}, {kind:?}, {delay:?}: {polls} polls, {took:?}");
        println!("{case}");
        assert_eq!(arrivals.most_within(ms(100)), 1, "{case}");
        assert!(took < secs(6), "{case}");
        most_polls = most_polls.max(polls);
    }
    assert!(most_polls <= 50 * 20, "{most_polls} polls for 50 calls");
}

#[test]
fn clones_that_are_pending_once_do_not_spin_behind_a_limit_on_running() {
    paused(|| slow_clones_behind("running", || Throttle::new().max_running(1)));
}

#[test]
fn clones_that_are_pending_once_do_not_spin_behind_a_rate_limit() {
    paused(|| slow_clones_behind("rate", || Throttle::new().max_requests(1, ms(100))));
}
