//! What an HTTP call can say for itself: its real cost, its own options, and each attempt's request.

use std::sync::Arc;

use backoff_failover::{Failover, Target};
use backoff_mock::{Reply, Server};
use backoff_reqwest::reqwest_middleware::ClientBuilder;
use backoff_reqwest::{RetryExt, RetryMiddleware, StreamExt, tokens_streamed, tokens_used};
use backoff_tokio::{Settings, Throttle, TokioTimer};
use backoff_tower::RetryLayer;
use http_body_util::Full;
use tower::{Layer, ServiceExt, service_fn};

use crate::{QUICK, client, live, ms, secs};

const ANSWER: &str = r#"{"choices": [{"finish_reason": "stop"}], "usage": {"total_tokens": 7}}"#;

fn limit() -> Arc<Throttle> {
    Arc::new(Throttle::new().max_cost(100, secs(3600)))
}

fn spent(throttle: &Throttle) -> u64 {
    let fits = |cost: &u64| throttle.expected_wait(*cost, &TokioTimer).is_zero();
    100 - (0..=100).rfind(fits).unwrap()
}

#[test]
fn every_client_charges_what_the_model_reports() {
    live(async || {
        let server = Server::start(|_| Reply::json(200, ANSWER));
        let (url, throttles) = (server.url(), [(); 4].map(|()| limit()));
        let call = client()
            .post(&url)
            .retry_model_call(QUICK)
            .throttle(&throttles[0]);
        call.cost(60).actual_cost(tokens_used).await.unwrap();

        let own = Settings::default().cost(60);
        let layer = RetryMiddleware::model_calls(QUICK).throttle(throttles[1].clone());
        let layered = ClientBuilder::new(client().clone()).with(layer.actual_cost(tokens_used));
        layered
            .build()
            .post(&url)
            .with_extension(own.clone())
            .send()
            .await
            .unwrap();

        let failover = Failover::new([Target::new("only", ()).with_throttle(throttles[2].clone())]);
        let request = |_: &Target<()>| {
            client()
                .post(&url)
                .retry_model_call(QUICK)
                .actual_cost(tokens_used)
        };
        failover
            .unwrap()
            .retry_model_call(QUICK, request)
            .cost(60)
            .await
            .unwrap();

        let layer = RetryLayer::model_calls(QUICK).throttle(throttles[3].clone());
        let model =
            service_fn(async |_| http::Response::builder().body(Full::new(ANSWER.as_bytes())));
        let request = http::Request::post("/v1/chat/completions").extension(own);
        let request = request.body(String::new()).unwrap();
        layer
            .actual_cost(tokens_used)
            .layer(model)
            .oneshot(request)
            .await
            .unwrap();
        assert_eq!(throttles.map(|it| spent(&it)), [7; 4]);
    });
}

#[test]
fn cost_in_a_header_counts_when_the_body_has_ended() {
    live(async || {
        let reply = Reply::status(200)
            .header("x-cost", 7)
            .body("a")
            .later(ms(100), "b");
        let (server, throttle) = (Server::script([reply]), limit());
        let call = client()
            .get(server.url())
            .retry(QUICK)
            .throttle(&throttle)
            .cost(60);
        let call = call.actual_cost(|reply| reply.headers()["x-cost"].to_str().ok()?.parse().ok());
        assert_eq!(call.await.unwrap().text().await.unwrap(), "ab");
        assert_eq!(spent(&throttle), 7);
    });
}

#[test]
fn model_stream_charges_what_its_events_report() {
    live(async || {
        let events = [
            r#"{"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}"#,
            r#"{"choices": [], "usage": {"total_tokens": 7}}"#,
            "[DONE]",
        ];
        let body = events.map(|it| format!("data: {it}\n\n")).concat();
        let (server, throttle) = (Server::script([Reply::events(body)]), limit());
        let stream = client()
            .post(server.url())
            .retry_model_stream(QUICK)
            .throttle(&throttle);
        let stream = stream.cost(60).actual_cost(tokens_streamed()).into_stream();
        assert_eq!(
            (stream.map(Result::unwrap).count().await, spent(&throttle)),
            (3, 7)
        );
    });
}

#[test]
fn requests_own_settings_add_to_a_shared_layers() {
    live(async || {
        let (server, throttle) = (Server::start(|_| Reply::status(200)), limit());
        let layer = RetryMiddleware::new(QUICK).throttle(throttle.clone());
        let layered = ClientBuilder::new(client().clone()).with(layer).build();
        let request = layered
            .get(server.url())
            .with_extension(Settings::default().cost(30));
        request.send().await.unwrap();
        let inner = service_fn(async |_| http::Response::builder().body(String::new()));
        let request = http::Request::get("/").extension(Settings::default().cost(5));
        let service = RetryLayer::http(QUICK)
            .throttle(throttle.clone())
            .layer(inner);
        service
            .oneshot(request.body(String::new()).unwrap())
            .await
            .unwrap();
        assert_eq!(spent(&throttle), 35);
    });
}

#[test]
fn each_attempt_changes_a_fresh_copy_of_the_request() {
    live(async || {
        let server = Server::script([Reply::status(503), Reply::status(200)]);
        let call = client().get(server.url()).retry(QUICK).timeout(secs(50));
        let call = call.before_attempt(|request, attempt| {
            let left = attempt.remaining().unwrap().as_micros() as u64;
            request.headers_mut().append("x-left", left.into());
        });
        call.await.unwrap();
        let left = |it: &backoff_mock::Received| -> u64 {
            assert_eq!(it.headers.get_all("x-left").iter().count(), 1);
            it.headers["x-left"].to_str().unwrap().parse().unwrap()
        };
        let left: Vec<_> = server.received().iter().map(left).collect();
        assert!(left[1] < left[0] && left[0] <= 50_000_000, "{left:?}");
    });
}
