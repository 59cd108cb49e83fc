//! Runs `backoff-reqwest` against llama.cpp, with the GGUF file that is the one argument.
//! Run it with `cargo xtask llama`.

mod server;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use backoff_reqwest::{
    Event, EventKind, ModelEvent, Policy, Reason, Restartable, RetryExt, Schedule, Stop, StreamExt,
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::server::Server;

const CHAT: &str = "/v1/chat/completions";

/// It outlasts a restart. [`LIMIT`] ends it.
const PATIENT: Policy = Schedule::constant(Duration::from_millis(250)).forever();
const LIMIT: Duration = Duration::from_secs(600);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let model = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .context("give the path of a GGUF file")?,
    );
    ensure!(model.is_file(), "{} is not a file", model.display());
    let mut server = Server::new()?;
    let checks = async {
        start_while_loading(&mut server, &model).await?;
        whole_streams(&server).await?;
        unservable_requests(&server).await?;
        kill_and_restart(&mut server, &model).await?;
        kill_for_good(&mut server).await
    };
    tokio::time::timeout(LIMIT, checks)
        .await
        .context("llama-server did not answer in time")?
}

/// The same answer each time, of exactly `tokens`.
fn chat(tokens: usize, stream: bool) -> Value {
    let messages = json!([{"role": "user", "content": "Tell a long story about a harbour."}]);
    json!({"messages": messages, "max_tokens": tokens, "ignore_eos": true, "temperature": 0, "stream": stream})
}

async fn start_while_loading(server: &mut Server, model: &Path) -> Result<()> {
    // A model that is a pipe with no writer keeps the server loading for as long as we like.
    let folder = tempfile::tempdir()?;
    let pipe = folder.path().join("model.gguf");
    ensure!(
        Command::new("mkfifo").arg(&pipe).status()?.success(),
        "mkfifo failed"
    );
    server.restart(&pipe)?;

    let (sender, mut reasons) = mpsc::unbounded_channel();
    let call = server
        .post(CHAT, &chat(4, false))
        .retry_model_call(PATIENT)
        .observe(move |event| {
            if let Event::Retry { retry, .. } = event {
                let _ = sender.send(retry.reason());
            }
        });
    let finish_loading = async {
        let mut refusals = 0;
        while refusals < 8 {
            let reason = reasons
                .recv()
                .await
                .context("the call ended while the model was loading")?;
            refusals += usize::from(reason == Reason::ServerError);
        }
        server.restart(model).map(|()| refusals)
    };
    let (response, refusals) = tokio::join!(call.into_future(), finish_loading);
    let answer: Value = serde_json::from_slice(&response?.error_for_status()?.bytes().await?)?;
    ensure!(
        answer["usage"]["completion_tokens"] == 4,
        "a wrong answer: {answer}"
    );
    println!(
        "a call made while the model loaded was answered, after {} or more 503s",
        refusals?
    );
    Ok(())
}

async fn whole_streams(server: &Server) -> Result<()> {
    let mut two_choices = chat(8, true);
    two_choices["n"] = json!(2);
    for (path, body) in [
        (CHAT, chat(8, true)),
        (CHAT, two_choices),
        (
            "/completion",
            json!({"prompt": "The harbour", "n_predict": 8, "stream": true}),
        ),
        (
            "/v1/completions",
            json!({"prompt": "The harbour", "max_tokens": 8, "stream": true}),
        ),
        ("/v1/messages", chat(8, true)),
        (
            "/v1/responses",
            json!({"input": "Hello", "max_output_tokens": 8, "stream": true}),
        ),
    ] {
        let request = server
            .post(path, &body)
            .retry_model_stream(PATIENT.max_attempts(1));
        let events = request.into_stream().collect::<Vec<_>>().await;
        let events: Vec<ModelEvent> = events.into_iter().collect::<Result<_, _>>().context(path)?;
        let ends = count(&events, EventKind::End);
        ensure!(ends == 1, "{path} had {ends} ends");
        println!(
            "{path} arrived whole in one request, as {} events",
            events.len()
        );
    }
    Ok(())
}

async fn unservable_requests(server: &Server) -> Result<()> {
    let image = json!([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]);
    for (status, message) in [
        (500, json!({"role": "user", "content": image})),
        (500, json!({"content": "It has no role."})),
        (
            400,
            json!({"role": "user", "content": "harbour ".repeat(4000)}),
        ),
    ] {
        let body = json!({"messages": [message], "stream": true});
        let mut events = server
            .post(CHAT, &body)
            .retry_model_stream(Policy::MODEL_CALL)
            .into_stream();
        let Some(Err(stopped)) = events.next().await else {
            bail!("the server accepted a request that it should not");
        };
        ensure!(
            (stopped.stop(), stopped.attempts()) == (Stop::Permanent, 1),
            "{stopped}"
        );
        let response = stopped.error().and_then(|error| error.response());
        ensure!(
            response.is_some_and(|it| it.status() == status),
            "not a {status}: {stopped}"
        );
        println!("a request that can never be served was sent once: {stopped}");
    }
    Ok(())
}

async fn kill_and_restart(server: &mut Server, model: &Path) -> Result<()> {
    const TOKENS: usize = 64;
    let mut body = chat(TOKENS, true);
    body["stream_options"] = json!({"include_usage": true});
    let mut items = server
        .post(CHAT, &body)
        .retry_model_stream(PATIENT)
        .restartable()
        .into_stream();
    let (mut answer, mut restarts, mut was_killed) = (Vec::new(), 0, false);
    while let Some(item) = items.next().await {
        match item? {
            Restartable::Item(event) => answer.push(event),
            Restartable::Restart(_) => (answer, restarts) = (Vec::new(), restarts + 1),
        }
        if !was_killed && count(&answer, EventKind::Content) == 2 {
            server.restart(model)?;
            was_killed = true;
        }
    }
    ensure!(restarts == 1, "the answer restarted {restarts} times");
    let usage = answer.iter().find_map(|event| {
        serde_json::from_str::<Value>(event.data()).ok()?["usage"]["completion_tokens"].as_u64()
    });
    let pieces = count(&answer, EventKind::Content);
    ensure!(
        usage == Some(TOKENS as u64) && pieces <= TOKENS,
        "{pieces} pieces of {usage:?} tokens"
    );
    println!("an answer whose server was killed and restarted came whole, after one marker");
    Ok(())
}

async fn kill_for_good(server: &mut Server) -> Result<()> {
    let mut events = server
        .post(CHAT, &chat(400, true))
        .retry_model_stream(PATIENT)
        .into_stream();
    events.next().await.context("no event came")??;
    server.kill();
    let Some(Err(stopped)) = events.collect::<Vec<_>>().await.pop() else {
        bail!("a cut answer passed for a whole one");
    };
    ensure!(stopped.stop() == Stop::Committed, "{stopped}");
    println!("without restarts, a kill in mid-answer is the last item: {stopped}");
    Ok(())
}

fn count(events: &[ModelEvent], kind: EventKind) -> usize {
    events.iter().filter(|event| event.kind() == kind).count()
}
