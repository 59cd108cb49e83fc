//! No model call waits for ever.

use std::convert::Infallible;
use std::time::Duration;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::RetryExt;
use backoff_reqwest::reqwest::{Request, Response};
use backoff_tokio::Settings;
use backoff_tower::{BoxError, RetryLayer};
use futures::StreamExt;
use tokio::time::{Instant, advance, pause, resume, timeout};
use tower::{Layer, ServiceExt, service_fn};

use crate::forms::{Form, MODEL_FORMS, text};
use crate::{QUICK, calls_at, client, live, ms, paused, poll_until, secs, two_servers};

const CONTENT: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n";

/// Sockets need real time, so the clock is moved only while nothing is on its way.
async fn skip(time: Duration) {
    pause();
    advance(time).await;
    resume();
}

#[test]
fn model_call_that_is_never_answered_is_retried_after_ten_minutes() {
    live(|| async {
        for form in MODEL_FORMS {
            let server = Server::script([Reply::nothing(Ending::Stall), Reply::json(200, "{}")]);
            let mut call = Box::pin(form.post(server.url(), text));
            poll_until(&mut call, || server.calls() == 1).await;
            skip(secs(570)).await;
            assert!(timeout(ms(50), &mut call).await.is_err());
            skip(secs(30)).await;
            call.await.unwrap();
        }
        let failover = two_servers(Reply::nothing(Ending::Stall), Reply::json(200, "{}"));
        let mut call = Box::pin(failover.retry_model_call(QUICK, |it| client().post(it.url())));
        poll_until(&mut call, || calls_at(&failover) == [1, 0]).await;
        skip(secs(600)).await;
        call.await.unwrap();
    });
}

#[test]
fn settings_replace_or_lift_a_model_calls_limit() {
    paused(|| async {
        for (limit, lasts) in [(Some(secs(900)), secs(900)), (None, secs(2000))] {
            let settings = Settings::new(QUICK.max_attempts(1)).attempt_timeout(limit);
            let url = "http://127.0.0.1/v1/chat".parse().unwrap();
            let build = async |url| Ok::<_, Infallible>(Request::new(http::Method::POST, url));
            let silent = service_fn(|_| std::future::pending::<Result<Response, BoxError>>());
            let call = RetryLayer::model_sdk(settings, build).layer(silent);
            let start = Instant::now();
            _ = timeout(secs(2000), call.oneshot(url)).await;
            assert_eq!(start.elapsed(), lasts);
        }
    });
}

#[test]
fn stream_with_no_limit_waits_for_its_first_content() {
    live(|| async {
        let server = Server::script([Reply::nothing(Ending::Stall)]);
        let request = client().post(server.url()).retry_model_stream(QUICK);
        let mut events = request.attempt_timeout(None).into_stream();
        poll_until(&mut events.next(), || server.calls() == 1).await;
        skip(secs(2000)).await;
        assert!(timeout(ms(200), events.next()).await.is_err());
        assert_eq!(server.calls(), 1);
    });
}

#[test]
fn stream_that_stalls_after_its_first_content_ends() {
    async fn ends(mut next: impl Future<Output = bool> + Unpin) {
        assert!(timeout(ms(50), &mut next).await.is_err());
        skip(secs(600)).await;
        assert!(next.await);
    }
    live(|| async {
        let stalling = || Reply::events(CONTENT).then(Ending::Stall);
        let server = Server::script([stalling()]);
        let mut events = client()
            .post(server.url())
            .retry_model_stream(QUICK)
            .into_stream();
        events.next().await.unwrap().unwrap();
        ends(Box::pin(async { events.next().await.unwrap().is_err() })).await;

        let failover = two_servers(stalling(), stalling());
        let events = failover.retry_model_stream(QUICK, |it| client().post(it.url()));
        let mut events = Box::pin(events.into_stream());
        events.next().await.unwrap().unwrap();
        ends(Box::pin(async { events.next().await.unwrap().is_err() })).await;

        for form in [Form::ModelMiddleware, Form::Sdk] {
            let mut response = form.post(server.url(), text).await.unwrap();
            response.chunk().await.unwrap().unwrap();
            ends(Box::pin(async {
                response.chunk().await.unwrap_err().is_timeout()
            }))
            .await;
        }
    });
}
