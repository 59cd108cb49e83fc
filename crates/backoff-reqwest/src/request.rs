//! One request, retried.

use std::fmt;

use backoff_http::replay::MAX_REPLAYED_BYTES;
use backoff_http::{Attempted, Judge, Reported};
use backoff_tokio::options::TypedSettings;
use backoff_tokio::{Attempt, Stopped};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use reqwest::{Client, Request, RequestBuilder, Response};

use crate::Error;
use crate::attempt::{Answer, attempt, into_reqwest, running_on};
use crate::call::{call, last_response};
use crate::once::{BoxAttempt, may_follow, on_its_own};
use crate::replay::Replay;
use crate::setup::{Setup, response_options, shared_options};

/// A retried request: add options, then await it. [`RetryExt`](crate::RetryExt) makes one.
///
/// When the retries end on an error status, that response is the `Ok` value, with its headers and
/// body, as it is without retries. Its extensions hold the [`Stop`](crate::Stop). The error is for a
/// last attempt that got no whole response or an error under status 200, and for cancellation.
///
/// The call ends when the headers and any buffered body have arrived. Its gates take the attempt to
/// be running until the rest of the body has, or is dropped.
#[must_use = "a request is sent only when it is awaited"]
pub struct RetryRequest<'a> {
    client: Client,
    replay: Replay,
    settings: TypedSettings<'a, Error>,
    setup: Setup<'a>,
    error_for_status: bool,
}

impl<'a> RetryRequest<'a> {
    pub(crate) fn new(
        builder: RequestBuilder,
        settings: TypedSettings<'a, Error>,
        judge: Judge<'a>,
    ) -> Self {
        let (client, request) = builder.build_split();
        Self {
            client,
            replay: Replay::new(request.map_err(Error::from), MAX_REPLAYED_BYTES),
            settings,
            setup: Setup::new(judge),
            error_for_status: false,
        }
    }

    shared_options!('a);
    response_options!('a);

    /// Makes a last reply with an error status an `Err` too. Unlike reqwest's method of this name,
    /// the error says why the retries ended, keeps the response, and prints a provider's message.
    pub const fn error_for_status(mut self) -> Self {
        self.error_for_status = true;
        self
    }

    /// Records up to `max_bytes` of a streamed or multipart body for a retry, in place of 4 MiB.
    pub fn replay_body(mut self, max_bytes: usize) -> Self {
        self.replay = Replay::new(self.replay.next(), max_bytes);
        self
    }

    /// Sends the request as one `attempt` of a retry of your own.
    ///
    /// Its reply is judged as usual, within its policy's `only` and `except`. `before_attempt` and
    /// `on_response` run, and its gates hear of quotas. Its other options take no part. If your retry has dropped an
    /// earlier attempt for taking too long, or this is a hedge, a request that is not safe to repeat fails unsent.
    ///
    /// # Errors
    /// For any failure, an error status too. Call [`Error::release`] on one that you go on to retry.
    pub async fn send_once(self, attempt: Attempt) -> Result<Response, Error> {
        let settings = self.settings.clone();
        may_follow(
            attempt,
            &self.replay.guard(settings.policy(), &self.setup.judge),
        )?;
        on_its_own(&settings, self.attempt(attempt).await).map(into_reqwest)
    }

    /// As [`send_once`](Self::send_once), for an operation to return as it is. The call that runs it
    /// then obeys this policy's guards, tells its own gates of the quotas and the `actual_cost`, and takes the attempt to
    /// be running until the body ends. That is how a failover makes its attempts.
    pub fn into_attempt(self, attempt: Attempt) -> BoxAttempt<'a, Response> {
        let policy = self.replay.guard(self.settings.policy(), &self.setup.judge);
        BoxAttempt::new(Reported::new(self.attempt(attempt), running_on).guarded_by(policy))
    }

    async fn attempt(mut self, this: Attempt) -> Attempted<Answer, Error> {
        let send = |request: Request| self.client.execute(request).err_into();
        let rules = (self.settings.policy(), &self.setup);
        attempt(rules, self.replay.next(), (this, this.remaining()), send).await
    }
}

/// It leaves out the client, which prints its default headers.
impl fmt::Debug for RetryRequest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RetryRequest")
            .field("settings", &self.settings)
            .field("setup", &self.setup)
            .finish_non_exhaustive()
    }
}

impl<'a> IntoFuture for RetryRequest<'a> {
    type Output = Result<Response, Stopped<Error>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        async move {
            let send = |request: Request| self.client.execute(request).err_into();
            match call(&self.settings, &self.setup, self.replay, send).await {
                Err(stopped) if !self.error_for_status => last_response(stopped),
                result => result,
            }
        }
        .boxed()
    }
}
