//! A streamed chat answer that is cut, and restarts in plain view.
//!
//! `cargo run -p backoff-reqwest --example chat_stream`

use std::io::Write;
use std::time::Duration;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Policy, Restartable, RetryExt, StreamExt};
use serde_json::{Value, json};

type Failure = Box<dyn std::error::Error>;

const ANSWER: &str = "Jitter keeps callers that failed together from returning together.";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let answer = ask(&flaky_provider().url()).await?;
    println!("\nkept: {answer}");
    Ok(())
}

async fn ask(base_url: &str) -> Result<String, Failure> {
    let question = json!({"role": "user", "content": "Why add jitter to a backoff?"});
    let client = reqwest::Client::builder().no_proxy().build()?;
    let mut events = client
        .post(format!("{base_url}/chat/completions"))
        .json(&json!({"model": "mock", "messages": [question], "stream": true}))
        .retry_model_stream(Policy::MODEL_CALL)
        .idle_timeout(Duration::from_secs(60))
        .restartable()
        .into_stream();

    let mut answer = String::new();
    while let Some(item) = events.next().await {
        match item? {
            Restartable::Item(event) if event.data() == "[DONE]" => {}
            Restartable::Item(event) => {
                let chunk: Value = serde_json::from_str(event.data())?;
                let text = chunk["choices"][0]["delta"]["content"].as_str();
                answer += text.unwrap_or_default();
                print!("{}", text.unwrap_or_default());
                std::io::stdout().flush()?;
            }
            Restartable::Restart(retry) => {
                answer.clear();
                let (number, limit) = (retry.number(), retry.max_retries().unwrap_or(u32::MAX));
                let (reason, delay) = (retry.reason(), retry.delay());
                println!("[{reason}: retrying {number} of {limit} in {delay:.1?}]");
            }
        }
    }
    Ok(answer)
}

/// It is overloaded before any content, which goes unseen. Then it is cut, and then it answers.
fn flaky_provider() -> Server {
    let event = |choice: Value| format!("data: {}\n\n", json!({"choices": [choice]}));
    let opening = |count: usize| -> String {
        let words = ANSWER.split_inclusive(' ').take(count);
        let deltas = words.map(|word| event(json!({"delta": {"content": word}})));
        event(json!({"delta": {"role": "assistant"}})) + &deltas.collect::<String>()
    };
    let overload = "data: {\"error\": {\"code\": \"server_is_overloaded\"}}\n\n";
    let end = event(json!({"delta": {}, "finish_reason": "stop"})) + "data: [DONE]\n\n";
    Server::script([
        Reply::events(opening(0) + overload),
        Reply::events(opening(4)).then(Ending::Cut),
        Reply::events(opening(usize::MAX) + &end),
    ])
}

#[tokio::test]
async fn the_answer_is_kept_once() {
    let provider = flaky_provider();
    assert_eq!(ask(&provider.url()).await.unwrap(), ANSWER);
    assert_eq!(provider.calls(), 3);
}
