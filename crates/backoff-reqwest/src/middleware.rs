//! Retries as a `reqwest-middleware` layer.

use std::error::Error as _;

use backoff_http::Judge;
use backoff_http::replay::MAX_REPLAYED_BYTES;
#[cfg(feature = "llm")]
use backoff_llm::ModelApi;
use backoff_tokio::options::TypedSettings;
use backoff_tokio::{AsPolicy, Settings, Stopped};
use futures_util::lock::Mutex;
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use crate::Error;
use crate::call::{call, final_error, last_response};
use crate::replay::Replay;
use crate::setup::{Setup, response_options, shared_options};

/// Retries every request of a `reqwest-middleware` client. Layers added after it run for each
/// attempt, and their errors are classified by [`classify_chain`](crate::classify_chain).
///
/// The options apply to each request, and hooks are called one at a time. A request ends with its
/// last response or error, unchanged. If it is cancelled or runs out of time instead, the error
/// downcasts to [`Stopped<Error>`].
///
/// [`Settings`] in a request's extensions add their options to that request, such as its `.priority`,
/// `.tenant`, `.cost` or `.timeout_at`. Their policy is not used.
///
/// ```no_run
/// use backoff_reqwest::reqwest_middleware::ClientBuilder;
/// use backoff_reqwest::{Policy, RetryMiddleware};
///
/// let client = ClientBuilder::new(reqwest::Client::new())
///     .with(RetryMiddleware::new(&Policy::DEFAULT).logged("catalogue"))
///     .build();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RetryMiddleware {
    settings: TypedSettings<'static, Error>,
    setup: Setup<'static>,
    replayed_bytes: usize,
}

impl RetryMiddleware {
    /// Retries as [`RetryExt::retry`](crate::RetryExt::retry) does.
    pub fn new(policy: impl AsPolicy) -> Self {
        Self::with(&Settings::new(policy))
    }

    /// Retries as [`RetryExt::retry_model_call`](crate::RetryExt::retry_model_call) does.
    /// Only a POST whose path is one of inference counts as safe to repeat. A streamed answer is
    /// retried only until its headers arrive.
    #[cfg(feature = "llm")]
    pub fn model_calls(policy: impl AsPolicy) -> Self {
        Self::model_calls_with(&Settings::new(policy))
    }

    /// As [`new`](Self::new), with the policy and the options of `settings`.
    pub fn with(settings: &Settings) -> Self {
        Self::judged_by(Judge::new(), settings)
    }

    /// As [`model_calls`](Self::model_calls), with the policy and the options of `settings`.
    #[cfg(feature = "llm")]
    pub fn model_calls_with(settings: &Settings) -> Self {
        Self::judged_by(
            Judge::with_dialect(&ModelApi),
            &backoff_llm::with_defaults(settings),
        )
    }

    fn judged_by(judge: Judge<'static>, settings: &Settings) -> Self {
        Self {
            settings: settings.into(),
            setup: Setup {
                has_layers: true,
                ..Setup::new(judge)
            },
            replayed_bytes: MAX_REPLAYED_BYTES,
        }
    }

    /// Records up to `max_bytes` of each streamed or multipart body for a retry, in place of 4 MiB.
    pub const fn replay_body(mut self, max_bytes: usize) -> Self {
        self.replayed_bytes = max_bytes;
        self
    }

    shared_options!('static);
    response_options!('static);
}

#[async_trait::async_trait]
impl Middleware for RetryMiddleware {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let own = extensions.get::<Settings>();
        let settings = own.map(|own| self.settings.clone().options_of(own));
        // A hedge overlaps another attempt, so each works on a copy, which it leaves when it ends.
        let extensions = Mutex::new(extensions);
        let send = |request: Request| async {
            let mut own = extensions.lock().await.clone();
            let secrets = crate::secrets::of(&request);
            let outcome = next.clone().run(request, &mut own).await;
            **extensions.lock().await = own;
            outcome.map_err(|error| Error::from_middleware(error, secrets))
        };
        let replay = Replay::new(Ok(request), self.replayed_bytes);
        let outcome = call(
            settings.as_ref().unwrap_or(&self.settings),
            &self.setup,
            replay,
            send,
        )
        .await;
        outcome.or_else(last_response).map_err(last_error)
    }
}

fn last_error(stopped: Stopped<Error>) -> reqwest_middleware::Error {
    // Only the errors that came from the next layer have a source.
    match final_error(stopped, |error| error.source().is_some()) {
        Ok(error) => error.into_middleware(),
        Err(stopped) => reqwest_middleware::Error::middleware(stopped),
    }
}
