//! Calls to a real tonic server.

use std::future::pending;
use std::time::Duration;

use backoff_tokio::retry;
use backoff_tower::grpc::{Grpc, SafeToRepeat};
use backoff_tower::{Policy, Reason, Retry, RetryLayer, Schedule, Verdict, classify_status};
use futures::channel::mpsc::{self, UnboundedReceiver};
use futures::stream::{self, StreamExt, TryStreamExt};
use tonic::{Code, Request, Status, Streaming};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_types::{ErrorDetails, StatusExt};
use tower::ServiceBuilder;

use super::client::{Client, channel};
use super::pushback;
use super::server::{Answer, Server};
use crate::{LONG, QUICK, ms};

const PATIENT: Policy = Schedule::constant(ms(10)).deadline(LONG);

fn unavailable() -> Status {
    Status::unavailable("not now")
}

async fn echo(_: usize, messages: Streaming<String>) -> Answer {
    Ok(messages.boxed())
}

async fn hello(layer: RetryLayer<Grpc>, server: &Server) -> Result<String, Status> {
    Client::new(layer, server.port())
        .unary(Request::new("hello".into()))
        .await
}

fn watched(policy: Policy) -> (RetryLayer<Grpc>, UnboundedReceiver<Retry>) {
    let (sender, retries) = mpsc::unbounded();
    let layer =
        RetryLayer::grpc(policy).on_retry(move |_, retry| _ = sender.unbounded_send(*retry));
    (layer, retries)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn generated_client_is_retried_in_a_task() {
    let server = Server::refusing([unavailable(), unavailable()]);
    let stack = ServiceBuilder::new().layer(RetryLayer::grpc(QUICK));
    let mut client = HealthClient::with_interceptor(stack.service(channel(server.port())), Ok);
    let task = tokio::spawn(async move { client.check(HealthCheckRequest::default()).await });
    task.await.unwrap().unwrap();
    let numbers = [None, Some("1".into()), Some("2".into())];
    assert_eq!(server.seen("grpc-previous-rpc-attempts"), numbers);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn generated_stream_is_retried_between_towers_other_layers() {
    let server = Server::refusing([unavailable()]);
    let (policy, outside) = (QUICK, ServiceBuilder::new().timeout(LONG));
    let stack = outside.layer(RetryLayer::grpc(std::hint::black_box(&policy)));
    let stack = stack.concurrency_limit(1).timeout(LONG);
    let client = HealthClient::new(stack.service(channel(server.port())));
    let task = tokio::spawn(async move {
        let response = client.clone().watch(HealthCheckRequest::default()).await;
        response.unwrap().into_inner().message().await
    });
    assert!(task.await.unwrap().unwrap().is_some());
    assert_eq!(server.calls(), 2);
}

#[tokio::test]
async fn last_status_arrives_unchanged() {
    let server = Server::refusing([unavailable(), unavailable(), pushback("5")]);
    let status = hello(RetryLayer::grpc(QUICK), &server).await.unwrap_err();
    assert_eq!(
        (status.code(), status.message()),
        (Code::Unavailable, "later")
    );
    assert_eq!(
        status.metadata().get("grpc-retry-pushback-ms").unwrap(),
        "5"
    );
}

#[tokio::test]
async fn other_codes_are_retried_by_choice() {
    let overruled = |status: &Status, ours: Verdict| match status.message() {
        "conflict" => Verdict::retry(Reason::Other),
        _ => ours,
    };
    for (layer, calls) in [
        (RetryLayer::grpc(QUICK), 1),
        (RetryLayer::grpc(QUICK).retry_codes([Code::Aborted]), 2),
        (RetryLayer::grpc(QUICK).classify_status(overruled), 3),
    ] {
        let server = Server::refusing([Status::aborted("conflict"), unavailable()]);
        assert_eq!(hello(layer, &server).await.is_ok(), calls == 3);
        assert_eq!(server.calls(), calls);
    }
}

#[tokio::test]
async fn server_sets_the_wait_or_forbids_the_retry() {
    let info = ErrorDetails::with_retry_info(Some(ms(41)));
    let informed = Status::with_error_details(Code::Unavailable, "", info);
    let server = Server::refusing([pushback("37"), informed, pushback("-1")]);
    let (layer, retries) = watched(QUICK.max_attempts(9));
    hello(layer, &server).await.unwrap_err();
    let waits: Vec<Duration> = retries.map(|retry| retry.delay()).collect().await;
    assert_eq!((waits, server.calls()), (vec![ms(37), ms(41)], 3));
}

#[tokio::test]
async fn error_after_the_headers_is_not_retried() {
    let mut server = Server::stopped();
    server.start(async |_, _| Ok(stream::iter([Err(unavailable())]).boxed()));
    let status = hello(RetryLayer::grpc(QUICK), &server).await.unwrap_err();
    assert_eq!((status.code(), server.calls()), (Code::Unavailable, 1));
}

#[tokio::test]
async fn handler_that_panics_is_not_called_again() {
    let mut server = Server::stopped();
    server.start(async |_, _| std::panic::resume_unwind(Box::new(())));
    hello(RetryLayer::grpc(QUICK), &server).await.unwrap_err();
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn silent_server_exceeds_the_deadline() {
    let mut server = Server::stopped();
    server.start(|_, _| pending());
    let mut request = Request::new("hello".into());
    request.set_timeout(ms(50));
    let (layer, retries) = watched(QUICK);
    let status = Client::new(layer, server.port())
        .unary(request)
        .await
        .unwrap_err();
    assert_eq!(
        (status.code(), retries.count().await),
        (Code::DeadlineExceeded, 0)
    );
}

#[tokio::test]
async fn client_stream_is_replayed_unless_it_is_too_long() {
    for (limit, expected) in [
        (1000, Some(vec!["a".into(), "b".into(), "c".into()])),
        (10, None),
    ] {
        let mut server = Server::stopped();
        server.start(async |index, mut messages: Streaming<String>| {
            if index > 0 {
                return Ok(messages.boxed());
            }
            messages.message().await?;
            messages.message().await?;
            Err(unavailable())
        });
        let client = Client::new(RetryLayer::grpc(QUICK).replay_body(limit), server.port());
        assert_eq!(client.exchange(&["a", "b", "c"]).await.ok(), expected);
    }
}

#[tokio::test]
async fn call_waits_for_a_server_that_is_not_up_whatever_the_codes() {
    let mut server = Server::stopped();
    let (layer, mut retries) = watched(PATIENT);
    let client = Client::new(layer.retry_codes([]), server.port());
    let call = tokio::spawn(client.unary(Request::new("hello".into())));
    assert_eq!(retries.next().await.unwrap().reason(), Reason::Network);
    server.start(echo);
    assert_eq!(call.await.unwrap().unwrap(), "hello");
}

/// Starts a server that reads one message and hangs. The receiver hears when it has.
fn hanging() -> (Server, UnboundedReceiver<()>) {
    let (mut server, (sender, has_read)) = (Server::stopped(), mpsc::unbounded());
    server.start(move |_, mut messages| {
        let sender = sender.clone();
        async move {
            messages.message().await?;
            sender.unbounded_send(()).unwrap();
            pending().await
        }
    });
    (server, has_read)
}

#[tokio::test]
async fn call_that_a_dying_server_took_is_not_sent_again() {
    let ((mut server, mut has_read), (layer, retries)) = (hanging(), watched(PATIENT));
    let call = tokio::spawn(Client::new(layer, server.port()).unary(Request::new("hello".into())));
    has_read.next().await;
    server.kill();
    server.start(echo);
    call.await.unwrap().unwrap_err();
    assert_eq!((server.calls(), retries.count().await), (1, 0));
}

#[tokio::test]
async fn unary_call_that_is_safe_to_repeat_outlives_a_restart() {
    let ((mut server, mut has_read), (layer, mut retries)) = (hanging(), watched(PATIENT));
    let mut request = Request::new("hello".into());
    request.extensions_mut().insert(SafeToRepeat);
    let call = tokio::spawn(Client::new(layer, server.port()).unary(request));
    has_read.next().await;
    server.kill();
    assert_eq!(retries.by_ref().take(2).count().await, 2);
    server.start(echo);
    assert_eq!(call.await.unwrap().unwrap(), "hello");
}

#[tokio::test]
async fn two_way_stream_outlives_a_restart_until_it_is_committed() {
    let (mut server, mut has_read) = hanging();
    let client = Client::new(RetryLayer::grpc(PATIENT).safe_to_repeat(), server.port());
    let (sender, messages) = mpsc::unbounded();
    sender.unbounded_send("before".into()).unwrap();
    let call = tokio::spawn(client.clone().streaming(messages));
    has_read.next().await;
    server.kill();
    server.start(echo);
    let mut answers = call.await.unwrap().unwrap();
    assert_eq!(answers.try_next().await.unwrap().unwrap(), "before");
    sender.unbounded_send("after".into()).unwrap();
    assert_eq!(answers.try_next().await.unwrap().unwrap(), "after");

    server.kill();
    server.start(echo);
    answers.try_next().await.unwrap_err();
    assert_eq!(server.calls(), 2);
    assert_eq!(client.exchange(&["again"]).await.unwrap(), ["again"]);
}

#[tokio::test]
async fn plain_retry_outlives_a_restart_by_the_statuss_verdict() {
    let (mut server, mut has_read) = hanging();
    let client = HealthClient::new(channel(server.port()));
    let check = move |_| {
        let mut client = client.clone();
        async move { client.check(HealthCheckRequest::default()).await }
    };
    let call = tokio::spawn(retry(PATIENT, check).classify(classify_status));
    has_read.next().await;
    server.kill();
    server.start(echo);
    call.await.unwrap().unwrap();
    assert_eq!(server.calls(), 2);
}
