//! Retries as a `reqwest-middleware` layer.

use std::error::Error as _;

use backoff_http::Judge;
#[cfg(feature = "llm")]
use backoff_llm::ModelCalls;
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
}

impl RetryMiddleware {
    /// Retries as [`RetryExt::retry`](crate::RetryExt::retry) does.
    pub fn new(policy: impl AsPolicy) -> Self {
        Self::with(&Settings::new(policy))
    }

    /// Retries as [`RetryExt::retry_model_call`](crate::RetryExt::retry_model_call) does.
    /// A streamed answer is retried only until its headers arrive.
    #[cfg(feature = "llm")]
    pub fn model_calls(policy: impl AsPolicy) -> Self {
        Self::model_calls_with(&Settings::new(policy))
    }

    /// As [`new`](Self::new), with the policy and the options of `settings`.
    pub fn with(settings: &Settings) -> Self {
        Self {
            settings: settings.into(),
            setup: Setup::new(Judge::new()),
        }
    }

    /// As [`model_calls`](Self::model_calls), with the policy and the options of `settings`.
    #[cfg(feature = "llm")]
    pub fn model_calls_with(settings: &Settings) -> Self {
        Self {
            settings: settings.into(),
            setup: Setup::new(Judge::with_dialect(&ModelCalls)),
        }
    }

    shared_options!('static);
    response_options!();
}

#[async_trait::async_trait]
impl Middleware for RetryMiddleware {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        // Attempts never overlap, so the lock is never contended: it only lends the `&mut`.
        let extensions = Mutex::new(extensions);
        let send = |request: Request| async {
            let mut extensions = extensions.lock().await;
            let outcome = next.clone().run(request, &mut extensions).await;
            outcome.map_err(Error::from_middleware)
        };
        let outcome = call(&self.settings, &self.setup, Replay::new(Ok(request)), send).await;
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
