use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{
    Error, EventKind, Reason, RetryExt, RetryModelStream, Stop, Stopped, StreamExt,
};
use tokio::sync::Notify;

use crate::{QUICK, SHORT, post, until};

const CONTENT: &str = "event: content_block_delta\ndata: {}\n\n";
const END: &str = "event: message_stop\ndata: {}\n\n";

fn request(server: &Server) -> RetryModelStream<'static> {
    post(server).retry_model_stream(QUICK)
}

async fn first_error(request: RetryModelStream<'_>) -> Stopped<Error> {
    request.into_stream().next().await.unwrap().unwrap_err()
}

#[tokio::test]
async fn failures_to_open_and_failures_in_the_stream_share_one_limit() {
    let failures = [
        Reply::status(429),
        Reply::nothing(Ending::Reset),
        Reply::events(""),
    ];
    let server = Server::script([&failures[..], &[Reply::events(END)]].concat());
    let stopped = first_error(request(&server)).await;
    assert_eq!((stopped.stop(), server.calls()), (Stop::Exhausted, 3));
}

#[tokio::test]
async fn an_event_has_its_name_data_and_kind() {
    let body = format!("retry: 5\n\ndata: one\ndata: two\n\n{END}");
    let server = Server::script([Reply::events(body)]);
    let events = request(&server).into_stream().map(Result::unwrap);
    let events: Vec<_> = events.collect().await;
    let parts = events.iter().map(|it| (it.name(), it.data(), it.kind()));
    let expected = [
        ("message", "one\ntwo", EventKind::Content),
        ("message_stop", "{}", EventKind::End),
    ];
    assert_eq!(Vec::from_iter(parts), expected);
}

#[tokio::test]
async fn a_refusal_or_an_answer_that_is_not_a_stream_keeps_its_response() {
    let quota = r#"{"error": {"code": "insufficient_quota"}}"#;
    for (status, body) in [(429, quota), (200, quota), (200, r#"{"choices": []}"#)] {
        let server = Server::script([Reply::json(status, body)]);
        let stopped = first_error(request(&server)).await;
        assert_eq!((stopped.stop(), server.calls()), (Stop::Permanent, 1));
        let response = stopped.into_error().unwrap().into_response().unwrap();
        assert_eq!(response.text().await.unwrap(), body);
    }
}

#[tokio::test]
async fn a_json_error_in_place_of_events_is_classified() {
    let overloaded = Reply::json(200, r#"{"error": {"code": 503}}"#);
    let server = Server::script([overloaded, Reply::events(END)]);
    request(&server)
        .into_stream()
        .next()
        .await
        .unwrap()
        .unwrap();
    assert_eq!(server.calls(), 2);
}

#[tokio::test]
async fn a_permanent_error_event_ends_the_stream_and_can_be_read() {
    let data = r#"{"error": {"code": "context_length_exceeded"}}"#;
    let server = Server::script([Reply::events(format!("data: {data}\n\n"))]);
    let stopped = first_error(request(&server)).await;
    assert_eq!(stopped.error().unwrap().event().unwrap().data(), data);
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn an_event_that_never_ends_is_a_permanent_error() {
    let server = Server::script([Reply::events("data: x").then(Ending::Endless)]);
    let stopped = first_error(request(&server)).await;
    assert_eq!((stopped.stop(), server.calls()), (Stop::Permanent, 1));
    let error = stopped.error().unwrap();
    assert_eq!(error.to_string(), "an event is over 16 MiB");
}

#[tokio::test]
async fn a_comment_that_never_ends_is_silence() {
    let server = Server::script([Reply::events(":").then(Ending::Endless)]);
    let request = post(&server).retry_model_stream(QUICK.max_attempts(1));
    let stopped = first_error(request.comments_are_silence().idle_timeout(SHORT)).await;
    assert_eq!(stopped.reason(), Some(Reason::Timeout));
}

#[tokio::test]
async fn a_paid_stream_is_not_repeated_after_a_cut_or_a_stall() {
    for (ending, reason) in [
        (Ending::Clean, Reason::StreamIncomplete),
        (Ending::Stall, Reason::Timeout),
    ] {
        let server = Server::script([Reply::status(429), Reply::events("").then(ending)]);
        let request = post(&server).retry_model_stream(QUICK.only_rate_limited());
        let stopped = first_error(request.attempt_timeout(SHORT)).await;
        assert_eq!((stopped.reason(), server.calls()), (Some(reason), 2));
    }
}

#[tokio::test]
async fn dropping_or_cancelling_closes_the_connection() {
    for cancel in [false, true] {
        let server = Server::script([Reply::events(CONTENT).then(Ending::Stall)]);
        let signal = Notify::new();
        let request = post(&server).retry_model_stream(QUICK);
        let mut events = request.cancel_on(signal.notified()).into_stream();
        events.next().await.unwrap().unwrap();
        assert_eq!(server.open_connections(), 1);
        if cancel {
            signal.notify_one();
            let stopped = events.next().await.unwrap().unwrap_err();
            assert_eq!(stopped.stop(), Stop::Cancelled);
        } else {
            drop(events);
        }
        until(|| server.open_connections() == 0).await;
    }
}

#[tokio::test]
async fn an_answer_of_another_type_is_not_asked_for_again() {
    for kind in ["audio/mpeg", "text/html; charset=utf-8"] {
        let server = Server::script([Reply::status(200).header("content-type", kind).body("{}\n")]);
        let stopped = first_error(request(&server)).await;
        assert_eq!((stopped.stop(), server.calls()), (Stop::Permanent, 1));
        assert!(stopped.error().unwrap().response().is_some());
    }
}
