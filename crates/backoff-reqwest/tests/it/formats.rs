//! Each provider's stream, failing in each way.

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Event, Reason, Restartable, RetryExt, RetryModelStream, Stop, StreamExt};
use bytes::Bytes;

use crate::{QUICK, SHORT, client, post};

/// A short answer. Each string is an event's data.
struct Format {
    preamble: &'static [&'static str],
    /// The last of these completes the answer.
    answer: &'static [&'static str],
    after: &'static [&'static str],
    overload: &'static str,
    /// Whether each event's `type` is also its name.
    named: bool,
    newline: &'static str,
}

const CHAT: Format = Format {
    preamble: &[r#"{"choices":[{"delta":{"role":"assistant","content":""}}]}"#],
    answer: &[
        r#"{"choices":[{"delta":{"content":"Hé"}}]}"#,
        r#"{"choices":[{"delta":{"content":"!"}}]}"#,
        r#"{"choices":[{"delta":{},"finish_reason":"stop"}]}"#,
    ],
    after: &[r#"{"choices":[],"usage":{"total_tokens":3}}"#, "[DONE]"],
    overload: r#"{"error":{"code":"server_is_overloaded"}}"#,
    named: false,
    newline: "\n",
};

const RESPONSES: Format = Format {
    preamble: &[
        r#"{"type":"response.created"}"#,
        r#"{"type":"response.in_progress"}"#,
    ],
    answer: &[
        r#"{"type":"response.output_text.delta","delta":"Hé"}"#,
        r#"{"type":"response.completed","response":{"error":null}}"#,
    ],
    after: &[],
    overload: r#"{"type":"response.failed","response":{"error":{"code":"server_error"}}}"#,
    named: true,
    newline: "\n",
};

const ANTHROPIC: Format = Format {
    preamble: &[r#"{"type":"message_start"}"#, r#"{"type":"ping"}"#],
    answer: &[
        r#"{"type":"content_block_delta","delta":{"text":"Hé"}}"#,
        r#"{"type":"message_delta","delta":{"stop_reason":"end_turn"}}"#,
        r#"{"type":"message_stop"}"#,
    ],
    after: &[],
    overload: r#"{"type":"error","error":{"type":"overloaded_error"}}"#,
    named: true,
    newline: "\n",
};

const GEMINI: Format = Format {
    preamble: &[],
    answer: &[
        r#"{"candidates":[{"content":{"parts":[{"text":"Hé"}]}}]}"#,
        r#"{"candidates":[{"content":{"parts":[{"text":"!"}]},"finishReason":"STOP"}]}"#,
    ],
    after: &[],
    overload: r#"{"error":{"code":503,"status":"UNAVAILABLE"}}"#,
    named: false,
    newline: "\r\n",
};

const FORMATS: [Format; 4] = [CHAT, RESPONSES, ANTHROPIC, GEMINI];

impl Format {
    fn events(&self) -> Vec<&'static str> {
        [self.preamble, self.answer, self.after].concat()
    }

    fn wire(&self, events: &[&str]) -> Bytes {
        let frame = |data: &&str| match data.split('"').nth(3).filter(|_| self.named) {
            Some(name) => format!("event: {name}\ndata: {data}\n\n"),
            None => format!(": waiting\n\ndata: {data}\n\n"),
        };
        let text: String = events.iter().map(frame).collect();
        text.replace('\n', self.newline).into()
    }

    fn whole(&self) -> Reply {
        Reply::events(self.wire(&self.events()))
    }

    /// The preamble and the first content.
    fn opening(&self) -> Vec<&'static str> {
        [self.preamble, &self.answer[..1]].concat()
    }
}

/// What a consumer is left with, and what happened on the way.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    events: Vec<String>,
    retries: Vec<Reason>,
    restarts: usize,
    error: Option<(Stop, Option<Reason>)>,
}

impl Outcome {
    fn of(events: &[&str], retries: &[Reason]) -> Self {
        Self {
            events: events.iter().map(ToString::to_string).collect(),
            retries: retries.to_vec(),
            ..Self::default()
        }
    }

    fn restarted(events: &[&str], reason: Reason) -> Self {
        let restarts = 1;
        Self {
            restarts,
            ..Self::of(events, &[reason])
        }
    }

    fn failed(events: &[&str], reason: Reason) -> Self {
        Self {
            error: Some((Stop::Committed, Some(reason))),
            ..Self::of(events, &[])
        }
    }
}

