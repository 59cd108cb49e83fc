//! A response's body as a model's server-sent events.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use backoff_llm::{EventKind, classify_event};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use reqwest::Response;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use crate::Error;

/// A last event may repeat the whole answer, images included.
pub(crate) const MAX_EVENT_BYTES: usize = 16 * 1024 * 1024;

/// One server-sent event of a model's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelEvent {
    name: Cow<'static, str>,
    data: String,
    kind: EventKind,
}

impl ModelEvent {
    /// The `event` field, or `message` if it had none.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `data` field, as it was sent: JSON, or the `[DONE]` that follows a chat.
    #[must_use]
    pub fn data(&self) -> &str {
        &self.data
    }

    /// The part that it plays. A failure is never an item: see [`Error::event`].
    #[must_use]
    pub const fn kind(&self) -> EventKind {
        self.kind
    }
}

struct Reader {
    response: Response,
    decoder: SseDecoder,
    unread: Bytes,
}

/// An event that the body's end cuts off is dropped, as the format requires.
pub(crate) fn read(response: Response) -> BoxStream<'static, Result<ModelEvent, Error>> {
    let reader = Reader {
        response,
        decoder: SseDecoder::with_limit(const { NonZeroUsize::new(MAX_EVENT_BYTES).unwrap() }),
        unread: Bytes::new(),
    };
    let step = |mut reader: Reader| async {
        let event = reader.next().await?;
        Ok(event.map(|event| (event, reader)))
    };
    stream::try_unfold(reader, step).boxed()
}

impl Reader {
    async fn next(&mut self) -> Result<Option<ModelEvent>, Error> {
        loop {
            match self.decoder.next(&mut self.unread) {
                Some(Ok(SseEvent::Message(message))) => return judge(message).map(Some),
                // It sets a browser's reconnection time, and a model's stream is not reconnected.
                Some(Ok(SseEvent::Retry(_))) => {}
                Some(Err(_)) => return Err(Error::event_too_large()),
                None => match self.response.chunk().await.map_err(Error::transport)? {
                    Some(chunk) => self.unread = chunk,
                    None => return Ok(None),
                },
            }
        }
    }
}

fn judge(message: MessageEvent) -> Result<ModelEvent, Error> {
    let event = ModelEvent {
        kind: classify_event(&message.event, &message.data),
        name: message.event,
        data: message.data,
    };
    match event.kind {
        EventKind::Failure(verdict) => Err(Error::failed_event(event, verdict)),
        _ => Ok(event),
    }
}
