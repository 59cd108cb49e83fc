//! The rules that need to remember a stream.

use std::fmt;

use backoff_http::Secrets;
use backoff_http::http::{HeaderMap, StatusCode};

use crate::choices::Indexes;
use crate::event::{self, EventKind, Reading, Role};
use crate::failure::Failure;
use crate::json::Json;
use crate::report::Report;
use crate::stray::Tail;

/// How much a stream may hold back before it [commits](StreamJudge::is_committed): 4 MiB. An event
/// counts as its name, its data and 64 bytes more.
pub const MAX_HELD_BYTES: usize = 4 * 1024 * 1024;

/// So that empty events add up too.
const BYTES_TO_HOLD_AN_EVENT: usize = 64;

/// What it means that a stream's body has closed or broken off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// All of the answer came.
    Whole,
    /// Some of the answer is missing.
    Cut,
    /// The body had an error outside any event, or an answer that was not a stream.
    Failed(Failure),
}

/// Follows one attempt's events, and says when the answer has begun and when it is whole.
///
/// It does no I/O: split the body into events, show it each, and ask for the [`Ending`].
///
/// ```
/// use backoff_llm::{Ending, EventKind, StreamJudge};
///
/// let mut judge = StreamJudge::new();
/// let both = r#"{"choices": [{"index": 0, "text": "A"}, {"index": 1, "text": "B"}]}"#;
/// assert_eq!(judge.event("", both), Ok(EventKind::Content));
///
/// let first = r#"{"choices": [{"index": 0, "finish_reason": "stop"}]}"#;
/// assert_eq!(judge.event("", first), Ok(EventKind::Content));
/// assert_eq!(judge.ending(), Ending::Cut);
/// ```
///
#[doc = include_str!("events.md")]
#[derive(Clone, Default)]
pub struct StreamJudge {
    progress: Progress,
    seen: Indexes,
    finished: Indexes,
    held_bytes: usize,
    tail: Tail,
    secrets: Secrets,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Opening,
    Answering,
    /// Whole, unless more of the answer follows.
    LikelyWhole,
    /// Whole, unless a choice begins or goes on.
    ChoicesWhole,
    Whole,
}

impl StreamJudge {
    /// A judge that has seen nothing. Each attempt needs its own.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`new`](Self::new), and it hides the request's `secrets` in each [`Failure`].
    #[must_use]
    pub fn hiding(secrets: Secrets) -> Self {
        Self {
            secrets,
            ..Self::default()
        }
    }

    /// What the next event means, given those before it.
    ///
    /// It differs from [`classify_event`](crate::classify_event) in three ways. A choice's end is
    /// `Content` while another is unfinished, and so is an empty part once the answer has begun. A
    /// finish reason that is not known to be proper is a failure if no answer came before it.
    ///
    /// # Errors
    ///
    /// If the event reports a failure, even after the end. So the kind is never
    /// [`EventKind::Failure`].
    pub fn event(&mut self, name: &str, data: &str) -> Result<EventKind, Failure> {
        self.event_with(name, data, |kind| kind)
    }

    /// As [`event`](Self::event), but `overrule` sees our meaning and returns the one that counts.
    ///
    /// An event that it turns into an `End` makes the answer whole, whatever else has come or will.
    ///
    /// # Errors
    ///
    /// If `overrule` returns a failure. That has its verdict, and whatever the provider said.
    pub fn event_with(
        &mut self,
        name: &str,
        data: &str,
        overrule: impl FnOnce(EventKind) -> EventKind,
    ) -> Result<EventKind, Failure> {
        let reading = event::read(name, data, &self.secrets).and_then(|it| self.answered(it));
        let (ours, progress) = match &reading {
            Ok(reading) => self.follow(reading),
            Err(failure) => (EventKind::Failure(failure.verdict()), self.progress),
        };
        let kind = overrule(ours);
        self.progress = match kind {
            EventKind::Failure(verdict) => {
                let failure = reading.err().unwrap_or(Failure::unreported(verdict));
                return Err(failure.with_verdict(verdict));
            }
            _ if kind == ours => progress,
            EventKind::End => Progress::Whole,
            EventKind::Content if self.progress == Progress::Opening => Progress::Answering,
            EventKind::Content | EventKind::Preamble => self.progress,
        };
        if !self.is_committed() {
            self.held_bytes += name.len() + data.len() + BYTES_TO_HOLD_AN_EVENT;
        }
        Ok(kind)
    }

