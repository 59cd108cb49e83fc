//! Hedging in reqwest, tower and gRPC.

use std::sync::Arc;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::reqwest::Body;
use backoff_reqwest::reqwest_middleware::ClientBuilder;
use backoff_reqwest::{RetryExt, RetryMiddleware, StreamExt};
use backoff_tokio::{Hedge, Settings, retry};
use backoff_tower::{BoxError, RetryLayer};
use http::Method;
use tokio::time::{Instant, sleep};
use tower::util::BoxCloneService;
use tower::{ServiceExt, service_fn};

use crate::layers::{self, success};
use crate::{Arrivals, QUICK, calls_at, client, live, ms, paced, paused, secs, two_servers};

fn hedged() -> Settings {
    Settings::new(QUICK).hedge(Arc::new(Hedge::after(ms(200)).max_ratio(1.0)))
}

fn hang() -> Reply {
    Reply::nothing(Ending::Stall)
}

#[test]
fn reqwest_hedges_requests_uploads_streams_and_failovers() {
    live(async || {
        let stalling = |reply: Reply| Server::script([hang(), reply]);
        let server = stalling(Reply::status(200));
        client()
            .get(server.url())
            .retry_with(&hedged())
            .await
            .unwrap();

        let server = stalling(Reply::status(200));
        let layered = ClientBuilder::new(client().clone()).with(RetryMiddleware::with(&hedged()));
        layered.build().get(server.url()).send().await.unwrap();

        let server = stalling(Reply::status(200));
        let upload = Body::wrap_stream(futures::stream::iter(["a", "b"].map(Ok::<_, BoxError>)));
        client()
            .put(server.url())
            .body(upload)
            .retry_with(&hedged())
            .await
            .unwrap();
        assert!(server.received().iter().all(|it| it.body == "ab"));

        let event = r#"{"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}"#;
        let server = stalling(Reply::events(format!("data: {event}\n\n")));
        let stream = client()
            .post(server.url())
            .retry_model_stream_with(&hedged());
        assert_eq!(stream.into_stream().map(Result::unwrap).count().await, 1);

        let failover = two_servers(hang(), Reply::json(200, event));
        let call = failover.retry_model_call(QUICK, |it| client().post(it.url()));
        assert_eq!(
            call.options_of(hedged()).await.unwrap().target.name(),
            "second"
        );
        assert_eq!(calls_at(&failover), [1, 1]);
    });
}

#[test]
fn reqwest_never_hedges_a_write_or_cuts_an_upload_short() {
    live(async || {
        let settings = hedged().timeout(ms(600));
        let server = Server::start(|_| hang());
        let post = || client().post(server.url());
        post().retry_with(&settings).await.unwrap_err();
        let own = retry(QUICK, |attempt| post().retry(QUICK).send_once(attempt));
        own.options_of(&settings).await.unwrap_err();
        assert!(server.calls() <= 2);

        let failover = two_servers(hang(), hang());
        let call = failover.retry_model_call(QUICK, |it| client().post(it.url() + "/v1/batches"));
        call.options_of(&settings).await.unwrap_err();
        assert_eq!(calls_at(&failover)[1], 0);

        let server = Server::start(|_| Reply::status(200));
        let slow = futures::stream::iter(["a", "b"]).then(async |it| {
            sleep(ms(200)).await;
            Ok::<_, BoxError>(it)
        });
        let upload = client().put(server.url()).body(Body::wrap_stream(slow));
        upload.retry_with(&hedged()).await.unwrap();
        assert_eq!(
            (server.calls(), &*server.received()[0].body),
            (1, &b"ab"[..])
        );
    });
}

#[test]
fn layers_hedge_what_is_safe_to_repeat() {
    paused(async || {
        let stalling = || {
            let arrivals = Arrivals::default();
            BoxCloneService::new(service_fn(move |()| {
                let answer = sleep(if arrivals.add() == 0 {
                    secs(30)
                } else {
                    ms(10)
                });
                async {
                    answer.await;
                    Ok::<_, BoxError>(success())
                }
            }))
        };
        let one_at_a_time =
            BoxCloneService::new(tower::limit::ConcurrencyLimit::new(stalling(), 1));
        for (service, took) in [
            (layers::calls(RetryLayer::new(hedged()), stalling()), 210),
            (
                layers::calls(RetryLayer::new(hedged()), one_at_a_time),
                30_000,
            ),
            (
                layers::requests(RetryLayer::http(hedged()), Method::GET, stalling()),
                210,
            ),
            (
                layers::requests(RetryLayer::http(hedged()), Method::POST, stalling()),
                30_000,
            ),
            (
                layers::grpc(RetryLayer::grpc(hedged()).safe_to_repeat(), stalling()),
                210,
            ),
            (layers::grpc(RetryLayer::grpc(hedged()), stalling()), 30_000),
        ] {
            let start = Instant::now();
            service.oneshot(()).await.unwrap();
            assert_eq!(start.elapsed(), ms(took));
        }
    });
}

/// 3% of requests hang, and an attempt's timeout is the only other way out.
#[test]
fn learned_delay_rescues_stalls_over_real_sockets() {
    live(async || {
        let server = Server::start(|it| match it.index % 33 {
            32 if it.index > 100 => hang(),
            step => Reply::status(200).later(ms(10 + step as u64), "done"),
        });
        let hedge = Hedge::new();
        let call = async |_| {
            let (start, call) = (Instant::now(), client().get(server.url()).retry(QUICK));
            call.buffer_body(100)
                .attempt_timeout(secs(5))
                .hedge(&hedge)
                .await
                .unwrap();
            start.elapsed()
        };
        let mut times = paced(600, ms(4), call).await;
        times.sort();
        let (rescued, extra) = (
            times.partition_point(|it| *it < secs(5)),
            server.calls() - 600,
        );
        println!(
            "99.5th {:?}, {rescued} of 600 in time, {extra} more requests",
            times[596]
        );
        assert!(rescued > 585 && extra <= 80, "{rescued}, {extra}");
    });
}
