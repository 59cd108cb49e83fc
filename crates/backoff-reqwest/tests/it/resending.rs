use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Reason, RetryExt, Stop, StreamExt};
use futures_util::stream;
use reqwest::{Body, RequestBuilder};

use crate::{QUICK, SHORT, after, ok, post, reasons_before_answer};

fn unknown_outcomes() -> [Reply; 4] {
    [
        Reply::nothing(Ending::Stall),
        Reply::nothing(Ending::Reset),
        Reply::status(503).header("retry-after", "0.001"),
        ok().then(Ending::Cut),
    ]
}

fn streamed_post(server: &Server) -> RequestBuilder {
    let chunks = stream::iter(["ques", "tion"].map(Ok::<_, std::io::Error>));
    post(server).body(Body::wrap_stream(chunks))
}

#[tokio::test]
async fn a_post_is_sent_once_if_its_outcome_is_unknown() {
    for failure in unknown_outcomes() {
        let server = after(failure);
        let request = post(&server).retry(QUICK).buffer_body(100);
        match request.attempt_timeout(SHORT).await {
            Ok(response) => assert_eq!(response.status(), 503),
            Err(stopped) => assert_eq!(stopped.stop(), Stop::Permanent),
        }
        assert_eq!(server.calls(), 1);
    }
}

#[tokio::test]
async fn a_post_that_the_client_times_out_is_sent_once() {
    let server = after(Reply::nothing(Ending::Stall));
    let stopped = post(&server).timeout(SHORT).retry(QUICK).await.unwrap_err();
    assert!(stopped.error().unwrap().is_timeout());
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_post_that_is_safe_to_repeat_is_sent_again_with_its_body() {
    for failure in unknown_outcomes() {
        let server = after(failure);
        let request = post(&server).retry(QUICK).buffer_body(100).safe_to_repeat();
        let reasons = reasons_before_answer(request.attempt_timeout(SHORT)).await;
        assert_eq!(reasons.len(), 1);
        assert_eq!(server.received()[1].body, "question");
    }
}

#[tokio::test]
async fn a_post_with_an_idempotency_key_is_sent_again_with_that_key() {
    let server = after(Reply::status(500));
    let request = post(&server).header("idempotency-key", "7").retry(QUICK);
    assert_eq!(reasons_before_answer(request).await, [Reason::ServerError]);
    assert_eq!(server.received()[1].headers["idempotency-key"], "7");
}

#[tokio::test]
async fn a_post_that_was_turned_away_is_sent_again() {
    let server = Server::script([Reply::status(429), Reply::status(408), ok()]);
    let request = crate::client().post(format!("{}/a?b=c#d", server.url()));
    let reasons = reasons_before_answer(request.retry(QUICK)).await;
    assert_eq!(reasons, [Reason::RateLimited, Reason::Timeout]);
}

#[tokio::test]
async fn a_rate_limit_behind_a_redirect_does_not_repeat_the_post() {
    let created = Reply::status(303).header("location", "/orders/1");
    let server = Server::script([created, Reply::status(429)]);
    let response = post(&server).retry(QUICK).await.unwrap();
    assert_eq!(response.status(), 429);
    assert_eq!(server.calls(), 2);
}

/// If reqwest starts to name the URL that failed, `Redirects` need not watch the body.
#[tokio::test]
async fn reqwest_hides_that_a_refused_connection_followed_a_redirect() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let elsewhere = format!("http://{}", socket.local_addr().unwrap());
    let server = Server::script([Reply::status(303).header("location", elsewhere)]);
    let error = post(&server).send().await.unwrap_err();
    assert!(error.is_connect());
    assert_eq!(error.url().unwrap().as_str(), server.url() + "/");
}

#[tokio::test]
async fn a_body_too_large_to_replay_is_sent_once_for_its_real_result() {
    for status in [200, 429] {
        let server = after(Reply::status(status).body("real"));
        let response = streamed_post(&server)
            .retry(QUICK)
            .replay_body(7)
            .await
            .unwrap();
        assert_eq!(response.status(), status);
        assert_eq!(response.text().await.unwrap(), "real");
        assert_eq!(server.received()[0].body, "question");
        assert_eq!(server.calls(), 1);
    }
}

#[tokio::test]
async fn a_stream_whose_body_is_streamed_is_opened_again_with_it() {
    let server = Server::script([Reply::events("")]);
    let request = streamed_post(&server).retry_model_stream(QUICK);
    let stopped = request.restartable().into_stream().next().await.unwrap();
    assert_eq!(stopped.unwrap_err().stop(), Stop::Exhausted);
    assert_eq!(server.received()[2].body, "question");
}

#[tokio::test]
async fn an_unsafe_request_stays_permanent_for_an_outer_retry() {
    let server = after(Reply::nothing(Ending::Reset));
    let error = post(&server)
        .retry(QUICK)
        .await
        .unwrap_err()
        .into_error()
        .unwrap();
    assert_eq!(backoff_reqwest::classify_error(&error).reason(), None);
}

#[tokio::test]
async fn a_post_that_is_too_large_only_for_now_is_sent_again_after_the_hint() {
    let server = after(Reply::status(413).header("retry-after", "0.2"));
    let reasons = reasons_before_answer(post(&server).retry(QUICK)).await;
    assert_eq!(reasons, [Reason::Other]);
    let received = server.received();
    assert!(received[1].at - received[0].at >= crate::ms(200));
}

#[tokio::test]
async fn no_option_sends_a_body_too_large_to_replay_again() {
    let server = Server::script([Reply::status(429)]);
    let request = || streamed_post(&server).retry(QUICK).replay_body(7);
    for request in [
        request().policy_for(Reason::RateLimited, QUICK),
        request().reset_after(crate::ms(0)),
    ] {
        let response = request.await.unwrap();
        assert!(matches!(
            response.extensions().get(),
            Some(Stop::Refused(_))
        ));
    }
    assert_eq!(server.calls(), 2);
}
