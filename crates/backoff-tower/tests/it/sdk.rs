//! `RetryLayer::model_sdk`, with a URL for the SDK's recipe. `backoff-sdks` has the real SDKs.

use backoff_mock::{Ending, Reply, Server};
use backoff_tower::requests::FailedReply;
use backoff_tower::{BoxError, RetryLayer};
use reqwest::{Client, Method, Request, Response};
use tower::{Layer, ServiceExt};

use crate::QUICK;

async fn send(method: Method, url: String) -> Result<Response, BoxError> {
    let build =
        async |(method, url): (Method, String)| url.parse().map(|url| Request::new(method, url));
    let client = Client::builder().no_proxy().build().unwrap();
    RetryLayer::model_sdk(QUICK, build)
        .layer(client)
        .oneshot((method, url))
        .await
}

#[tokio::test]
async fn request_is_built_again_and_the_response_is_as_it_came() {
    let cut = Reply::json(200, "{").then(Ending::Cut);
    let server = Server::script([Reply::nothing(Ending::Cut), cut, Reply::json(200, "{}")]);
    let url = format!("{}/v1/chat", server.url());
    let response = tokio::spawn(send(Method::POST, url.clone()))
        .await
        .unwrap()
        .unwrap();
    assert_eq!((response.url().as_str(), server.calls()), (&*url, 3));
    assert_eq!(response.text().await.unwrap(), "{}");
}

#[tokio::test]
async fn stored_job_that_failed_is_an_answer() {
    let job =
        r#"{"id":"resp_1","object":"response","status":"failed","error":{"code":"server_error"}}"#;
    let server = Server::script([Reply::json(200, job)]);
    let fetched = send(Method::GET, server.url()).await.unwrap();
    assert_eq!((&*fetched.text().await.unwrap(), server.calls()), (job, 1));

    let server = Server::script([Reply::json(200, job)]);
    let error = send(Method::POST, server.url()).await.unwrap_err();
    let reply = error.downcast_ref::<FailedReply>().unwrap().response();
    assert_eq!((&reply.body()[..], server.calls()), (job.as_bytes(), 3));
}

#[tokio::test]
async fn request_that_cannot_be_built_ends_the_call() {
    let error = send(Method::POST, "nonsense".into()).await.unwrap_err();
    assert_eq!(error.to_string(), "relative URL without a base");
}
