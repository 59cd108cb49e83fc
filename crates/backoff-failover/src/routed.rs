//! An attempt at a target, whose values become answers and whose errors are blamed.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use backoff_core::{AttemptFuture, Classify, Reporter};
use pin_project_lite::pin_project;

use crate::answer::Answer;
use crate::blame::Overrule;
use crate::failures::Failures;
use crate::target::Target;

/// An attempt's target, and what blames its errors.
pub(crate) struct At<T, B> {
    pub(crate) target: Arc<Target<T>>,
    pub(crate) overrule: B,
}

impl<T, B> At<T, B> {
    pub(crate) fn result<V, E: Classify>(
        &self,
        result: Result<V, E>,
    ) -> Result<Answer<T, V>, Failures<E>>
    where
        B: Overrule<E>,
    {
        let target = self.target.clone();
        let answer = result.map(|value| Answer { target, value });
        answer.map_err(|error| self.fail(error))
    }

    fn fail<E: Classify>(&self, error: E) -> Failures<E>
    where
        B: Overrule<E>,
    {
        let verdict = error.classify();
        let blame = self.overrule.overrule(&error, verdict.into());
        Failures::at(&self.target.gates, Some(error), verdict, blame)
    }

    #[cfg(feature = "stream")]
    pub(crate) fn opened<S, E: Classify>(
        self,
        result: Result<S, E>,
    ) -> Result<Routed<S, T, B>, Failures<E>>
    where
        B: Overrule<E>,
    {
        match result {
            Ok(inner) => Ok(Routed { inner, at: self }),
            Err(error) => Err(self.fail(error)),
        }
    }
}

pin_project! {
    /// An attempt's future, stream or iterator `X`.
    pub struct Routed<X, T, B> {
        #[pin]
        pub(crate) inner: X,
        pub(crate) at: At<T, B>,
    }
}

impl<X, T, V, E, B> AttemptFuture for Routed<X, T, B>
where
    X: AttemptFuture<Output = Result<V, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Output = Result<Answer<T, V>, Failures<E>>;

    fn poll_attempt(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        reporter: &mut Reporter<'_>,
    ) -> Poll<Self::Output> {
        let this = self.project();
        this.inner
            .poll_attempt(cx, reporter)
            .map(|result| this.at.result(result))
    }
}

#[cfg(feature = "stream")]
impl<X, T, V, E, B> backoff_core::stream::Stream for Routed<X, T, B>
where
    X: backoff_core::stream::Stream<Item = Result<V, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Item = Result<Answer<T, V>, Failures<E>>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.project();
        (this.inner.poll_next(cx)).map(|item| Some(this.at.result(item?)))
    }
}

#[cfg(feature = "stream")]
impl<X, T, V, E, B> Iterator for Routed<X, T, B>
where
    X: Iterator<Item = Result<V, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Item = Result<Answer<T, V>, Failures<E>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.at.result(self.inner.next()?))
    }
}

impl<X, T, B> fmt::Debug for Routed<X, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Routed").field(&self.at.target).finish()
    }
}
