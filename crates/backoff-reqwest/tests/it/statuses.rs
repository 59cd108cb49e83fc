use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Reason, RetryExt};

use crate::{QUICK, after, get, ms, reasons_before_answer};

#[tokio::test]
async fn a_429_is_retried_no_sooner_than_its_hint() {
    let server = after(Reply::status(429).header("retry-after", "0.2"));
    let reasons = reasons_before_answer(get(&server).retry(QUICK)).await;
    assert_eq!(reasons, [Reason::RateLimited]);
    let received = server.received();
    assert!(received[1].at - received[0].at >= ms(200));
}

#[tokio::test]
async fn the_last_error_response_is_returned_whole() {
    let server = Server::start(|request| {
        let reply = Reply::status(503).header("x-index", request.index);
        reply.body(format!("down {}", request.index))
    });
    let response = get(&server).retry(QUICK).await.unwrap();
    assert_eq!(response.status(), 503);
    assert_eq!(response.headers()["x-index"], "2");
    assert_eq!(
        response.extensions().get(),
        Some(&backoff_reqwest::Stop::Exhausted)
    );
    assert_eq!(response.text().await.unwrap(), "down 2");
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn a_reply_that_is_not_retried_is_returned_at_once() {
    for reply in [
        Reply::status(304),
        Reply::status(404),
        Reply::status(501),
        Reply::status(429).header("retry-after", "3600"),
        Reply::status(503).header("x-should-retry", "false"),
    ] {
        let server = after(reply);
        let response = get(&server).retry(QUICK).await.unwrap();
        assert_ne!(response.status(), 200);
        assert_eq!(server.calls(), 1);
    }
}

#[tokio::test]
async fn a_plain_request_does_not_wait_for_an_errors_body() {
    for ending in [Ending::Stall, Ending::Endless] {
        let server = after(Reply::status(503).then(ending));
        let request = get(&server).retry(QUICK).timeout(ms(1900));
        assert_eq!(reasons_before_answer(request).await, [Reason::ServerError]);
    }
}

#[tokio::test]
async fn a_megabyte_header_is_an_error_that_is_not_retried() {
    let server = after(Reply::status(429).header("retry-after", "9".repeat(1 << 20)));
    let stopped = get(&server).retry(QUICK).await.unwrap_err();
    assert!(stopped.error().unwrap().as_reqwest().is_some());
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_retried_reply_frees_its_connection_for_the_retry() {
    let server = after(
        Reply::status(503)
            .header("retry-after", "0.1")
            .body("x".repeat(60_000)),
    );
    let client = crate::client();
    let response = client.get(server.url()).retry(QUICK).await.unwrap();
    assert_eq!(
        (response.status().as_u16(), server.open_connections()),
        (200, 1)
    );
}
