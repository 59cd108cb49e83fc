use std::future::ready;
use std::sync::Arc;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Budget, Event, Reason, RetryExt, Stop, StreamExt, Throttle};
use tokio::sync::Notify;

use crate::{QUICK, SHORT, after, get, ms, ok, post, until};

#[tokio::test]
async fn every_hook_sees_each_retry_and_an_observer_sees_the_stop() {
    let server = Server::script([Reply::status(503)]);
    let (mut retried, mut stops) = (Vec::new(), Vec::new());
    let request = get(&server).retry(QUICK).on_retry(|error, retry| {
        retried.push((retry.number(), error.response().unwrap().status().as_u16()));
    });
    let request = request.observe(|event| {
        if let Event::Stop { stop, .. } = event {
            stops.push(stop);
        }
    });
    request.await.unwrap();
    assert_eq!(retried, [(1, 503), (2, 503)]);
    assert_eq!(stops, [Stop::Exhausted]);
}

#[tokio::test]
async fn nothing_is_sent_once_any_signal_has_fired() {
    let server = Server::script([ok()]);
    let request = get(&server).retry(QUICK).cancel_on(ready(()));
    let stopped = request.cancel_on(std::future::pending::<()>()).await;
    assert_eq!(stopped.unwrap_err().stop(), Stop::Cancelled);
    assert_eq!(server.calls(), 0);
}

#[tokio::test]
async fn a_cancelled_wait_is_an_error_that_keeps_the_response() {
    let server = after(Reply::status(429).header("retry-after", "20"));
    let waiting = Notify::new();
    let request = get(&server).retry(QUICK).cancel_on(waiting.notified());
    let stopped = request.on_retry(|_, _| waiting.notify_one()).await;
    let stopped = stopped.unwrap_err();
    assert_eq!(stopped.stop(), Stop::Cancelled);
    assert_eq!(stopped.error().unwrap().response().unwrap().status(), 429);
}

#[tokio::test]
async fn cancelling_an_attempt_closes_its_connection() {
    let server = Server::script([Reply::nothing(Ending::Stall)]);
    let arrived = until(|| server.calls() == 1);
    let stopped = get(&server).retry(QUICK).cancel_on(arrived).await;
    assert_eq!(stopped.unwrap_err().stop(), Stop::Cancelled);
    until(|| server.open_connections() == 0).await;
}

#[tokio::test]
async fn an_earlier_response_is_not_passed_off_as_the_result_of_a_timeout() {
    let script = [Reply::status(503), Reply::nothing(Ending::Stall)];
    let server = Server::script(script.clone());
    let stopped = get(&server).retry(QUICK).timeout(SHORT).await.unwrap_err();
    assert_eq!(stopped.stop(), Stop::Deadline);

    let server = Server::script(script);
    let request = get(&server).retry(QUICK.max_attempts(2));
    let stopped = request.attempt_timeout(SHORT).await.unwrap_err();
    assert_eq!(stopped.reason(), Some(Reason::Timeout));
    assert!(stopped.error().unwrap().is_timeout());
}

#[tokio::test]
async fn a_hint_that_would_pass_the_timeout_returns_the_response() {
    let server = after(Reply::status(429).header("retry-after", "20"));
    let request = get(&server).retry(QUICK).timeout(ms(10_000));
    assert_eq!(request.await.unwrap().status(), 429);
}

#[tokio::test]
async fn requests_and_streams_share_a_budget() {
    let server = Server::script([Reply::status(503)]);
    let budget = Arc::new(Budget::new(3, 0.1));
    let response = get(&server).retry(QUICK).budget(&budget).await.unwrap();
    assert_eq!((response.status().as_u16(), server.calls()), (503, 3));

    let request = post(&server).retry_model_stream(QUICK).budget(budget);
    let stopped = request.into_stream().next().await.unwrap().unwrap_err();
    assert_eq!((stopped.stop(), server.calls()), (Stop::Budget, 5));
}

#[tokio::test]
async fn one_callers_rate_limit_holds_back_the_first_attempt_of_another() {
    for first_is_stream in [false, true] {
        let server = after(Reply::status(429).header("retry-after", "0.3"));
        let (throttle, once) = (Throttle::new(), QUICK.max_attempts(1));
        for is_stream in [first_is_stream, !first_is_stream] {
            if is_stream {
                let request = post(&server).retry_model_stream(once).throttle(&throttle);
                request.into_stream().count().await;
            } else {
                get(&server).retry(once).throttle(&throttle).await.unwrap();
            }
        }
        let received = server.received();
        assert!(received[1].at - received[0].at >= ms(300));
    }
}

#[tokio::test]
async fn a_request_can_be_spawned() {
    let server = after(Reply::status(503));
    let request = get(&server).retry(QUICK).logged(String::from("spawned"));
    let response = tokio::spawn(async { request.await }).await.unwrap();
    assert_eq!(response.unwrap().status(), 200);
}

#[tokio::test]
async fn debug_shows_the_dialect_and_leaves_no_field_blank() {
    let server = Server::script([crate::ok()]);
    let text = format!("{:#?}", crate::post(&server).retry_model_stream(QUICK));
    assert!(
        text.contains("ModelStreams") && !text.contains(": ,"),
        "{text}"
    );
}
