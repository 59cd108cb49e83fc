//! The service for an SDK that sends through reqwest, and can build each request again.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use backoff_core::gate::Gates;
use backoff_core::{Attempt, Fault, Reason, Settings, Verdict};
use backoff_http::{Reported, until_body_ends};
use backoff_reqwest::Redirects;
use reqwest::{Body, Request, Response};
use tower::{BoxError, Service};

use super::Http;
use super::call::{Call, Failed, Failure, http_attempt};
use super::failed_reply::unless_hidden;
use super::future::ResponseFuture;
use super::transport::Transport;
use crate::error::last_error;
use crate::layer::{RetryLayer, RetryService};

const UNBUILT: Verdict = Verdict::PERMANENT.with_fault(Fault::Local);

/// Set by [`RetryLayer::model_sdk`]: `F` builds each attempt's request.
pub struct Rebuilt<F>(Arc<F>);

impl<F> RetryLayer<Http<Rebuilt<F>>> {
    /// As [`model_calls`](RetryLayer::model_calls), around a `reqwest::Client`, for an SDK that
    /// lets you supply its HTTP service. `build` makes each attempt's request from a clone of what
    /// the SDK passes, so an upload is retried whatever its size. Its error is never retried.
    ///
    /// For async-openai, `build` is `async |it: HttpRequestFactory| it.build().await`.
    pub fn model_sdk<R, Built, E>(policy: impl Into<Settings>, build: F) -> Self
    where
        F: Fn(R) -> Built,
        Built: Future<Output = Result<Request, E>>,
    {
        RetryLayer::model_calls(policy).with_bodies(Rebuilt(Arc::new(build)))
    }
}

impl<S, R, F, Built, E> Service<R> for RetryService<S, Http<Rebuilt<F>>>
where
    S: Service<Request, Response = Response> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    R: Clone + Send + 'static,
    F: Fn(R) -> Built + Send + Sync + 'static,
    Built: Future<Output = Result<Request, E>> + Send,
    E: Into<BoxError>,
{
    type Response = Response;
    type Error = BoxError;
    type Future = ResponseFuture<Response>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, recipe: R) -> Self::Future {
        let call = Call::new(&self.options, &mut self.inner, None, None);
        let (rules, build) = (self.kind.judge.clone(), self.kind.bodies.0.clone());
        ResponseFuture::new(async move {
            let rules = &rules;
            // Only a request that has been built can say what its timeout would mean.
            let on_timeout = &Mutex::new(Verdict::retry(Reason::Timeout));
            let on_timeout = move || on_timeout.lock().unwrap_or_else(PoisonError::into_inner);
            let attempt = move |service: Result<S, Failure<_>>, attempt: Attempt| {
                let built = build(recipe.clone());
                let made = async move {
                    let request = built.await.map_err(|error| Failed::error(error, UNBUILT));
                    let (mut service, mut request) = match (service, request) {
                        (Ok(service), Ok(request)) => (service, request),
                        (Err(failure), _) | (_, Err(failure)) => return Err(failure).into(),
                    };
                    let (method, path) = (request.method(), request.url().path());
                    let exchange = rules.exchange_at(method, path, request.headers());
                    let exchange = exchange.with_query(request.url().query());
                    *on_timeout() = exchange.timed_out();
                    if attempt.is_hedge() && !exchange.is_safe_to_repeat() {
                        return Err(Failed::error("a write is not hedged", UNBUILT)).into();
                    }
                    let mut redirects = Redirects::of(&mut request, true);
                    let sending = service.call(request);
                    let sent = async move {
                        let followed = redirects.follow(sending).await;
                        followed.map_err(|error| Transport {
                            error: error.into(),
                            may_follow_redirect: redirects.may_have_happened(),
                        })
                    };
                    http_attempt(exchange, sent, attempt).await
                };
                Reported::new(made, |response, reporter| {
                    until_body_ends(response, reporter, |_| None)
                })
            };
            let outcome = call
                .run(Gates::new(), || Failed::timed_out(*on_timeout()), attempt)
                .await;
            Ok(unless_hidden(outcome.map_err(last_error)??)?
                .map(Body::wrap)
                .into())
        })
    }
}

impl<F> Clone for Rebuilt<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F> fmt::Debug for Rebuilt<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rebuilt").finish_non_exhaustive()
    }
}
