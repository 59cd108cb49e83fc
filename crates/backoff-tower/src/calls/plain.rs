//! A call under a bare policy, which keeps the service's error type and allocates nothing.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use backoff_core::{Classified, Policy, Retrying};
use backoff_tokio::TokioTimer;
use pin_project_lite::pin_project;
use tokio::time::Instant;
use tower::Service;

use super::attempt::{Attempts, OneAttempt};
use super::{Calls, Classifier};
use crate::layer::RetryService;
use crate::readiness::Readiness;

impl<S, R, C> Service<R> for RetryService<S, Calls<C>, Arc<Policy>>
where
    S: Service<R> + Clone,
    R: Clone,
    C: Classifier<S::Error>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = ResponseFuture<S, R, C>;

    #[inline]
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    /// No gate can delay the first attempt, so it is made here, as the bare service's would be.
    #[inline]
    fn call(&mut self, request: R) -> Self::Future {
        let start = self.options.get_deadline().map(|_| Instant::now());
        let future = self.inner.call(request.clone());
        ResponseFuture {
            service: self.inner.clone(),
            request,
            classifier: self.kind.0.clone(),
            phase: Phase::First {
                future,
                start,
                policy: self.options.clone(),
            },
        }
    }
}

pin_project! {
    /// A call through `RetryLayer::new(policy)`. It is `Send` exactly when its parts are.
    #[must_use = "a call is retried only when it is awaited"]
    pub struct ResponseFuture<S: Service<R>, R, C> {
        service: S,
        request: R,
        classifier: C,
        #[pin]
        phase: Phase<S::Future, Attempts<S, R, C>, OneAttempt<S, R, C>>,
    }
}

pin_project! {
    // A policy has no use for a success, so core's call is set up only after a failure.
    #[project = PhaseProjection]
    enum Phase<F, Op, A> {
        First { #[pin] future: F, start: Option<Instant>, policy: Arc<Policy> },
        Retries { #[pin] call: Retrying<TokioTimer, Op, A, Policy> },
    }
}

impl<S: Service<R> + Clone, R: Clone, C: Classifier<S::Error>> Future for ResponseFuture<S, R, C> {
    type Output = Result<S::Response, S::Error>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let first_error = match self.as_mut().project().phase.project() {
            PhaseProjection::First { future, .. } => match ready!(future.poll(cx)) {
                Ok(response) => return Poll::Ready(Ok(response)),
                Err(error) => Some(error),
            },
            PhaseProjection::Retries { .. } => None,
        };
        self.poll_retries(first_error, cx)
    }
}

impl<S: Service<R> + Clone, R: Clone, C: Classifier<S::Error>> ResponseFuture<S, R, C> {
    #[cold]
    #[inline(never)]
    fn poll_retries(
        self: Pin<&mut Self>,
        mut first_error: Option<S::Error>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<S::Response, S::Error>> {
        let mut this = self.project();
        let call = loop {
            match this.phase.as_mut().project() {
                PhaseProjection::First { start, policy, .. } => {
                    let attempts = Attempts {
                        service: Readiness::new(this.service.clone()),
                        request: this.request.clone(),
                        classifier: this.classifier.clone(),
                        made: first_error.take(),
                    };
                    let call = Retrying::on(TokioTimer, what_is_left(**policy, *start), attempts);
                    this.phase.set(Phase::Retries { call });
                }
                PhaseProjection::Retries { call } => break call,
            }
        };
        call.poll(cx).map_err(Classified::into_inner)
    }
}

/// The policy, less the time that the first attempt took of its deadline.
fn what_is_left(policy: Policy, start: Option<Instant>) -> Policy {
    match policy.get_deadline().zip(start) {
        Some((deadline, start)) => policy.deadline(deadline.saturating_sub(start.elapsed())),
        None => policy,
    }
}

impl<S: Service<R>, R, C> fmt::Debug for ResponseFuture<S, R, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