async fn consume(request: RetryModelStream<'static>, restartable: bool) -> Outcome {
    let (sender, retries) = std::sync::mpsc::channel();
    let request = request.observe(move |event| {
        if let Event::Retry { retry, .. } = event {
            sender.send(retry.reason()).unwrap();
        }
    });
    let mut items = match restartable {
        true => request.restartable().into_stream().boxed(),
        false => (request
            .into_stream()
            .map(|item| item.map(Restartable::Item)))
        .boxed(),
    };
    let mut outcome = Outcome::default();
    while let Some(item) = items.next().await {
        assert_eq!(outcome.error, None, "an error is the last item");
        match item {
            Ok(Restartable::Item(event)) => outcome.events.push(event.data().to_owned()),
            Ok(Restartable::Restart(_)) => {
                outcome.events.clear();
                outcome.restarts += 1;
            }
            Err(stopped) => outcome.error = Some((stopped.stop(), stopped.reason())),
        }
    }
    outcome.retries = retries.try_iter().collect();
    outcome
}

/// Checks one way of failing: before the first content, and after it with and without restarts.
async fn assert_recovers(reason: Reason, failure: impl Fn(&Format, &[&str]) -> Reply) {
    let checks = FORMATS.iter().map(async |format| {
        let run = async |sent: &[&str], restartable: bool| {
            let server = Server::script([failure(format, sent), format.whole()]);
            let request = post(&server).retry_model_stream(QUICK);
            consume(request.idle_timeout(SHORT), restartable).await
        };
        let (all, opening) = (format.events(), format.opening());
        for restartable in [false, true] {
            let unseen = Outcome::of(&all, &[reason]);
            assert_eq!(run(format.preamble, restartable).await, unseen);
        }
        let failed = Outcome::failed(&opening, reason);
        assert_eq!(run(&opening, false).await, failed);
        assert_eq!(run(&opening, true).await, Outcome::restarted(&all, reason));
    });
    futures_util::future::join_all(checks).await;
}

#[tokio::test]
async fn an_overload_after_200_is_retried_or_reported() {
    assert_recovers(Reason::ServerError, |format, sent| {
        Reply::events(format.wire(&[sent, &[format.overload]].concat()))
    })
    .await;
}

#[tokio::test]
async fn a_stall_is_retried_or_reported() {
    assert_recovers(Reason::Timeout, |format, sent| {
        Reply::events(format.wire(sent)).then(Ending::Stall)
    })
    .await;
}

#[tokio::test]
async fn a_clean_close_without_the_end_is_retried_or_reported() {
    assert_recovers(Reason::StreamIncomplete, |format, sent| {
        Reply::events(format.wire(sent))
    })
    .await;
}

#[tokio::test]
async fn done_without_a_finish_reason_is_not_a_whole_answer() {
    let sent = [&CHAT.opening()[..], &["[DONE]"]].concat();
    let server = Server::script([Reply::events(CHAT.wire(&sent))]);
    let outcome = consume(post(&server).retry_model_stream(QUICK), false).await;
    assert_eq!(outcome, Outcome::failed(&sent, Reason::StreamIncomplete));
}

/// What must come of a stream that stops after `offset` bytes, and is whole the next time.
fn expected_after_cut(format: &Format, offset: usize, restartable: bool) -> Outcome {
    let (all, cut) = (format.events(), Reason::StreamIncomplete);
    // A carriage return ends a line by itself.
    let length = |count: usize| format.wire(&all[..count]).len() + 1 - format.newline.len();
    let arrived = (1..=all.len()).filter(|count| length(*count) <= offset);
    match arrived.count() {
        count if count <= format.preamble.len() => Outcome::of(&all, &[cut]),
        count if count >= all.len() - format.after.len() => Outcome::of(&all[..count], &[]),
        _ if restartable => Outcome::restarted(&all, cut),
        count => Outcome::failed(&all[..count], cut),
    }
}

async fn assert_survives_every_cut(format: Format, ending: Ending) {
    let (client, wire) = (client(), format.wire(&format.events()));
    let next_cut = std::sync::Arc::new(std::sync::Mutex::new(None));
    let (script, whole) = (next_cut.clone(), format.whole());
    let server = Server::start(move |_| script.lock().unwrap().take().unwrap_or(whole.clone()));
    for offset in 0..=wire.len() {
        for restartable in [false, true] {
            *next_cut.lock().unwrap() = Some(Reply::events(wire.slice(..offset)).then(ending));
            let request = client.post(server.url()).retry_model_stream(QUICK);
            let expected = expected_after_cut(&format, offset, restartable);
            assert_eq!(consume(request, restartable).await, expected, "at {offset}");
        }
    }
}

#[tokio::test]
async fn a_broken_connection_at_any_byte_never_repeats_or_hides_a_cut() {
    for format in FORMATS {
        assert_survives_every_cut(format, Ending::Cut).await;
    }
}

#[tokio::test]
async fn a_clean_close_at_any_byte_never_repeats_or_hides_a_cut() {
    for format in FORMATS {
        assert_survives_every_cut(format, Ending::Clean).await;
    }
}
