//! An attempt at a target, whose values become answers and whose errors are blamed.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use backoff_core::Classify;
use pin_project_lite::pin_project;

use crate::answer::Answer;
use crate::blame::Overrule;
use crate::failures::Failures;
use crate::route::Route;
use crate::target::Target;

/// What one attempt's results pass through.
pub(crate) struct Usher<T, E, B> {
    pub(crate) route: Arc<Route<T, E>>,
    pub(crate) target: Arc<Target<T>>,
    pub(crate) overrule: B,
}

impl<T, E: Classify, B: Overrule<E>> Usher<T, E, B> {
    pub(crate) fn result<V>(&self, result: Result<V, E>) -> Result<Answer<T, V>, Failures<E>> {
        let target = self.target.clone();
        let answer = result.map(|value| Answer { target, value });
        answer.map_err(|error| self.fail(error))
    }

    pub(crate) fn fail(&self, error: E) -> Failures<E> {
        let verdict = error.classify();
        let blame = self.overrule.overrule(&error, verdict.into());
        self.route.fail(Some(error), verdict, blame)
    }

    #[cfg(feature = "stream")]
    pub(crate) fn opened<S>(self, result: Result<S, E>) -> Result<Tried<S, T, E, B>, Failures<E>> {
        match result {
            Ok(inner) => Ok(Tried { inner, usher: self }),
            Err(error) => Err(self.fail(error)),
        }
    }
}

pin_project! {
    /// An attempt's future, stream or iterator `X`.
    pub struct Tried<X, T, E, B> {
        #[pin]
        pub(crate) inner: X,
        pub(crate) usher: Usher<T, E, B>,
    }
}

impl<X, T, V, E, B> Future for Tried<X, T, E, B>
where
    X: Future<Output = Result<V, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Output = Result<Answer<T, V>, Failures<E>>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        this.inner.poll(cx).map(|result| this.usher.result(result))
    }
}

#[cfg(feature = "stream")]
impl<X, T, V, E, B> backoff_core::stream::Stream for Tried<X, T, E, B>
where
    X: backoff_core::stream::Stream<Item = Result<V, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Item = Result<Answer<T, V>, Failures<E>>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.project();
        (this.inner.poll_next(cx)).map(|item| Some(this.usher.result(item?)))
    }
}

#[cfg(feature = "stream")]
impl<X, T, V, E, B> Iterator for Tried<X, T, E, B>
where
    X: Iterator<Item = Result<V, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Item = Result<Answer<T, V>, Failures<E>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.usher.result(self.inner.next()?))
    }
}

impl<X, T, E, B> fmt::Debug for Tried<X, T, E, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tried").field(&self.usher.target).finish()
    }
}

#[cfg(test)]
mod tests;
