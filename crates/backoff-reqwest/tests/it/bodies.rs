use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Reason, RetryExt};

use crate::{LONG, QUICK, SHORT, after, client, get, ok, post, reasons_before_answer};

fn digits(length: usize) -> Vec<u8> {
    (b'0'..=b'9').cycle().take(length).collect()
}

#[tokio::test]
async fn a_buffered_body_that_is_cut_is_retried() {
    let half = Reply::status(200).body("ans");
    for cut in [
        half.clone().then(Ending::Cut),
        half.clone().header("content-length", 6).then(Ending::Cut),
    ] {
        let server = after(cut);
        let reasons = reasons_before_answer(get(&server).retry(QUICK).buffer_body(6)).await;
        assert_eq!(reasons, [Reason::StreamIncomplete]);
    }
}

#[tokio::test]
async fn a_body_that_is_always_cut_is_an_error() {
    let server = Server::script([ok().then(Ending::Cut)]);
    let request = get(&server).retry(QUICK).buffer_body(100);
    let stopped = request.await.unwrap_err();
    assert_eq!(stopped.reason(), Some(Reason::StreamIncomplete));
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn a_body_is_not_read_unless_it_is_buffered() {
    let server = after(ok().then(Ending::Stall));
    let mut response = get(&server).retry(QUICK).await.unwrap();
    assert_eq!(response.chunk().await.unwrap().unwrap(), "answer");
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_response_that_was_read_ahead_is_handed_on_unchanged() {
    for status in [200, 400] {
        for length in [0, 1, 65_536, 65_537, 1_000_000] {
            let reply = Reply::json(status, digits(length)).header("content-length", length);
            let server = Server::script([reply]);
            let url = format!("{}/path?query", server.url());
            let request = client().post(&url).retry_model_call(QUICK);
            let response = request.buffer_body(1000).await.unwrap();
            assert_eq!(response.status(), status);
            assert_eq!(response.url().as_str(), url);
            assert!(response.remote_addr().is_some());
            assert_eq!(response.headers()["content-type"], "application/json");
            assert_eq!(response.content_length(), Some(length as u64));
            assert!(response.bytes().await.unwrap() == digits(length));
        }
    }
}

#[tokio::test]
async fn an_error_body_that_never_ends_leaves_the_status_to_decide() {
    for ending in [Ending::Endless, Ending::Stall] {
        let server = after(Reply::json(503, r#"{"error": "#).then(ending));
        let request = post(&server).retry_model_call(QUICK).timeout(LONG / 2);
        assert_eq!(reasons_before_answer(request).await, [Reason::ServerError]);
    }
}

#[tokio::test]
async fn a_stalled_error_body_does_not_turn_the_answer_into_a_timeout() {
    let server = after(Reply::json(401, "{").then(Ending::Stall));
    let request = post(&server).retry_model_call(QUICK).attempt_timeout(SHORT);
    let mut response = request.await.unwrap();
    assert_eq!(response.status(), 401);
    assert_eq!(response.chunk().await.unwrap().unwrap(), "{");
}

#[tokio::test]
async fn an_endless_success_is_handed_on_at_the_limit() {
    let server = Server::script([Reply::json(200, "[").then(Ending::Endless)]);
    let mut response = post(&server).retry_model_call(QUICK).await.unwrap();
    let buffered = response.chunk().await.unwrap().unwrap().len();
    assert_eq!(buffered >> 20, 16);
    assert!(response.chunk().await.unwrap().is_some());
}

#[tokio::test]
async fn deeply_nested_json_leaves_the_status_to_decide() {
    let server = after(Reply::json(502, "[".repeat(100_000)));
    let request = post(&server).retry_model_call(QUICK);
    assert_eq!(reasons_before_answer(request).await, [Reason::ServerError]);
}
