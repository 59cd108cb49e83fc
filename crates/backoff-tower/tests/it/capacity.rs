//! `poll_ready`'s contract, and the inner service's capacity.

use std::future::{Ready, ready};
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};

use backoff_tokio::TokioTimer;
use backoff_tower::{Clock, RetryLayer, Settings, Throttle};
use futures::FutureExt;
use futures::future::try_join_all;
use http::{Request, Response};
use tokio::time::{Instant, sleep};
use tower::{Layer, Service, ServiceBuilder, ServiceExt, service_fn};

use crate::calls::{flaky, reset};
use crate::{Count, SLOW, ms};

/// Is ready at the second asking, panics if it is called unready, and always fails.
#[derive(Default)]
struct Strict {
    asked: u32,
    calls: Count,
    breaks_after: Option<usize>,
}

impl Clone for Strict {
    fn clone(&self) -> Self {
        let calls = self.calls.clone();
        Self {
            asked: 0,
            calls,
            ..*self
        }
    }
}

impl<R> Service<R> for Strict {
    type Response = Response<String>;
    type Error = io::Error;
    type Future = Ready<io::Result<Response<String>>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.breaks_after == Some(self.calls.get()) {
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::BrokenPipe, "finished")));
        }
        self.asked += 1;
        cx.waker().wake_by_ref();
        if self.asked < 2 {
            Poll::Pending
        } else {
            Poll::Ready(Ok(()))
        }
    }

    fn call(&mut self, _: R) -> Self::Future {
        assert!(std::mem::take(&mut self.asked) >= 2, "called unready");
        self.calls.add();
        ready(Err(reset()))
    }
}

