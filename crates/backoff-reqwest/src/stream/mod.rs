//! A streamed model call, retried.

mod frames;
mod reader;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use backoff_core::stream::retry_stream_on;
use backoff_http::replay::MAX_REPLAYED_BYTES;
use backoff_http::{Attempted, Judge, Reported};
use backoff_llm::{EventKind, ModelStreams};
use backoff_tokio::options::TypedSettings;
use backoff_tokio::{Attempt, Policy, Progress, Reason, Restartable, Stopped, TokioTimer};
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt};
use reqwest::{Client, Request, RequestBuilder};

use self::reader::Reading;
use crate::attempt::{attempt, into_reqwest, release_if_retried};
use crate::once::{BoxAttempt, may_follow, on_its_own};
use crate::replay::Replay;
use crate::secrets;
use crate::setup::{Hook, Setup, shared_options};
use crate::{Error, ModelEvent};

type Events<'a> = BoxStream<'a, Result<ModelEvent, Error>>;
type Opening<'a> = BoxFuture<'a, Attempted<Events<'a>, Error>>;

/// A retried stream of a model's events: add options, then call `into_stream`.
/// [`RetryExt::retry_model_stream`](crate::RetryExt::retry_model_stream) makes one.
///
/// A [`backoff_llm::StreamJudge`] says what each event is. Up to 4 MiB of preamble are held back
/// until the first content, and a stream that closes before its end event has failed. An event over
/// 16 MiB is a permanent error. `T` is the stream's item.
#[must_use = "nothing is sent until `.into_stream()` is polled"]
pub struct RetryModelStream<'a, T = ModelEvent> {
    client: Client,
    replay: Replay,
    settings: TypedSettings<'a, Error>,
    setup: Setup<'a>,
    reading: Reading<'a>,
    /// `None` until the caller chooses.
    idle_timeout: Option<Option<Duration>>,
    cost: Option<Box<dyn FnMut(&ModelEvent) -> Option<u64> + Send + 'a>>,
    item: PhantomData<fn() -> T>,
}

/// It leaves out the client, which prints its default headers.
impl<T> fmt::Debug for RetryModelStream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RetryModelStream")
            .field("settings", &self.settings)
            .field("setup", &self.setup)
            .finish_non_exhaustive()
    }
}

/// The runtime's stream builder, whose type is too long to return from a function.
macro_rules! builder {
    ($this:ident) => {{
        let (policy, upload) = ($this.guard(), $this.replay.gate());
        let (settings, idle) = ($this.settings.clone(), $this.idle_timeout);
        let cancelled = $this.setup.cancelled();
        let mut cost = $this.cost.take();
        let mut open = $this.opener();
        let open = move |attempt: Attempt| Reported::new(open(attempt), |events, _| events);
        let stream = retry_stream_on(TokioTimer, policy, open)
            .options_of(settings)
            .gate(upload)
            .observe(release_if_retried)
            .cancel_on(cancelled)
            .actual_cost(move |event| cost.as_mut()?(event))
            .progress(ModelEvent::progress);
        match idle {
            Some(limit) => stream.idle_timeout(limit),
            None => stream.stall_timeout(backoff_llm::ATTEMPT_TIMEOUT),
        }
    }};
}

impl<'a, T> RetryModelStream<'a, T> {
    shared_options!('a);

    /// Makes `limit` without a byte from the server a failure, for [`Reason::Timeout`](crate::Reason).
    ///
    /// Waiting for the response counts, and a slow consumer does not.
    pub fn idle_timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.idle_timeout = Some(limit.into());
        self
    }

    /// Lets any bytes end a silence for [`idle_timeout`](Self::idle_timeout), such as the comment
    /// lines with which a gateway keeps its connection open. This is the default.
    pub fn comments_are_heartbeats(mut self) -> Self {
        self.reading.comments_are_silence = false;
        self
    }

    /// Lets only an event end a silence for [`idle_timeout`](Self::idle_timeout). It is for a gateway
    /// that goes on sending comments when the model behind it has hung.
    pub fn comments_are_silence(mut self) -> Self {
        self.reading.comments_are_silence = true;
        self
    }

    /// Overrules what an event means. `hook` gets its name, its data and our answer, and returns
    /// the one that counts.
    pub fn classify_event(
        mut self,
        hook: impl FnMut(&str, &str, EventKind) -> EventKind + Send + 'a,
    ) -> Self {
        let hook = Hook::new(hook);
        let shared = move |name: &str, data: &str, ours| hook.run(|hook| hook(name, data, ours));
        self.reading.hooks.push(Arc::new(shared));
        self
    }

