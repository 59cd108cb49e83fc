//! The three ways to send a request with retries.

use backoff_http::Judge;
#[cfg(feature = "llm")]
use backoff_llm::ModelCalls;
use backoff_tokio::{AsPolicy, Settings};
use reqwest::RequestBuilder;

use crate::request::RetryRequest;
#[cfg(feature = "llm")]
use crate::stream::RetryModelStream;

/// Adds retries to a [`RequestBuilder`], in place of `.send()`. It is sealed.
///
/// A streamed or multipart body is recorded as it is sent, up to 4 MiB, so that it can be sent again.
pub trait RetryExt: sealed::Sealed {
    /// Retries by [`backoff_http::classify`] and [`classify`](crate::classify).
    /// Add options, then await it.
    ///
    /// A request that is not [idempotent](backoff_http::is_idempotent) is sent again only if it was
    /// provably not processed, unless you say that it is
    /// [`safe_to_repeat`](RetryRequest::safe_to_repeat).
    fn retry<'a>(self, policy: impl AsPolicy) -> RetryRequest<'a>;

    /// Retries a call to a model provider, by [`backoff_llm::classify`]. Add options, then await it.
    ///
    /// The request counts as safe to repeat, unless its path creates something, such as a batch, a
    /// file or a job. If a failed call may still be billed, as in image generation, use a policy with
    /// [`only_rate_limited`](crate::Policy::only_rate_limited). An attempt has 600 seconds, unless
    /// `.attempt_timeout` says otherwise.
    ///
    /// The start of an error's body is read to classify it, for up to 2 seconds. Up to 16 MiB of
    /// a JSON answer are [buffered](RetryRequest::buffer_body), so one that is cut short or holds an
    /// error is retried too. Either way, the response that you get has its whole body.
    ///
    /// ```no_run
    /// use backoff_reqwest::{Policy, RetryExt};
    ///
    /// # async fn example(request: reqwest::RequestBuilder) -> Result<(), Box<dyn std::error::Error>> {
    /// let response = request.retry_model_call(&Policy::MODEL_CALL).await?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "llm")]
    fn retry_model_call<'a>(self, policy: impl AsPolicy) -> RetryRequest<'a>;

    /// Retries a model call whose answer is server-sent events or NDJSON. Add options, then call
    /// [`into_stream`](RetryModelStream::into_stream).
    ///
    /// Failures before the first content are retried unseen, and an answer that is cut short never
    /// passes for a whole one. What is safe to repeat is as for `retry_model_call`. The first content
    /// has 600 seconds to come, unless `.attempt_timeout` says otherwise, and so has each later event,
    /// unless `.idle_timeout` does.
    ///
    /// ```no_run
    /// use backoff_reqwest::{Policy, RetryExt, StreamExt};
    ///
    /// # async fn example(request: reqwest::RequestBuilder) -> Result<(), Box<dyn std::error::Error>> {
    /// let mut events = request.retry_model_stream(&Policy::MODEL_CALL).into_stream();
    /// while let Some(event) = events.next().await {
    ///     println!("{}", event?.data());
    /// }
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "llm")]
    fn retry_model_stream<'a>(self, policy: impl AsPolicy) -> RetryModelStream<'a>;

    /// As [`retry`](Self::retry), with the policy and the options of `settings`.
    fn retry_with<'a>(self, settings: &Settings) -> RetryRequest<'a>;

    /// As [`retry_model_call`](Self::retry_model_call), with the policy and the options of `settings`.
    #[cfg(feature = "llm")]
    fn retry_model_call_with<'a>(self, settings: &Settings) -> RetryRequest<'a>;

    /// As [`retry_model_stream`](Self::retry_model_stream), with the policy and the options of
    /// `settings`.
    #[cfg(feature = "llm")]
    fn retry_model_stream_with<'a>(self, settings: &Settings) -> RetryModelStream<'a>;
}

impl RetryExt for RequestBuilder {
    fn retry<'a>(self, policy: impl AsPolicy) -> RetryRequest<'a> {
        self.retry_with(&Settings::new(policy))
    }

    #[cfg(feature = "llm")]
    fn retry_model_call<'a>(self, policy: impl AsPolicy) -> RetryRequest<'a> {
        self.retry_model_call_with(&Settings::new(policy))
    }

    #[cfg(feature = "llm")]
    fn retry_model_stream<'a>(self, policy: impl AsPolicy) -> RetryModelStream<'a> {
        self.retry_model_stream_with(&Settings::new(policy))
    }

    fn retry_with<'a>(self, settings: &Settings) -> RetryRequest<'a> {
        RetryRequest::new(self, settings.into(), Judge::new())
    }

    #[cfg(feature = "llm")]
    fn retry_model_call_with<'a>(self, settings: &Settings) -> RetryRequest<'a> {
        RetryRequest::new(
            self,
            backoff_llm::with_defaults(settings).into(),
            Judge::with_dialect(&ModelCalls),
        )
    }

    #[cfg(feature = "llm")]
    fn retry_model_stream_with<'a>(self, settings: &Settings) -> RetryModelStream<'a> {
        RetryModelStream::new(self, backoff_llm::with_defaults(settings).into())
    }
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for reqwest::RequestBuilder {}
}
