//! JSON that a server sent outside any event, where a decoder of events passes over it.

use std::collections::VecDeque;

use backoff_http::http::{HeaderMap, StatusCode};
use backoff_http::{Secrets, Verdict};
use serde_json::value::RawValue;

use crate::failure::Failure;

use crate::outline::Outline;
use crate::reply::{MAX_BODY_BYTES, in_body};

/// How the lines of events begin, comments included.
const FIELDS: [&str; 5] = ["data:", "event:", "id:", "retry:", ":"];

/// The last [`MAX_BODY_BYTES`] of a body.
#[derive(Clone, Default)]
pub(crate) struct Tail {
    bytes: VecDeque<u8>,
    is_partial: bool,
}

impl Tail {
    pub(crate) fn push(&mut self, chunk: &[u8]) {
        let excess = (self.bytes.len() + chunk.len()).saturating_sub(MAX_BODY_BYTES);
        let old = excess.min(self.bytes.len());
        self.bytes.drain(..old);
        self.bytes.extend(&chunk[excess - old..]);
        self.is_partial |= excess > 0;
    }

    /// The error in it. With no event before it, any other JSON is an answer that was not streamed,
    /// which asking again would only pay for again.
    pub(crate) fn failure(&self, had_events: bool, secrets: &Secrets) -> Option<Failure> {
        let bytes = Vec::from(self.bytes.clone());
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.split(['\r', '\n']).skip(self.is_partial.into());
        let is_stray = |line: &&str| !FIELDS.iter().any(|field| line.starts_with(field));
        // Older llama.cpp has a field of its own for the error's inside.
        let wrap = |line: &str| match line.strip_prefix("error:") {
            Some(error) => format!(r#"{{"error":{error}}}"#),
            None => line.to_owned(),
        };
        let stray: String = lines.filter(is_stray).map(wrap).collect();
        let values = serde_json::Deserializer::from_str(&stray).into_iter::<&RawValue>();
        let mut is_answer = false;
        for value in values.map_while(Result::ok) {
            let mut outline = Outline::default();
            let reply = outline.parse(value.get())?;
            if let Some(failure) =
                in_body(StatusCode::OK, &HeaderMap::new(), reply, &outline, secrets)
            {
                return Some(failure);
            }
            is_answer |= reply.is_object() || reply.is_array();
        }
        (is_answer && !had_events).then(|| Failure::unreported(Verdict::PERMANENT))
    }
}