    /// An error if the event ends an answer that never began, for a reason that we do not know.
    fn answered<'a>(&self, reading: Reading<'a>) -> Result<Reading<'a>, Failure> {
        let is_open = (self.seen | reading.seen) != (self.finished | reading.finished);
        match reading.empty_ending {
            Some(reason) if self.progress == Progress::Opening && !is_open => {
                let (status, headers) = (StatusCode::OK, HeaderMap::new());
                Err(Report::labelled(reason).judge(
                    status,
                    &headers,
                    Json::default(),
                    &self.secrets,
                ))
            }
            _ => Ok(reading),
        }
    }

    /// The event's kind, and the progress that it makes unless it is overruled.
    fn follow(&mut self, reading: &Reading<'_>) -> (EventKind, Progress) {
        self.seen |= reading.seen;
        self.finished = (self.finished & !reading.resumed) | reading.finished;
        let is_open = self.seen != self.finished;
        let kind = match reading.role {
            Role::Opening => EventKind::Preamble,
            Role::Empty if self.progress == Progress::Opening => EventKind::Preamble,
            Role::ChoiceEnd | Role::LikelyEnd if !is_open => EventKind::End,
            Role::End => EventKind::End,
            Role::Empty | Role::Content | Role::ChoiceEnd | Role::LikelyEnd => EventKind::Content,
        };
        let progress = match (self.progress, reading.role) {
            (Progress::Whole, _) | (_, Role::End) => Progress::Whole,
            (Progress::Opening, Role::Opening | Role::Empty) => Progress::Opening,
            _ if is_open => Progress::Answering,
            (Progress::ChoicesWhole, _) | (_, Role::ChoiceEnd) => Progress::ChoicesWhole,
            (_, Role::LikelyEnd) | (Progress::LikelyWhole, Role::Opening | Role::Empty) => {
                Progress::LikelyWhole
            }
            _ => Progress::Answering,
        };
        (kind, progress)
    }

    /// Shows it the next bytes of a body of server-sent events, as they came.
    ///
    /// Some servers write an error as bare JSON, which a decoder of events passes over.
    /// [`ending`](Self::ending) finds one in the last [`MAX_BODY_BYTES`](crate::MAX_BODY_BYTES).
    pub fn sse_bytes(&mut self, chunk: &[u8]) {
        self.tail.push(chunk);
    }

    /// Whether events are to be delivered. Until then, hold them back, so that a retry is unseen.
    ///
    /// A stream commits with the first of its answer, or with the event that takes what is held
    /// past [`MAX_HELD_BYTES`].
    #[must_use]
    pub fn is_committed(&self) -> bool {
        self.progress != Progress::Opening || self.held_bytes > MAX_HELD_BYTES
    }

    /// Whether nothing would be missing if the events stopped now. A choice that begins after the
    /// others have finished makes it false again.
    #[must_use]
    pub fn is_whole(&self) -> bool {
        !matches!(self.progress, Progress::Opening | Progress::Answering)
    }

    /// What it means if the body ends here, cleanly or not.
    #[must_use]
    pub fn ending(&self) -> Ending {
        let had_events = self.is_committed() || self.held_bytes > 0;
        match self.tail.failure(had_events, &self.secrets) {
            Some(failure) => Ending::Failed(failure),
            None if self.is_whole() => Ending::Whole,
            None => Ending::Cut,
        }
    }
}

/// It leaves out the answer's text.
impl fmt::Debug for StreamJudge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamJudge")
            .field("progress", &self.progress)
            .field("held_bytes", &self.held_bytes)
            .finish_non_exhaustive()
    }
}