/// The calls that each kind of layer makes, and its error.
async fn through_each_layer(breaks_after: Option<usize>) -> Vec<(usize, String)> {
    let inner = [(); 4].map(|()| Strict {
        breaks_after,
        ..Strict::default()
    });
    let calls = inner.each_ref().map(|it| it.calls.clone());
    let [plain, configured, http, grpc] = inner;
    let message = Request::new(tonic::body::Body::empty());
    let errors = [
        RetryLayer::new(SLOW)
            .layer(plain)
            .oneshot(())
            .await
            .unwrap_err()
            .into(),
        RetryLayer::new(Settings::new(SLOW))
            .layer(configured)
            .oneshot(())
            .await
            .unwrap_err(),
        RetryLayer::http(SLOW)
            .layer(http)
            .oneshot(Request::new(String::new()))
            .await
            .unwrap_err(),
        RetryLayer::grpc(SLOW)
            .safe_to_repeat()
            .layer(grpc)
            .oneshot(message)
            .await
            .unwrap_err(),
    ];
    calls
        .iter()
        .zip(errors)
        .map(|(calls, error)| (calls.get(), error.to_string()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn every_attempt_waits_until_its_own_service_is_ready() {
    assert_eq!(
        through_each_layer(None).await,
        vec![(3, reset().to_string()); 4]
    );
}

#[tokio::test(start_paused = true)]
async fn service_that_cannot_become_ready_ends_the_call() {
    let start = Instant::now();
    assert_eq!(
        through_each_layer(Some(1)).await,
        vec![(1, "finished".into()); 4]
    );
    assert_eq!(start.elapsed(), 4 * ms(1000));
}

#[tokio::test(start_paused = true)]
async fn wait_for_a_retry_holds_no_permit() {
    let limited = ServiceBuilder::new().concurrency_limit(1);
    let inner = limited.service(flaky(&Count::default(), 2, reset));
    let plain = tokio::spawn(RetryLayer::new(SLOW).layer(inner.clone()).oneshot(1));
    let configured = RetryLayer::new(Settings::new(SLOW)).layer(inner.clone());
    let configured = tokio::spawn(configured.oneshot(2));
    sleep(ms(500)).await;
    assert_eq!(inner.oneshot(3).now_or_never().unwrap().unwrap(), 3);
    assert_eq!(plain.await.unwrap().unwrap(), 1);
    assert_eq!(configured.await.unwrap().unwrap(), 2);
}

#[tokio::test(start_paused = true)]
async fn wait_at_a_gate_holds_no_permit() {
    let throttle = Arc::new(Throttle::new());
    throttle.hold_until(TokioTimer.now() + ms(5000));
    let settings = Settings::new(SLOW).throttle(throttle);
    let inner = ServiceBuilder::new()
        .concurrency_limit(1)
        .service(Strict::default());
    let any = tokio::spawn(RetryLayer::new(&settings).layer(inner.clone()).oneshot(()));
    let http = RetryLayer::http(&settings).layer(inner.clone());
    let http = tokio::spawn(http.oneshot(Request::new(String::new())));
    sleep(ms(500)).await;
    let start = Instant::now();
    inner.oneshot(()).await.unwrap_err();
    assert_eq!(start.elapsed(), ms(0));
    assert!(!any.is_finished() && !http.is_finished());
}

#[tokio::test(start_paused = true)]
async fn layer_is_unready_while_the_inner_service_is() {
    let slow = service_fn(|(): ()| sleep(ms(100)).map(io::Result::Ok));
    let stack = ServiceBuilder::new().layer(RetryLayer::new(Settings::new(SLOW)));
    let mut service = stack.concurrency_limit(1).service(slow);
    let start = Instant::now();
    tokio::spawn(service.ready().await.unwrap().call(()));
    service.ready().await.unwrap();
    assert_eq!(start.elapsed(), ms(100));
}

#[tokio::test(start_paused = true)]
async fn many_callers_share_a_small_buffer_a_limit_and_a_timeout() {
    let calls = Count::default();
    let stack = ServiceBuilder::new().layer(RetryLayer::new(SLOW)).buffer(2);
    let stack = stack.concurrency_limit(1).timeout(ms(10));
    let (service, start) = (stack.service(flaky(&calls, 100, reset)), Instant::now());
    let tasks = (0..50).map(|n| {
        let service = service.clone();
        tokio::spawn(async move { service.oneshot(n).await.unwrap() })
    });
    assert_eq!(try_join_all(tasks).await.unwrap(), Vec::from_iter(0..50));
    assert_eq!((calls.get(), start.elapsed()), (150, ms(2000)));
}

#[tokio::test(start_paused = true)]
async fn policy_sends_the_first_attempt_before_its_future_is_polled() {
    let stack = ServiceBuilder::new().layer(RetryLayer::new(SLOW)).buffer(1);
    let mut service = stack.service(flaky(&Count::default(), 5, reset));
    let mut calls = Vec::new();
    for n in 0..5 {
        calls.push(service.ready().await.unwrap().call(n));
    }
    assert_eq!(try_join_all(calls).await.unwrap(), [0, 1, 2, 3, 4]);
}

#[tokio::test(start_paused = true)]
async fn shed_request_is_retried_even_if_it_is_not_safe_to_repeat() {
    let slow =
        service_fn(|_| sleep(ms(100)).map(|()| io::Result::Ok(Response::new(String::new()))));
    let stack = ServiceBuilder::new()
        .layer(RetryLayer::http(SLOW))
        .load_shed();
    let (service, start) = (stack.concurrency_limit(1).service(slow), Instant::now());
    let post = || {
        service
            .clone()
            .oneshot(Request::post("/").body(String::new()).unwrap())
    };
    try_join_all([post(), post()]).await.unwrap();
    assert_eq!(start.elapsed(), ms(1100));
}

#[test]
fn each_http_layer_is_ready_only_when_its_service_is() {
    fn askings<R>(mut service: impl Service<R>) -> [bool; 2] {
        let mut cx = Context::from_waker(std::task::Waker::noop());
        [(); 2].map(|()| service.poll_ready(&mut cx).is_ready())
    }
    let (strict, http) = (Strict::default, || RetryLayer::http(SLOW));
    let client = ServiceExt::<reqwest::Request>::map_response(strict(), reqwest::Response::from);
    let sdk = RetryLayer::model_sdk(SLOW, |(): ()| ready(Err(reset())));
    let all = [
        askings::<Request<String>>(http().layer(strict())),
        askings::<Request<String>>(http().clone_bodies().layer(strict())),
        askings::<Request<tonic::body::Body>>(RetryLayer::grpc(SLOW).layer(strict())),
        askings::<()>(sdk.layer(client)),
    ];
    assert_eq!(all, [[false, true]; 4]);
}
