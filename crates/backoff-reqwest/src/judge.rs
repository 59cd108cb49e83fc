//! Whether a response is a success, and how much of it is read to tell.

use std::time::{Duration, SystemTime};

use backoff_llm::{EventKind, MAX_BODY_BYTES, classify_event};
use backoff_tokio::Verdict;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use tokio::time::{Instant, timeout};

use crate::Error;
use crate::body::ReadAhead;

/// How long an error's body is waited for before its status decides.
const PATIENCE: Duration = Duration::from_secs(2);

const JSON: &[&str] = &["application/json"];
/// The last two are what a server says when its author named no type.
const EVENTS: &[&str] = &[
    "text/event-stream",
    "text/plain",
    "application/octet-stream",
];

const MODEL_ANSWER_BYTES: usize = 16 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    ModelCall,
    ModelStream,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Judge {
    pub(crate) form: Form,
    /// Set by `.buffer_body`.
    pub(crate) buffer: Option<usize>,
}

impl Judge {
    /// Awaits a response and judges it. `limits` are the timeouts that may end this attempt.
    pub(crate) async fn attempt(
        self,
        sent: impl Future<Output = Result<Response, Error>>,
        limits: [Option<Duration>; 2],
    ) -> Result<Response, Error> {
        let start = Instant::now();
        let response = sent.await?;
        if !self.is_refusal(&response) {
            return self.accept(response).await;
        }
        let by_status = (self.form == Form::Plain).then(|| {
            backoff_http::classify(response.status(), response.headers(), SystemTime::now())
        });
        // A reply that is retried is read even so, which frees its connection for the retry.
        if by_status == Some(Verdict::PERMANENT) {
            return Err(Error::reply(response, Verdict::PERMANENT));
        }
        // A stalled body must not turn the provider's answer into a timeout.
        let left = limits.into_iter().flatten();
        let halves = left.map(|limit| limit.saturating_sub(start.elapsed()) / 2);
        let patience = halves.fold(PATIENCE, Duration::min);
        let mut reply = ReadAhead::new(response);
        let _ = timeout(patience, reply.fill(MAX_BODY_BYTES)).await;
        let verdict = by_status.unwrap_or_else(|| model_verdict(&reply));
        Err(Error::reply(reply.into_response(), verdict))
    }

    fn is_refusal(self, response: &Response) -> bool {
        let status = response.status();
        match self.form {
            // Anything in place of events is an error, or else a call that did not ask for them.
            Form::ModelStream => !status.is_success() || has_type(response, EVENTS) == Some(false),
            Form::Plain | Form::ModelCall => status.is_client_error() || status.is_server_error(),
        }
    }

    /// Reads as much of a success as is to be buffered, which may yet show it to be a failure.
    async fn accept(self, response: Response) -> Result<Response, Error> {
        let is_answer = self.form == Form::ModelCall && has_type(&response, JSON) != Some(false);
        let default = if is_answer { MODEL_ANSWER_BYTES } else { 0 };
        let limit = self.buffer.unwrap_or(default);
        if limit == 0 || !response.status().is_success() {
            return Ok(response);
        }
        let mut reply = ReadAhead::new(response);
        reply.fill(limit).await;
        if is_answer && reports_error(reply.bytes()) {
            let verdict = model_verdict(&reply);
            return Err(Error::reply(reply.into_response(), verdict));
        }
        match reply.take_error() {
            Some(error) => Err(Error::transport(error)),
            None => Ok(reply.into_response()),
        }
    }
}

fn model_verdict(reply: &ReadAhead) -> Verdict {
    let (head, now) = (reply.head(), SystemTime::now());
    backoff_llm::classify(head.status, &head.headers, reply.bytes(), now)
}

/// A verdict cannot tell a permanent error from a success, but an event's kind can.
fn reports_error(body: &[u8]) -> bool {
    let is_failure = |text: &str| matches!(classify_event("", text), EventKind::Failure(_));
    body.len() <= MAX_BODY_BYTES && std::str::from_utf8(body).is_ok_and(is_failure)
}

/// `None` if the response does not say.
fn has_type(response: &Response, types: &[&str]) -> Option<bool> {
    let value = response.headers().get(CONTENT_TYPE)?.to_str().ok()?;
    let essence = value.split(';').next()?.trim();
    Some(types.iter().any(|name| essence.eq_ignore_ascii_case(name)))
}
