//! `Debug` says what a thing is, and nothing of a request.

use std::fmt::Debug;
use std::future::ready;
use std::io;

use backoff_tower::requests::ReplayBody;
use backoff_tower::{RetryLayer, Settings};
use http::{Request, Response};
use tower::{Layer, Service, service_fn};

use crate::SLOW;

const SECRET: &str = "s3cr3t";

#[track_caller]
fn assert_shows(value: &dyn Debug, word: &str) {
    let text = format!("{value:?}");
    assert!(text.contains(word) && !text.contains(SECRET), "{text}");
}

#[tokio::test(start_paused = true)]
async fn futures_and_bodies_show_no_request() {
    let echo = service_fn(|request: &str| ready(io::Result::Ok(request.len())));
    assert_shows(&RetryLayer::new(SLOW).layer(echo).call(SECRET), "Future");
    assert_shows(
        &RetryLayer::new(Settings::new(SLOW))
            .layer(echo)
            .call(SECRET),
        "Future",
    );

    let inner = service_fn(|request: Request<ReplayBody<String>>| {
        assert_shows(request.body(), "ReplayBody");
        ready(io::Result::Ok(Response::new(String::new())))
    });
    let call = RetryLayer::http(SLOW)
        .layer(inner)
        .call(Request::new(SECRET.to_owned()));
    assert_shows(&call, "Future");
    call.await.unwrap();
}

#[test]
fn layers_show_their_kind() {
    assert_shows(
        &RetryLayer::grpc(SLOW).retry_codes([tonic::Code::Aborted]),
        "Aborted",
    );
    let build = |(): ()| ready(Err(io::Error::other(SECRET)));
    assert_shows(&RetryLayer::model_sdk(SLOW, build), "Rebuilt");
}
