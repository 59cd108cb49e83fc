//! `RetryLayer::grpc` against Python's grpcio. Run it with `cargo xtask grpcio`.

#[path = "it/grpc/client.rs"]
mod client;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use backoff_tower::grpc::Grpc;
use backoff_tower::{Policy, RetryLayer, Schedule};
use client::Client;
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use tonic::{Code, Request};

const WAIT: Duration = Duration::from_millis(10);
const POLICY: Policy = Schedule::constant(WAIT).deadline(Duration::from_secs(60));

struct Server {
    process: Child,
    port: u16,
}

impl Server {
    fn start(port: u16) -> Self {
        let python = std::env::var("GRPCIO_PYTHON").expect("`cargo xtask grpcio` sets it");
        let mut command = Command::new(python);
        command.args(["tests/grpcio.py", &port.to_string()]);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        let port = line.unwrap().unwrap().parse().unwrap();
        Self { process, port }
    }

    /// A client, and the wait before each of its retries.
    fn client(&self) -> (Client, UnboundedReceiver<Duration>) {
        self.client_with(RetryLayer::grpc(POLICY.retry_after_jitter(0.0)))
    }

    fn client_with(&self, layer: RetryLayer<Grpc>) -> (Client, UnboundedReceiver<Duration>) {
        let (sender, waits) = mpsc::unbounded();
        let layer = layer.on_retry(move |_, retry| _ = sender.unbounded_send(retry.delay()));
        (Client::new(layer, self.port), waits)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[tokio::test]
async fn stream_is_replayed_after_the_servers_hints() {
    let server = Server::start(0);
    let (client, waits) = server.client();
    let answers = client
        .exchange(&["pushback=37 info=41 refuse echo", "a", "b"])
        .await;
    assert_eq!(answers.unwrap(), ["a", "b"]);
    let waits: Vec<Duration> = waits.collect().await;
    assert_eq!(waits[..2], [37, 41].map(Duration::from_millis));
    assert_eq!(waits.len(), 3);
}

#[tokio::test]
async fn refusal_commit_and_other_codes_end_the_call() {
    let server = Server::start(0);
    for (last, code) in [
        ("pushback=-1", Code::Unavailable),
        ("commit", Code::Unavailable),
        ("missing", Code::NotFound),
    ] {
        let script = Request::new(format!("refuse {last} time"));
        let status = server.client().0.unary(script).await.unwrap_err();
        assert_eq!((status.code(), status.message()), (code, "attempt 1"));
    }
}

#[tokio::test]
async fn timeout_shrinks_and_ends_the_call() {
    let server = Server::start(0);
    let call = |script: &str, timeout: Duration| {
        let mut request = Request::new(script.to_owned());
        request.set_timeout(timeout);
        server.client().0.unary(request)
    };
    let left = call("pushback=1000 time", Duration::from_secs(30))
        .await
        .unwrap();
    assert!(
        (1.0..29.1).contains(&left.parse::<f64>().unwrap()),
        "{left}"
    );
    let status = call("hang time", Duration::from_millis(200))
        .await
        .unwrap_err();
    assert_eq!(status.code(), Code::DeadlineExceeded);
}

#[tokio::test]
async fn open_stream_outlives_a_restart() {
    let server = Server::start(0);
    let layer = RetryLayer::grpc(POLICY).safe_to_repeat();
    let ((client, mut waits), port) = (server.client_with(layer), server.port);
    assert_eq!(
        client.clone().exchange(&["echo", "up"]).await.unwrap(),
        ["up"]
    );
    let (sender, messages) = mpsc::unbounded();
    sender.unbounded_send("echo ".repeat(10_000)).unwrap();
    let call = tokio::spawn(client.streaming(messages));
    tokio::time::sleep(20 * WAIT).await;
    drop(server);
    waits.next().await.unwrap();
    let _restarted = Server::start(port);
    sender.unbounded_send("back".into()).unwrap();
    let mut answers = call.await.unwrap().unwrap();
    assert_eq!(answers.message().await.unwrap().unwrap(), "back");
}
