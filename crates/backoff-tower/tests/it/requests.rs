//! `RetryLayer::http` on hyper's client.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use backoff_mock::{Ending, Reply, Server};
use backoff_tower::requests::{Http, ReplyKind};
use backoff_tower::{BoxError, Interrupted, Reason, RetryLayer, Stop, Throttle, Verdict};
use bytes::Bytes;
use futures::stream;
use http::{Method, Request, Response};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, Empty, Full, StreamBody};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use tower::{Service, ServiceBuilder, ServiceExt};

use crate::{Count, LONG, QUICK, ms, reserve_port};

async fn send<B>(layer: RetryLayer<Http>, request: Request<B>) -> Result<Response<Bytes>, BoxError>
where
    B: Body<Error: Into<BoxError>> + Send + 'static,
{
    let client = Client::builder(TokioExecutor::new()).build_http();
    let response = ServiceBuilder::new()
        .layer(layer)
        .service(client)
        .oneshot(request)
        .await?;
    let (head, body) = response.into_parts();
    Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
}

fn request(method: Method, server: &Server) -> Request<Full<Bytes>> {
    let request = Request::builder().method(method).uri(server.url());
    request.body("hello".into()).unwrap()
}

fn failing_once(first: Reply) -> Server {
    Server::script([first, Reply::status(200).body("done")])
}

fn bodies(server: &Server) -> Vec<Bytes> {
    server.received().into_iter().map(|it| it.body).collect()
}

