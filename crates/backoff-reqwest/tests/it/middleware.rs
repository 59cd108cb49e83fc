use std::sync::Arc;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::reqwest_middleware::{self, ClientBuilder, ClientWithMiddleware};
use backoff_reqwest::{Budget, Classified, Error, RetryMiddleware, Stop, Stopped, Throttle};
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use crate::{QUICK, SHORT, after, client, ms};

fn with(retries: RetryMiddleware) -> ClientWithMiddleware {
    ClientBuilder::new(client()).with(retries).build()
}

fn stop_of(error: reqwest_middleware::Error) -> Stop {
    let reqwest_middleware::Error::Middleware(error) = error else {
        panic!("{error:?}");
    };
    error.downcast::<Stopped<Error>>().unwrap().stop()
}

#[tokio::test]
async fn a_get_is_retried_and_a_post_gets_its_response() {
    for (method, status) in [(http::Method::GET, 200), (http::Method::POST, 503)] {
        let server = after(Reply::status(503));
        let request = with(RetryMiddleware::new(QUICK)).request(method, server.url());
        assert_eq!(request.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn model_calls_are_repeated_until_the_provider_says_no() {
    let quota = r#"{"error": {"code": "insufficient_quota"}}"#;
    let server = Server::script([Reply::status(503), Reply::json(429, quota)]);
    let request = with(RetryMiddleware::model_calls(QUICK)).post(server.url());
    assert_eq!(request.send().await.unwrap().text().await.unwrap(), quota);
    assert_eq!(server.calls(), 2);
}

#[tokio::test]
async fn the_last_transport_error_is_returned_unchanged() {
    let server = Server::script([Reply::nothing(Ending::Reset)]);
    let request = with(RetryMiddleware::new(QUICK)).get(server.url());
    assert!(request.send().await.unwrap_err().is_request());
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn a_timed_out_post_is_sent_once_and_says_why_it_stopped() {
    let server = after(Reply::nothing(Ending::Stall));
    let client = with(RetryMiddleware::new(QUICK).attempt_timeout(SHORT));
    let error = client.post(server.url()).send().await.unwrap_err();
    assert_eq!((stop_of(error), server.calls()), (Stop::Permanent, 1));
}

#[tokio::test]
async fn one_signal_cancels_every_later_request() {
    let server = after(Reply::status(204));
    let (shut_down, signal) = tokio::sync::oneshot::channel();
    let client = with(RetryMiddleware::new(QUICK).cancel_on(signal));
    client.get(server.url()).send().await.unwrap();
    shut_down.send(()).unwrap();
    for _ in 0..2 {
        let error = client.get(server.url()).send().await.unwrap_err();
        assert_eq!((stop_of(error), server.calls()), (Stop::Cancelled, 1));
    }
}

#[tokio::test]
async fn requests_share_a_budget() {
    let server = Server::script([Reply::status(503)]);
    let client = with(RetryMiddleware::new(QUICK).budget(Arc::new(Budget::new(3, 0.1))));
    for calls in [3, 5, 6] {
        let response = client.get(server.url()).send().await.unwrap();
        assert_eq!((response.status().as_u16(), server.calls()), (503, calls));
    }
}

#[tokio::test]
async fn requests_share_a_throttle() {
    let server = after(Reply::status(429).header("retry-after", "0.3"));
    let retries = RetryMiddleware::new(QUICK.max_attempts(1));
    let client = with(retries.throttle(Arc::new(Throttle::new())));
    for status in [429, 200] {
        let response = client.get(server.url()).send().await.unwrap();
        assert_eq!(response.status(), status);
    }
    let received = server.received();
    assert!(received[1].at - received[0].at >= ms(300));
}

/// Counts its runs in the request's extensions, and fails the first.
struct FailsOnce {
    transient: bool,
}

#[async_trait::async_trait]
impl Middleware for FailsOnce {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let runs = extensions.get_or_insert(0_u32);
        *runs += 1;
        let fail = reqwest_middleware::Error::middleware;
        match (*runs, self.transient) {
            (1, true) => Err(fail(Classified::transient(std::fmt::Error))),
            (1, false) => Err(fail(Classified::permanent(std::fmt::Error))),
            _ => next.run(request, extensions).await,
        }
    }
}

#[tokio::test]
async fn a_later_layer_keeps_its_extensions_and_its_errors_verdict() {
    for transient in [true, false] {
        let server = after(Reply::status(204));
        let client = ClientBuilder::new(client()).with(RetryMiddleware::new(QUICK));
        let client = client.with(FailsOnce { transient }).build();
        match client.get(server.url()).send().await {
            Ok(response) => assert_eq!(response.status(), 204),
            Err(error) => assert_eq!(error.to_string(), std::fmt::Error.to_string()),
        }
        assert_eq!(server.calls(), usize::from(transient));
    }
}
