//! One event of a model's answer.

use std::borrow::Cow;

use backoff_llm::{EventKind, TokenCount};
use backoff_tokio::Progress;

/// A last event may repeat the whole answer, images included.
pub(crate) const MAX_EVENT_BYTES: usize = 16 * 1024 * 1024;

/// One server-sent event, or one line of NDJSON, of a model's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelEvent {
    pub(crate) name: Cow<'static, str>,
    pub(crate) data: String,
    pub(crate) kind: EventKind,
    pub(crate) progress: Progress,
}

impl ModelEvent {
    /// An event of the output, which is not yet whole.
    pub(crate) const fn new(name: Cow<'static, str>, data: String, kind: EventKind) -> Self {
        let progress = Progress::Output { is_whole: false };
        Self {
            name,
            data,
            kind,
            progress,
        }
    }

    /// An empty event, which shows only that the server is alive.
    pub(crate) const fn heartbeat(is_whole: bool) -> Self {
        let mut event = Self::new(Cow::Borrowed(""), String::new(), EventKind::Preamble);
        event.progress = Progress::Heartbeat { is_whole };
        event
    }

    /// The `event` field, or `message` if it had none.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `data` field or the line, as it was sent: JSON, or the `[DONE]` that follows a chat. In
    /// an [error's event](crate::Error::event), keys are hidden.
    #[must_use]
    pub fn data(&self) -> &str {
        &self.data
    }

    /// The part that it plays. A failure is never an item: see [`Error::event`](crate::Error::event).
    #[must_use]
    pub const fn kind(&self) -> EventKind {
        self.kind
    }

    /// The answer for a retried stream's `.progress`, which drops heartbeats and notices a cut.
    #[must_use]
    pub const fn progress(&self) -> Progress {
        self.progress
    }
}

/// For one stream's `.actual_cost`: the tokens that its events report, as [`TokenCount`] adds them up.
pub fn tokens_streamed() -> impl FnMut(&ModelEvent) -> Option<u64> + Send {
    let mut count = TokenCount::default();
    move |event| count.read(event.data().as_bytes())
}
