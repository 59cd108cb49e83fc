//! A chat completion that gets through an overload and a rate limit.
//!
//! `cargo run -p backoff-reqwest --example chat`
//!
//! It calls a mock on loopback. To call a provider with OpenAI's API instead, set `CHAT_BASE_URL`
//! (such as `https://api.openai.com/v1`), `CHAT_API_KEY` and `CHAT_MODEL`.

use std::env;
use std::time::Duration;

use backoff_mock::{Reply, Server};
use backoff_reqwest::{Policy, RetryExt};
use reqwest::Client;
use serde_json::{Value, json};

type Failure = Box<dyn std::error::Error>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    tracing_subscriber::fmt().init();
    let setting = |name: &str| env::var(name).map_err(|error| format!("{name}: {error}"));
    let answer = if env::var_os("CHAT_BASE_URL").is_some() {
        let (key, model) = (setting("CHAT_API_KEY")?, setting("CHAT_MODEL")?);
        ask(&Client::new(), &setting("CHAT_BASE_URL")?, &key, &model).await?
    } else {
        ask_the_mock().await?
    };
    println!("{answer}");
    Ok(())
}

async fn ask(client: &Client, base_url: &str, key: &str, model: &str) -> Result<String, Failure> {
    let question = json!({"role": "user", "content": "Why add jitter to a backoff?"});
    let response = client
        .post(format!(
            "{}/chat/completions",
            base_url.trim_end_matches('/')
        ))
        .bearer_auth(key)
        .json(&json!({"model": model, "messages": [question]}))
        .retry_model_call(Policy::MODEL_CALL)
        .attempt_timeout(Duration::from_secs(120))
        .logged("chat")
        .await?;

    let (status, body) = (response.status(), response.text().await?);
    let reply: Value = serde_json::from_str(&body).unwrap_or_default();
    match reply["choices"][0]["message"]["content"].as_str() {
        Some(answer) => Ok(answer.to_owned()),
        None => Err(format!("no answer ({status}): {body}").into()),
    }
}

async fn ask_the_mock() -> Result<String, Failure> {
    let overloaded = json!({"error": {"code": "server_is_overloaded"}});
    let limited =
        json!({"error": {"code": "rate_limit_exceeded", "message": "Try again in 300ms."}});
    let answer = json!({"choices": [{"message": {"content": "So that callers return apart."}}]});
    let server = Server::script([
        Reply::json(503, overloaded.to_string()),
        Reply::json(429, limited.to_string()),
        Reply::json(200, answer.to_string()),
    ]);
    let client = Client::builder().no_proxy().build()?;
    ask(&client, &server.url(), "no key", "mock").await
}

#[tokio::test]
async fn the_mock_is_answered() {
    let answer = ask_the_mock().await.unwrap();
    assert_eq!(answer, "So that callers return apart.");
}