    /// Reads from the events what the answer really cost, as [`tokens_streamed`](crate::tokens_streamed)
    /// does. The latest `Some` stands, once the stream has ended whole: its difference from `.cost` goes
    /// back to a throttle's known limits, or is owed to them. In a failover, put it on the failover's stream.
    pub fn actual_cost(mut self, cost: impl FnMut(&ModelEvent) -> Option<u64> + Send + 'a) -> Self {
        self.cost = Some(Box::new(cost));
        self
    }

    fn guard(&self) -> Policy {
        self.replay.guard(self.settings.policy(), &self.setup.judge)
    }

    fn opener(self) -> impl FnMut(Attempt) -> Opening<'a> + Send + use<'a, T> {
        let (mut replay, idle) = (self.replay, self.idle_timeout.flatten());
        let shared = Arc::new((self.client, self.settings, self.setup, self.reading));
        move |this: Attempt| {
            let (request, shared) = (replay.next(), shared.clone());
            let time_left = this.remaining().into_iter().chain(idle).min();
            async move {
                let (client, settings, setup, reading) = &*shared;
                let secrets = request.as_ref().map(secrets::of).unwrap_or_default();
                let send = |request: Request| client.execute(request).err_into();
                let opened =
                    attempt((settings.policy(), setup), request, (this, time_left), send).await;
                let (reading, judge) = (reading.clone(), setup.judge.clone());
                let is_safe = settings.policy().allows(Reason::ServerError) && !opened.is_final;
                opened.map(|it| {
                    Ok(reader::read(
                        into_reqwest(it?),
                        reading,
                        judge,
                        secrets,
                        is_safe,
                    ))
                })
            }
            .boxed()
        }
    }
}

impl<'a> RetryModelStream<'a> {
    pub(crate) fn new(builder: RequestBuilder, settings: TypedSettings<'a, Error>) -> Self {
        let (client, request) = builder.build_split();
        Self {
            client,
            replay: Replay::new(request.map_err(Error::from), MAX_REPLAYED_BYTES),
            settings,
            setup: Setup::new(Judge::with_dialect(&ModelStreams)),
            reading: Reading::default(),
            idle_timeout: None,
            cost: None,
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
            setup: self.setup,
            reading: self.reading,
            idle_timeout: self.idle_timeout,
            cost: self.cost,
            item: PhantomData,
        }
    }

    /// The events. An error is the last item, and dropping the stream closes the connection.
    pub fn into_stream(
        mut self,
    ) -> impl Stream<Item = Result<ModelEvent, Stopped<Error>>> + Send + Unpin + 'a {
        builder!(self).into_stream().boxed()
    }

    /// Opens the stream as one `attempt` of a retry of your own.
    ///
    /// Its replies and events are judged as usual, within its policy's `only` and `except`.
    /// `before_attempt` and `on_response` run, and its gates hear of quotas. Its other options take no part. Each event
    /// comes with its [`progress`](ModelEvent::progress), for that retry's option of the same name.
    ///
    /// # Errors
    /// If it does not open. Call [`Error::release`] on one that you go on to retry.
    pub async fn open_once(
        self,
        attempt: Attempt,
    ) -> Result<impl Stream<Item = Result<(ModelEvent, Progress), Error>> + Send + 'a, Error> {
        may_follow(attempt, &self.guard())?;
        let mut settings = self.settings.clone();
        let opened = self.opener()(attempt).await;
        let is_final = opened.is_final;
        let events = on_its_own(&settings, opened)?;
        if is_final {
            settings = TypedSettings::new(settings.policy().only(&[]));
        }
        Ok(events.map(move |item| {
            let event = on_its_own(&settings, item.into())?;
            let progress = event.progress();
            Ok((event, progress))
        }))
    }

    /// As [`open_once`](Self::open_once), for an operation to return as it is. The call that runs it
    /// then obeys this policy's guards, and tells its own gates of the quotas.
    pub fn into_attempt(self, attempt: Attempt) -> BoxAttempt<'a, Events<'a>> {
        let policy = self.guard();
        let opening = Reported::new(self.opener()(attempt), |events, _| events);
        BoxAttempt::new(opening.guarded_by(policy))
    }
}

impl<'a> RetryModelStream<'a, Restartable<ModelEvent>> {
    /// The events and restart markers. An error is the last item, and dropping the stream closes
    /// the connection.
    pub fn into_stream(
        mut self,
    ) -> impl Stream<Item = Result<Restartable<ModelEvent>, Stopped<Error>>> + Send + Unpin + 'a
    {
        builder!(self).restartable().into_stream().boxed()
    }
}
