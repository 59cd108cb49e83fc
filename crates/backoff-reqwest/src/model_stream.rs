//! A streamed model call, retried.

use std::marker::PhantomData;
use std::time::Duration;

use backoff_llm::EventKind;
use backoff_tokio::{Attempt, Restartable, Stopped, retry_stream};
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt};
use reqwest::{Client, RequestBuilder};

use crate::judge::Judge;
use crate::replay::Replay;
use crate::settings::{Settings, configure, shared_options};
use crate::{Error, ModelEvent, events};

type Opened = BoxFuture<'static, Result<BoxStream<'static, Result<ModelEvent, Error>>, Error>>;

/// A retried stream of a model's events: add options, then call `into_stream`.
/// [`RetryExt::retry_model_stream`](crate::RetryExt::retry_model_stream) makes one.
///
/// [`backoff_llm::classify_event`] says what each event is. Preamble is held back until the first
/// content, and a stream that closes before its end event has failed. An event over 16 MiB is a
/// permanent error. `T` is the stream's item.
#[derive(Debug)]
#[must_use = "nothing is sent until `.into_stream()` is polled"]
pub struct RetryModelStream<'a, T = ModelEvent> {
    client: Client,
    replay: Replay,
    settings: Settings<'a>,
    idle_timeout: Option<Duration>,
    item: PhantomData<fn() -> T>,
}

/// The runtime's stream builder, whose type is too long to return from a function.
macro_rules! builder {
    ($this:ident) => {{
        let (settings, idle) = ($this.settings, $this.idle_timeout);
        let policy = $this.replay.limit(settings.policy);
        let open = opener($this.client, $this.replay, settings.judge, idle);
        configure!(retry_stream(policy, open), settings)
            .attempt_timeout(settings.attempt_timeout)
            .idle_timeout(idle)
            .preamble(|event: &ModelEvent| event.kind() == EventKind::Preamble)
            .complete_when(|event: &ModelEvent| event.kind() == EventKind::End)
    }};
}

impl<'a, T> RetryModelStream<'a, T> {
    shared_options!('a);

    /// Makes `limit` without an event a failure, for [`Reason::Timeout`](crate::Reason).
    ///
    /// Waiting for the response counts, and a slow consumer does not. Comment lines are not
    /// events, so allow for the longest that the model may think.
    pub fn idle_timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.idle_timeout = limit.into();
        self
    }
}

impl<'a> RetryModelStream<'a> {
    pub(crate) fn new(builder: RequestBuilder, settings: Settings<'a>) -> Self {
        let (client, request) = builder.build_split();
        Self {
            client,
            replay: Replay::new(request),
            settings,
            idle_timeout: None,
            item: PhantomData,
        }
    }

    /// Retries failures after the first content too, from the beginning.
    ///
    /// Items become [`Restartable`]: before such a retry's wait, a marker tells the consumer to
    /// discard what it has.
    pub fn restartable(self) -> RetryModelStream<'a, Restartable<ModelEvent>> {
        RetryModelStream {
            client: self.client,
            replay: self.replay,
            settings: self.settings,
            idle_timeout: self.idle_timeout,
            item: PhantomData,
        }
    }

    /// The events. An error is the last item, and dropping the stream closes the connection.
    pub fn into_stream(
        self,
    ) -> impl Stream<Item = Result<ModelEvent, Stopped<Error>>> + Send + Unpin + 'a {
        builder!(self).into_stream().boxed()
    }
}

impl<'a> RetryModelStream<'a, Restartable<ModelEvent>> {
    /// The events and restart markers. An error is the last item, and dropping the stream closes
    /// the connection.
    pub fn into_stream(
        self,
    ) -> impl Stream<Item = Result<Restartable<ModelEvent>, Stopped<Error>>> + Send + Unpin + 'a
    {
        builder!(self).restartable().into_stream().boxed()
    }
}

fn opener(
    client: Client,
    mut replay: Replay,
    judge: Judge,
    idle: Option<Duration>,
) -> impl FnMut(Attempt) -> Opened + Send {
    move |attempt: Attempt| {
        let sent = replay.next().map(|request| client.execute(request));
        async move {
            let sent = sent?.map_err(Error::transport);
            let response = judge.attempt(sent, [attempt.remaining(), idle]).await?;
            Ok(events::read(response))
        }
        .boxed()
    }
}
