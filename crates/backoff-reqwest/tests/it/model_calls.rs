use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Policy, Reason, RetryExt};

use crate::{QUICK, SHORT, after, ms, ok, post, reasons_before_answer};

const QUOTA: &str = r#"{"error": {"code": "insufficient_quota"}}"#;
const OVERLOADED: &str = r#"{"error": {"code": 502, "message": "Upstream failed"}}"#;

#[tokio::test]
async fn a_spent_quota_is_one_call_and_no_wait() {
    let server = after(Reply::json(429, QUOTA).header("retry-after", "5"));
    let request = post(&server).retry_model_call(Policy::MODEL_CALL);
    let response = request.on_retry(|_, _| panic!("a wait")).await.unwrap();
    assert_eq!(response.status(), 429);
    assert_eq!(response.text().await.unwrap(), QUOTA);
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_providers_answer_decides_even_if_its_body_is_then_cut() {
    for status in [200, 429] {
        let server = after(Reply::json(status, QUOTA).then(Ending::Cut));
        let result = post(&server).retry_model_call(QUICK).await;
        assert_eq!(result.is_err(), status == 200);
        let mut response =
            result.unwrap_or_else(|stopped| stopped.into_error().unwrap().into_response().unwrap());
        assert_eq!(response.chunk().await.unwrap().unwrap(), QUOTA);
        assert!(response.chunk().await.is_err());
        assert_eq!(server.calls(), 1);
    }
}

#[tokio::test]
async fn a_wait_in_the_message_is_obeyed() {
    let body = r#"{"error": {"code": "rate_limit_exceeded", "message": "Try again in 150ms."}}"#;
    let server = after(Reply::json(429, body));
    let reasons = reasons_before_answer(post(&server).retry_model_call(QUICK)).await;
    assert_eq!(reasons, [Reason::RateLimited]);
    let received = server.received();
    assert!(received[1].at - received[0].at >= ms(150));
}

fn failures_that_may_be_billed() -> [(Reply, Reason); 5] {
    let half = Reply::json(200, r#"{"choices": ["#);
    [
        (Reply::json(500, "{}"), Reason::ServerError),
        (Reply::json(200, OVERLOADED), Reason::ServerError),
        (half.then(Ending::Cut), Reason::StreamIncomplete),
        (Reply::nothing(Ending::Reset), Reason::Network),
        (Reply::nothing(Ending::Stall), Reason::Timeout),
    ]
}

#[tokio::test]
async fn a_model_call_is_safe_to_repeat() {
    for (failure, reason) in failures_that_may_be_billed() {
        let server = after(failure);
        let request = post(&server).retry_model_call(QUICK).attempt_timeout(SHORT);
        assert_eq!(reasons_before_answer(request).await, [reason]);
    }
}

#[tokio::test]
async fn a_paid_call_is_repeated_only_after_a_rate_limit() {
    for (failure, reason) in failures_that_may_be_billed() {
        let server = Server::script([Reply::status(429), failure, ok()]);
        let request = post(&server).retry_model_call(QUICK.only_rate_limited());
        let _ = request.attempt_timeout(SHORT).await;
        assert_eq!(server.calls(), 2, "{reason}");
    }
}

#[tokio::test]
async fn the_last_error_after_a_200_is_an_error_that_keeps_its_response() {
    let server = Server::script([Reply::json(200, OVERLOADED)]);
    let stopped = post(&server).retry_model_call(QUICK).await.unwrap_err();
    let response = stopped.into_error().unwrap().into_response().unwrap();
    assert_eq!(response.text().await.unwrap(), OVERLOADED);
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn an_answer_that_is_not_json_is_not_held_back() {
    for kind in ["text/event-stream", "audio/mpeg"] {
        let server = after(ok().header("content-type", kind).then(Ending::Stall));
        let mut response = post(&server).retry_model_call(QUICK).await.unwrap();
        assert_eq!(response.chunk().await.unwrap().unwrap(), "answer");
        assert_eq!(server.calls(), 1);
    }
}
