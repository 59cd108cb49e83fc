//! The future of an HTTP or gRPC call.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use tower::BoxError;

use crate::started::Started;

/// A call through an HTTP or gRPC layer.
// As an alias it would put `BoxError` in the type of a `Buffer` around the layer, and the compiler
// could then not prove a task that calls it `Send`.
#[must_use = "a call is retried only when it is awaited"]
pub struct ResponseFuture<T>(
    Started<dyn Future<Output = Result<T, BoxError>> + Send, Result<T, BoxError>>,
);

impl<T> ResponseFuture<T> {
    pub(crate) fn new(call: impl Future<Output = Result<T, BoxError>> + Send + 'static) -> Self {
        Self(Started::new(Box::pin(call)))
    }
}

impl<T> Future for ResponseFuture<T> {
    type Output = Result<T, BoxError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll(cx)
    }
}

impl<T> fmt::Debug for ResponseFuture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
