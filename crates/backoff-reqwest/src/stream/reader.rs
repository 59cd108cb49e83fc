//! One attempt's body, as the items that core's stream takes.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use backoff_http::{Judge, Secrets};
use backoff_llm::{Ending, EventKind, Failure, StreamJudge, hide_keys};
use backoff_tokio::{Classify, Progress};
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use http::{HeaderMap, Method};
use reqwest::Response;

use super::frames::{Frame, Frames};
use crate::{Error, ModelEvent};

pub(super) type EventHook<'a> = dyn Fn(&str, &str, EventKind) -> EventKind + Send + Sync + 'a;

/// How events are read.
#[derive(Clone, Default)]
pub(super) struct Reading<'a> {
    pub(super) hooks: Vec<Arc<EventHook<'a>>>,
    pub(super) comments_are_silence: bool,
}

impl fmt::Debug for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading").finish_non_exhaustive()
    }
}

struct Reader<'a> {
    /// `None` once its body has ended.
    response: Option<Response>,
    reading: Reading<'a>,
    transport_judge: Judge<'a>,
    secrets: Secrets,
    frames: Frames,
    judge: StreamJudge,
    held: Vec<ModelEvent>,
    ready: VecDeque<Result<ModelEvent, Error>>,
}

pub(super) fn read<'a>(
    response: Response,
    reading: Reading<'a>,
    transport_judge: Judge<'a>,
    secrets: Secrets,
    is_safe_to_repeat: bool,
) -> BoxStream<'a, Result<ModelEvent, Error>> {
    let reader = Box::new(Reader {
        frames: Frames::new(response.headers()),
        response: Some(response),
        reading,
        transport_judge,
        judge: StreamJudge::hiding(secrets.clone()),
        secrets,
        held: Vec::new(),
        ready: VecDeque::new(),
    });
    let items = stream::try_unfold(reader, |mut reader| async {
        let item = reader.next().await?;
        Ok(item.map(|item| (item, reader)))
    });
    let marked = move |mut error: Error| {
        error.is_safe_to_repeat = is_safe_to_repeat;
        error
    };
    items.map_err(marked).boxed()
}

impl Reader<'_> {
    async fn next(&mut self) -> Result<Option<ModelEvent>, Error> {
        loop {
            if let Some(item) = self.ready.pop_front() {
                return item.map(Some);
            }
            let Some(response) = &mut self.response else {
                return Ok(None);
            };
            if let Some(frame) = self.frames.next()? {
                self.accept(frame);
                continue;
            }
            match response.chunk().await {
                Ok(Some(chunk)) => {
                    if !self.frames.is_lines() {
                        self.judge.sse_bytes(&chunk);
                    }
                    self.frames.push(&chunk);
                    if !self.reading.comments_are_silence {
                        self.give(None, self.judge.is_whole());
                    }
                }
                ended => self.end(ended.err()),
            }
        }
    }

    fn accept(&mut self, Frame { name, mut data }: Frame) {
        let hooks = self.reading.hooks.iter();
        let overrule = |kind: EventKind| hooks.fold(kind, |kind, hook| hook(&name, &data, kind));
        let kind = match self.judge.event_with(&name, &data, overrule) {
            Ok(kind) => kind,
            Err(failure) => return self.fail(Frame { name, data }, failure),
        };
        if !self.judge.is_committed() {
            // The decoder gives each event the capacity of the largest so far.
            data.shrink_to_fit();
            self.held.push(ModelEvent::new(name, data, kind));
            return self.give(None, false);
        }
        for event in std::mem::take(&mut self.held) {
            self.give(Some(event), false);
        }
        self.give(
            Some(ModelEvent::new(name, data, kind)),
            self.judge.is_whole(),
        );
    }

    /// What the provider said stands, even if its connection then broke.
    fn end(&mut self, broken: Option<reqwest::Error>) {
        self.response = None;
        if let Some(frame) = self.frames.last() {
            self.accept(frame);
        } else if let (false, Ending::Failed(failure)) =
            (self.frames.is_lines(), self.judge.ending())
        {
            self.spoil(Error::in_stream(None, failure));
        }
        // A model call is safe to repeat, so its method and headers do not matter.
        let exchange = self
            .transport_judge
            .exchange(&Method::POST, &HeaderMap::new());
        let error = broken.map(Error::from).map(|error| {
            let verdict = exchange.failed(&error, error.classify(), false);
            error.with_verdict(verdict)
        });
        self.ready.extend(error.map(Err));
    }

    fn fail(&mut self, Frame { name, data }: Frame, failure: Failure) {
        let kind = EventKind::Failure(failure.verdict());
        let [name, data] = [&*name, &*data].map(|text| hide_keys(text, &self.secrets));
        let event = ModelEvent::new(name.into(), data, kind);
        self.spoil(Error::in_stream(Some(event), failure));
    }

    /// The provider's own error counts even after the end, where a broken connection does not.
    fn spoil(&mut self, error: Error) {
        self.give(None, false);
        self.ready.push_back(Err(error));
    }

    fn give(&mut self, event: Option<ModelEvent>, is_whole: bool) {
        let progress = Progress::Output { is_whole };
        let event = event.map(|event| ModelEvent { progress, ..event });
        (self.ready).push_back(Ok(event.unwrap_or(ModelEvent::heartbeat(is_whole))));
    }
}