/// Each client's body type is inferred, and each call is made in a task, as a program would.
macro_rules! assert_sent_twice {
    ($body:expr, $expected:expr) => {{
        let server = failing_once(Reply::status(503));
        let request = Request::put(server.url()).body($body).unwrap();
        let client = Client::builder(TokioExecutor::new()).build_http();
        let mut service = ServiceBuilder::new()
            .layer(RetryLayer::http(QUICK))
            .service(client);
        let task = tokio::spawn(async move {
            let response = service.ready().await.unwrap().call(request).await.unwrap();
            response.into_body().collect().await.unwrap().to_bytes()
        });
        assert_eq!(task.await.unwrap(), "done");
        assert_eq!(bodies(&server), [$expected, $expected]);
        server.received()
    }};
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_kind_of_body_is_sent_again_whole() {
    let full = assert_sent_twice!(Full::new(Bytes::from("hello")), "hello");
    assert!(full.iter().all(|it| it.headers["content-length"] == "5"));
    assert_sent_twice!(Empty::<Bytes>::new(), "");
    assert_sent_twice!(String::from("hello"), "hello");

    let frames = ["hel", "", "lo"].map(|it| Ok::<_, Infallible>(Frame::data(it.as_bytes())));
    assert_sent_twice!(StreamBody::new(stream::iter(frames)), "hello");

    let origin = Server::script([Reply::status(200).body("proxied")]);
    let client = Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
    let incoming = client
        .get(origin.url().parse().unwrap())
        .await
        .unwrap()
        .into_body();
    assert_sent_twice!(incoming, "proxied");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn stream_is_sent_in_one_shot_between_towers_other_layers() {
    let server = failing_once(Reply::status(503));
    let stack = ServiceBuilder::new()
        .buffer(1)
        .layer(RetryLayer::http(QUICK));
    let client = Client::builder(TokioExecutor::new()).build_http();
    let service = stack.concurrency_limit(1).timeout(LONG).service(client);
    let frames = ["hel", "lo"].map(|it| std::io::Result::Ok(Frame::data(Bytes::from(it))));
    let request = Request::put(server.url()).body(StreamBody::new(stream::iter(frames)));
    let task = tokio::spawn(async { service.oneshot(request.unwrap()).await });
    assert_eq!(task.await.unwrap().unwrap().status(), 200);
    assert_eq!(bodies(&server), ["hello", "hello"]);
}

#[tokio::test]
async fn client_with_its_own_body_type_is_given_clones() {
    let server = failing_once(Reply::status(503));
    let client: Client<_, Full<Bytes>> = Client::builder(TokioExecutor::new()).build_http();
    let layer = RetryLayer::http(QUICK).replay_body(0).clone_bodies();
    let service = ServiceBuilder::new().layer(layer).service(client);
    let request = request(Method::PUT, &server);
    let task = tokio::spawn(async { service.oneshot(request).await });
    assert_eq!(task.await.unwrap().unwrap().status(), 200);
    assert_eq!(bodies(&server), ["hello", "hello"]);
}

#[tokio::test]
async fn last_response_is_returned_whole_with_its_stop() {
    for (status, calls, stop) in [(503, 3, Stop::Exhausted), (404, 1, Stop::Permanent)] {
        let server = Server::script([Reply::status(status).body("sorry")]);
        let response = send(RetryLayer::http(QUICK), request(Method::GET, &server))
            .await
            .unwrap();
        assert_eq!(
            (response.status().as_u16(), server.calls()),
            (status, calls)
        );
        assert_eq!(response.extensions().get(), Some(&stop));
        assert_eq!(response.body(), "sorry");
    }
}

#[tokio::test]
async fn post_is_sent_again_only_if_that_is_safe() {
    let cut = || Reply::nothing(Ending::Cut);
    for (first, calls) in [(Reply::status(429), 2), (Reply::status(500), 1), (cut(), 1)] {
        let server = failing_once(first.clone());
        let _ = send(RetryLayer::http(QUICK), request(Method::POST, &server)).await;
        assert_eq!(server.calls(), calls, "{first:?}");

        let server = failing_once(first.clone());
        let mut keyed = request(Method::POST, &server);
        keyed.headers_mut().insert("idempotency-key", 1.into());
        assert_eq!(
            send(RetryLayer::http(QUICK), keyed).await.unwrap().body(),
            "done"
        );

        let server = failing_once(first);
        let layer = RetryLayer::http(QUICK).safe_to_repeat();
        assert_eq!(
            send(layer, request(Method::POST, &server))
                .await
                .unwrap()
                .body(),
            "done"
        );
    }
}

#[tokio::test]
async fn post_that_could_not_connect_is_retried_whatever_its_size() {
    let ((_port, address), retries) = (reserve_port(), Count::default());
    let counted = retries.clone();
    let layer = RetryLayer::http(QUICK)
        .replay_body(1)
        .on_retry(move |text, retry| {
            assert!(
                text.contains("refused") && retry.reason() == Reason::Network,
                "{text}"
            );
            counted.add();
        });
    let post = Request::post(format!("http://{address}")).body(String::from("hello"));
    let error = send(layer, post.unwrap()).await.unwrap_err();
    assert!(error.is::<hyper_util::client::legacy::Error>());
    assert_eq!(retries.get(), 2);
}

#[tokio::test]
async fn hint_sets_the_wait_and_hooks_see_only_the_status() {
    let server = failing_once(
        Reply::status(429)
            .header("retry-after-ms", 37)
            .body("secret"),
    );
    let seen = Arc::new(Mutex::new(Vec::new()));
    let retries = seen.clone();
    let layer = RetryLayer::http(QUICK)
        .on_retry(move |text, retry| retries.lock().unwrap().push((text.clone(), retry.delay())));
    send(layer, request(Method::GET, &server)).await.unwrap();
    assert_eq!(
        *seen.lock().unwrap(),
        [("HTTP 429 Too Many Requests".into(), ms(37))]
    );
}

#[tokio::test]
async fn body_past_the_limit_is_sent_once_and_the_throttle_still_hears() {
    let server = failing_once(
        Reply::status(429)
            .header("retry-after", 5)
            .body("slow down"),
    );
    let throttle = Arc::new(Throttle::new());
    let layer = RetryLayer::http(QUICK)
        .replay_body(4)
        .throttle(throttle.clone());
    let response = send(layer, request(Method::PUT, &server)).await.unwrap();
    assert_eq!(
        (response.status().as_u16(), &response.body()[..]),
        (429, &b"slow down"[..])
    );
    assert!(matches!(
        response.extensions().get(),
        Some(Stop::Refused(_))
    ));
    assert_eq!(bodies(&server), ["hello"]);
    assert!(throttle.held_until().is_some());
}

#[tokio::test]
async fn throttle_hears_a_successs_quota() {
    let spent = Reply::status(200).header("ratelimit", r#""default";r=0;t=50"#);
    let server = Server::script([spent.header("ratelimit-policy", r#""default";q=100;w=60"#)]);
    let throttle = Arc::new(Throttle::new());
    let layer = RetryLayer::http(QUICK).throttle(throttle.clone());
    send(layer, request(Method::GET, &server)).await.unwrap();
    assert!(throttle.expected_wait(1, &backoff_tokio::TokioTimer) > ms(10_000));
}

#[tokio::test]
async fn caller_overrules_replies_and_errors() {
    let server = failing_once(Reply::status(403).body("try later"));
    let layer = RetryLayer::http(QUICK).classify_reply(|reply, ours| match reply.body() {
        b"try later" => ReplyKind::Failure(Verdict::retry(Reason::RateLimited)),
        _ => ours,
    });
    assert_eq!(
        send(layer, request(Method::GET, &server))
            .await
            .unwrap()
            .body(),
        "done"
    );

    let server = failing_once(Reply::nothing(Ending::Cut));
    let layer = RetryLayer::http(QUICK).classify_transport(|_, _| Verdict::PERMANENT);
    send(layer, request(Method::GET, &server))
        .await
        .unwrap_err();
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn buffered_body_that_is_cut_is_retried() {
    let server = failing_once(Reply::status(200).body("do").then(Ending::Cut));
    let layer = RetryLayer::http(QUICK).buffer_body(100);
    assert_eq!(
        send(layer, request(Method::GET, &server))
            .await
            .unwrap()
            .body(),
        "done"
    );
}

#[tokio::test]
async fn attempt_that_times_out_is_retried_only_if_that_is_safe() {
    let server = Server::script([Reply::nothing(Ending::Stall)]);
    for (method, expected) in [(Method::GET, 2), (Method::POST, 0)] {
        let retries = Count::default();
        let counted = retries.clone();
        let layer = RetryLayer::http(QUICK).attempt_timeout(ms(20));
        let layer = layer.on_retry(move |_, _| _ = counted.add());
        let error = send(layer, request(method, &server)).await.unwrap_err();
        assert!(error.is::<tower::timeout::error::Elapsed>());
        assert_eq!(retries.get(), expected);
    }
}

#[tokio::test]
async fn call_that_times_out_does_not_end_with_an_earlier_response() {
    let server = Server::script([Reply::status(503), Reply::nothing(Ending::Stall)]);
    let layer = RetryLayer::http(QUICK)
        .timeout(LONG)
        .on_retry(|_, _| tokio::time::pause());
    let error = send(layer, request(Method::GET, &server))
        .await
        .unwrap_err();
    assert_eq!(
        error.downcast::<Interrupted>().unwrap().stop(),
        Stop::Deadline
    );
}

#[tokio::test]
async fn model_calls_are_judged_by_their_bodies() {
    let spent = r#"{"error":{"type":"insufficient_quota","code":"insufficient_quota"}}"#;
    let busy = r#"{"error":{"type":"overloaded_error","message":"Overloaded"}}"#;
    for (first, calls) in [(Reply::json(429, spent), 1), (Reply::json(200, busy), 2)] {
        let server = Server::script([first, Reply::json(200, "{}")]);
        send(
            RetryLayer::model_calls(QUICK),
            request(Method::POST, &server),
        )
        .await
        .unwrap();
        assert_eq!(server.calls(), calls);
    }
}

#[tokio::test]
async fn failure_of_the_requests_own_body_is_no_network_failure() {
    let server = Server::script([Reply::nothing(Ending::Stall)]);
    let body = StreamBody::new(stream::iter([Err::<Frame<Bytes>, _>(std::fmt::Error)]));
    let client = Client::builder(TokioExecutor::new()).build_http();
    let sent = client.request(Request::put(server.url()).body(body).unwrap());
    let error = tokio::time::timeout(LONG, sent).await.unwrap().unwrap_err();
    assert_eq!(backoff_http::classify_chain(&error), Verdict::PERMANENT);
}
