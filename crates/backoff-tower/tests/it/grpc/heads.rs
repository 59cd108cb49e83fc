//! The headers that the layer reads and writes, on paused time.

use std::sync::{Arc, Mutex};

use backoff_tokio::TokioTimer;
use backoff_tower::grpc::Grpc;
use backoff_tower::{BoxError, Clock, RetryLayer, Throttle};
use http::response::Builder;
use http::{HeaderMap, Request, Response};
use http_body::Body as _;
use tokio::time::{Instant, sleep};
use tonic::body::Body;
use tonic::{Code, Status};
use tower::{Layer, ServiceExt, service_fn};

use crate::{SLOW, ms};

/// Sends a request with this `grpc-timeout` to a server that answers after 100 ms.
async fn call(
    layer: RetryLayer<Grpc>,
    timeout: Option<&str>,
    answer: fn(Builder) -> Builder,
) -> (Result<Response<Body>, BoxError>, Vec<HeaderMap>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let requests = seen.clone();
    let inner = service_fn(move |request: Request<Body>| {
        requests.lock().unwrap().push(request.headers().clone());
        async move {
            sleep(ms(100)).await;
            answer(Response::builder()).body(String::from("<html>"))
        }
    });
    let request = Request::builder().header("grpc-previous-rpc-attempts", 9);
    let request = timeout
        .into_iter()
        .fold(request, |it, value| it.header("grpc-timeout", value));
    let result = layer
        .layer(inner)
        .oneshot(request.body(Body::empty()).unwrap())
        .await;
    (result, seen.lock().unwrap().clone())
}

fn unavailable(head: Builder) -> Builder {
    head.header("grpc-status", 14)
}

fn values<'a>(requests: &'a [HeaderMap], name: &str) -> Vec<&'a str> {
    let value = |it: &'a HeaderMap| it.get(name).map_or("none", |it| it.to_str().unwrap());
    requests.iter().map(value).collect()
}

#[tokio::test(start_paused = true)]
async fn each_attempt_is_told_its_number_and_the_time_left() {
    for (timeout, expected) in [
        ("5S", ["5000000u", "3900000u", "2800000u"]),
        ("2250m", ["2250000u", "1150000u", "50000000n"]),
        ("2M", ["120000m", "118900m", "117800m"]),
        ("99999999S", ["99999999S", "99999998S", "99999997S"]),
        ("99999999H", ["99999999H"; 3]),
        ("100000000n", ["100000000n"; 3]),
        ("soon", ["soon"; 3]),
    ] {
        let (_, requests) = call(RetryLayer::grpc(SLOW), Some(timeout), unavailable).await;
        assert_eq!(values(&requests, "grpc-timeout"), expected);
        assert_eq!(
            values(&requests, "grpc-previous-rpc-attempts"),
            ["none", "1", "2"]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn layers_own_limits_are_not_sent_since_they_would_end_a_stream() {
    let layer = RetryLayer::grpc(SLOW.deadline(ms(9000))).timeout(ms(9000));
    let (_, requests) = call(layer.attempt_timeout(ms(500)), None, unavailable).await;
    assert_eq!(values(&requests, "grpc-timeout"), ["none"; 3]);
}

#[tokio::test(start_paused = true)]
async fn one_timeout_covers_all_the_attempts() {
    let start = Instant::now();
    let (last, requests) = call(RetryLayer::grpc(SLOW), Some("1050m"), unavailable).await;
    assert_eq!(last.unwrap().headers()["grpc-status"], "14");
    assert_eq!((requests.len(), start.elapsed()), (1, ms(100)));

    for (timeout, attempts) in [("1150m", 2), ("1200m", 2), ("0n", 0)] {
        let (last, requests) = call(RetryLayer::grpc(SLOW), Some(timeout), unavailable).await;
        assert_eq!(
            Status::from_error(last.unwrap_err()).code(),
            Code::DeadlineExceeded
        );
        assert_eq!(requests.len(), attempts);
    }
}

#[tokio::test(start_paused = true)]
async fn call_that_a_gate_keeps_too_long_has_a_status() {
    let throttle = Arc::new(Throttle::new());
    throttle.hold_until(TokioTimer.now() + ms(5000));
    let (last, requests) = call(
        RetryLayer::grpc(SLOW).throttle(throttle),
        Some("1S"),
        unavailable,
    )
    .await;
    assert_eq!(
        Status::from_error(last.unwrap_err()).code(),
        Code::DeadlineExceeded
    );
    assert!(requests.is_empty());
}

#[tokio::test(start_paused = true)]
async fn proxys_answer_is_retried_by_its_http_status_and_its_page_is_dropped() {
    let start = Instant::now();
    let hinted = |head: Builder| head.status(503).header("retry-after", 7);
    let layer = || RetryLayer::grpc(SLOW).safe_to_repeat();
    let (last, requests) = call(layer(), None, hinted).await;
    assert_eq!((requests.len(), start.elapsed()), (3, ms(14_300)));
    assert!(last.unwrap().body().is_end_stream());

    for (answer, code) in [
        (
            (|head| head.status(400)) as fn(Builder) -> Builder,
            Code::Internal,
        ),
        (|head| head.status(401), Code::Unauthenticated),
        (|head| head.status(403), Code::PermissionDenied),
        (|head| head.status(404), Code::Unimplemented),
        (|head| head.status(429), Code::Unavailable),
        (|head| head.status(500), Code::Unknown),
    ] {
        let (_, usual) = call(layer(), None, answer).await;
        assert_eq!(usual.len() == 3, code == Code::Unavailable);
        let (_, chosen) = call(layer().retry_codes([code]), None, answer).await;
        assert_eq!(chosen.len(), 3, "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn success_with_only_trailers_is_no_failure() {
    let layer = RetryLayer::grpc(SLOW).retry_codes([Code::Ok]);
    let (_, requests) = call(layer, None, |head| head.header("grpc-status", 0)).await;
    assert_eq!(requests.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn details_that_are_not_base64_cause_no_panic() {
    let answer = |head| unavailable(head).header("grpc-status-details-bin", "!?");
    let (last, requests) = call(RetryLayer::grpc(SLOW), None, answer).await;
    let status = Status::from_header_map(last.unwrap().headers()).unwrap();
    assert_eq!((status.code(), requests.len()), (Code::Unavailable, 3));
}
