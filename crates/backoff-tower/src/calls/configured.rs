//! A call under `Settings`, whose gates and timeouts can end it with no error of the service's.

use std::fmt::{self, Display};
use std::pin::Pin;
use std::task::{Context, Poll};

use backoff_core::options::{Alarm, Applied, Detailed, With};
use backoff_core::{Classified, Policy, Retrying, Stopped};
use backoff_tokio::TokioTimer;
use tokio::time::Sleep;
use tower::{BoxError, Service};

use super::attempt::{Attempts, OneAttempt};
use super::{Calls, Classifier};
use crate::error::last_error;
use crate::layer::RetryService;
use crate::readiness::Readiness;
use crate::started::Started;

impl<S, R, C> Service<R> for RetryService<S, Calls<C>>
where
    S: Service<R, Error: Into<BoxError> + Display> + Clone,
    R: Clone,
    C: Classifier<S::Error>,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = ConfiguredFuture<S, R, C>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: R) -> Self::Future {
        let attempts = Attempts {
            service: Readiness::take_from(&mut self.inner),
            request,
            classifier: self.kind.0.clone(),
            made: None,
        };
        let call = Retrying::on(TokioTimer, *self.options.policy(), attempts);
        ConfiguredFuture(Started::new(Box::pin(call.options_of(&self.options))))
    }
}

type Configured<Op, Fut, E> =
    Retrying<TokioTimer, Op, Fut, With<Policy, Applied<'static, E>>, Detailed<E>, Alarm<(), Sleep>>;

/// A call through `RetryLayer::new(settings)`. It is `Send` exactly when its parts are.
#[must_use = "a call is retried only when it is awaited"]
pub struct ConfiguredFuture<S: Service<R>, R, C>(
    Started<
        Configured<Attempts<S, R, C>, OneAttempt<S, R, C>, Classified<S::Error>>,
        Result<S::Response, Stopped<Classified<S::Error>>>,
    >,
);

impl<S, R, C> Future for ConfiguredFuture<S, R, C>
where
    S: Service<R, Error: Into<BoxError>> + Clone,
    R: Clone,
    C: Classifier<S::Error>,
{
    type Output = Result<S::Response, BoxError>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let result = self.get_mut().0.poll(cx);
        result.map_err(|stopped| last_error(stopped.map(|error| error.into_inner().into())))
    }
}

impl<S: Service<R>, R, C> fmt::Debug for ConfiguredFuture<S, R, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfiguredFuture").finish_non_exhaustive()
    }
}
