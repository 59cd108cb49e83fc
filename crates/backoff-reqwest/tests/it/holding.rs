//! What a stream holds back, and what shows that it is alive.

use backoff_llm::MAX_HELD_BYTES;
use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Reason, RetryExt, RetryModelStream, Stop, StreamExt};

use crate::{QUICK, ms, post, sse};

const PING: &str = "event: ping\ndata: {}\n\n";
const END: &str = "event: message_stop\ndata: {}\n\n";

/// Signs of life that together outlast the idle timeout of [`patient`].
fn slowly(sign: &'static str) -> Reply {
    (0..30).fold(Reply::events(""), |reply, _| reply.later(ms(50), sign))
}

fn patient(server: &Server) -> RetryModelStream<'static> {
    let request = post(server).retry_model_stream(QUICK.max_attempts(1));
    request.idle_timeout(ms(1000))
}

async fn failure(request: RetryModelStream<'_>) -> Option<Reason> {
    let items: Vec<_> = request.into_stream().collect().await;
    items.last().unwrap().as_ref().err()?.reason()
}

#[tokio::test]
async fn held_preamble_is_life() {
    let server = Server::script([slowly(PING).later(ms(1), END)]);
    assert_eq!(failure(patient(&server)).await, None);
}

#[tokio::test]
async fn comments_are_heartbeats_unless_the_caller_says_otherwise() {
    let server = Server::script([slowly(": thinking\n\n").later(ms(1), END)]);
    let outcomes = tokio::join!(
        failure(patient(&server).comments_are_silence()),
        failure(patient(&server)),
        failure(patient(&server).comments_are_heartbeats())
    );
    assert_eq!(outcomes, (Some(Reason::Timeout), None, None));
}

#[tokio::test]
async fn life_neither_commits_nor_outlasts_the_attempt_timeout() {
    for busy in [
        slowly(": thinking\n\n"),
        slowly(PING),
        Reply::events(":").then(Ending::Endless),
    ] {
        let server = Server::script([busy, Reply::events(END)]);
        let request = post(&server).retry_model_stream(QUICK);
        let request = request.comments_are_heartbeats().attempt_timeout(ms(500));
        let mut reasons = Vec::new();
        let request = request.observe(|event| {
            if let backoff_reqwest::Event::Retry { retry, .. } = event {
                reasons.push(retry.reason());
            }
        });
        assert_eq!(request.into_stream().count().await, 1);
        assert_eq!(reasons, [Reason::Timeout]);
    }
}

#[tokio::test]
async fn preamble_past_the_limit_in_bytes_commits_the_stream() {
    let padding = "x".repeat(MAX_HELD_BYTES / 3);
    let large =
        format!(r#"{{"type":"response.created","response":{{"instructions":"{padding}"}}}}"#);
    for (count, delivered, stop) in [(2, 0, Stop::Exhausted), (3, 3, Stop::Committed)] {
        let server = Server::script([sse(&vec![large.as_str(); count])]);
        let items = post(&server).retry_model_stream(QUICK).into_stream();
        let mut items: Vec<_> = items.collect().await;
        assert_eq!(items.pop().unwrap().unwrap_err().stop(), stop);
        assert_eq!(items.len(), delivered);
    }
}
