//! A small model gateway: chat and batch work for three customers, on one provider's limit with
//! another provider behind it. It prints what each class of caller got, and shuts down cleanly.
//!
//! `cargo run -p backoff-docs --example gateway`

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use backoff_failover::{Failover, Policy, Priority, Settings, Shutdown, Stop, Target, Throttle};
use backoff_mock::{Reply, Server};
use backoff_reqwest::{RetryExt, tokens_used};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};
use reqwest::Client;
use serde_json::json;
use tokio::net::TcpListener;

/// What a call may use, which is what the limit must hold ready for it. The mocks use 100.
const MAX_TOKENS: u64 = 500;

struct Gateway {
    client: Client,
    providers: Failover<String>,
    settings: Settings,
}

async fn complete(
    State(gateway): State<Arc<Gateway>>,
    Path((customer, kind)): Path<(String, String)>,
    prompt: String,
) -> (StatusCode, String) {
    let deadline = Instant::now() + Duration::from_secs(30);
    // Chat may spill to the costly provider. A batch waits for the cheap one, unless that is down.
    let (providers, priority) = match kind.as_str() {
        "chat" => (gateway.providers.clone(), Priority::High),
        _ => (gateway.providers.wait_for_preferred(), Priority::Low),
    };
    let body = json!({"messages": [{"role": "user", "content": prompt}], "max_tokens": MAX_TOKENS});
    let request = |url: &Target<String>| {
        let request = gateway.client.post(url.as_str()).json(&body);
        request
            .retry_model_call(Policy::MODEL_CALL)
            .actual_cost(tokens_used)
    };
    let call = providers
        .retry_model_call(Policy::MODEL_CALL, request)
        .options_of(&gateway.settings)
        .priority(priority)
        .tenant(customer)
        .cost(MAX_TOKENS)
        .timeout_at(deadline);
    match call.await {
        // A real gateway would pass on `answer.value`.
        Ok(answer) => (StatusCode::OK, answer.target.name().to_owned()),
        Err(stopped) if stopped.stop() == Stop::Draining => {
            (StatusCode::SERVICE_UNAVAILABLE, "drained".into())
        }
        Err(stopped) => (StatusCode::BAD_GATEWAY, stopped.stop().as_str().into()),
    }
}

/// The time of each call, by its path and by who answered.
type Tally = BTreeMap<(&'static str, String), Vec<Duration>>;

async fn run(stage: Duration) -> anyhow::Result<(Tally, String)> {
    let buckets = [0.01, 0.1, 1.0, 10.0];
    let metrics = PrometheusBuilder::new()
        .set_buckets_for_metric(Matcher::Suffix("_seconds".into()), &buckets)?
        .install_recorder()?;
    let (cheap, costly, shutdown) = (provider(), provider(), Shutdown::new());
    let limits: Throttle = toml::from_str("max_cost = '10000/s'")?;
    let providers = Failover::new([
        Target::new("cheap", cheap.url()).with_throttle(limits),
        Target::new("costly", costly.url()),
    ])?;
    let client = Client::builder().no_proxy().build()?;
    let gateway = Gateway {
        client: client.clone(),
        providers: providers.clone(),
        settings: Settings::default().metered("complete").drain_on(&shutdown),
    };
    let app = axum::Router::new()
        .route("/{customer}/{kind}", post(complete))
        .route("/metrics", get(async move || metrics.render()))
        .with_state(Arc::new(gateway));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let (close, closed) = tokio::sync::oneshot::channel();
    let server = axum::serve(listener, app).with_graceful_shutdown(async { _ = closed.await });
    let server = tokio::spawn(server.into_future());

    let operator = async {
        tokio::time::sleep(stage).await;
        println!("halving the cheap provider's limit");
        let halved = Throttle::new().max_cost(5000, Duration::from_secs(1));
        (providers.targets().take(1)).for_each(|it| it.throttle().set_limits(&halved));
        tokio::time::sleep(stage).await;
        println!("draining");
        shutdown.begin();
    };
    let (tally, ()) = tokio::join!(customers(&client, &url, &shutdown), operator);
    let scraped = client
        .get(format!("{url}/metrics"))
        .send()
        .await?
        .text()
        .await?;
    _ = close.send(());
    server.await??;
    Ok((tally?, scraped))
}

/// Two customers run batches with very different numbers of workers, and one chats.
async fn customers(client: &Client, url: &str, shutdown: &Shutdown) -> anyhow::Result<Tally> {
    let worker = async |path: &'static str| {
        let mut calls = Vec::new();
        while !shutdown.has_begun() {
            let (start, request) = (Instant::now(), client.post(format!("{url}/{path}")));
            let who = request.body("Why add jitter?").send().await?.text().await?;
            calls.push(((path, who), start.elapsed()));
            if path.ends_with("chat") {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
        anyhow::Ok(calls)
    };
    let classes = [("acme/batch", 60), ("bolt/batch", 6), ("cafe/chat", 1)];
    let workers = classes
        .into_iter()
        .flat_map(|(path, count)| vec![path; count]);
    let mut tally = Tally::new();
    for (key, took) in futures::future::try_join_all(workers.map(&worker))
        .await?
        .concat()
    {
        tally.entry(key).or_default().push(took);
    }
    Ok(tally)
}

fn provider() -> Server {
    let choice = json!({"message": {"content": "So that callers part."}, "finish_reason": "stop"});
    let answer = json!({"choices": [choice], "usage": {"total_tokens": 100}}).to_string();
    Server::start(move |_| Reply::json(200, "").later(Duration::from_millis(20), answer.clone()))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (tally, scraped) = run(Duration::from_secs(3)).await?;
    for ((path, who), mut times) in tally {
        times.sort();
        println!(
            "{path:10} {who:7} {:4} calls, median {:.0?}",
            times.len(),
            times[times.len() / 2]
        );
    }
    let counts = scraped
        .lines()
        .filter(|it| it.starts_with("backoff_") && it.contains("_total"));
    counts.for_each(|line| println!("{line}"));
    Ok(())
}

#[tokio::test]
async fn batches_never_spill_and_nothing_fails() {
    let ran = tokio::time::timeout(Duration::from_secs(60), run(Duration::from_secs(1)));
    let (tally, scraped) = ran.await.unwrap().unwrap();
    for path in ["acme/batch", "bolt/batch"] {
        assert!(tally.contains_key(&(path, "cheap".into())), "{tally:?}");
    }
    let is_right = |(path, who): &(&str, String)| match who.as_str() {
        "costly" => *path == "cafe/chat",
        who => who == "cheap" || who == "drained",
    };
    assert!(tally.keys().all(is_right), "{tally:?}");
    assert!(scraped.contains("backoff_target_attempt_seconds_bucket"));
}
