//! Streams and iterators that fail over.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use backoff_core::blocking::{self, Sleeper};
use backoff_core::options::{Detailed, Options};
use backoff_core::stream::{Flow, Once, RetryStream, Stream, retry_stream_on};
use backoff_core::{AsPolicy, Attempt, AttemptFuture, Classify, Reporter, Timer};
use pin_project_lite::pin_project;

use crate::answer::Answer;
use crate::blame::Overrule;
use crate::failover::Failover;
use crate::failures::Failures;
use crate::routed::{At, Routed};
use crate::target::Target;

impl<T, B> Failover<T, B> {
    /// Opens a stream at a target, and fails over unseen until its first item. After that it does
    /// so only if it is `.restartable()`, with a marker. Add options, then call `.into_stream()`.
    pub fn retry_stream_on<Tm, P, Op, Fut, S, V, E>(
        &self,
        timer: Tm,
        policy: P,
        mut open: Op,
    ) -> RetryStream<
        Tm,
        Answer<T, V>,
        Failures<E>,
        Flow<Once<impl FnMut(Attempt) -> Opening<Fut, T, B> + use<T, B, Tm, P, Op, Fut, S, V, E>>>,
        impl Options<Failures<E>> + use<T, B, Tm, P, Op, Fut, S, V, E>,
        Detailed<Failures<E>>,
    >
    where
        Tm: Timer,
        P: AsPolicy,
        Op: FnMut(Arc<Target<T>>, Attempt) -> Fut,
        Fut: AttemptFuture<Output = Result<S, E>>,
        S: Stream<Item = Result<V, E>>,
        E: Classify,
        B: Overrule<E>,
    {
        let (route, at) = self.route(policy.as_ref());
        let attempt = move |attempt: Attempt| {
            let at = at(attempt);
            let inner = open(at.target.clone(), attempt);
            let at = Some(at);
            Opening { inner, at }
        };
        retry_stream_on(timer, policy, attempt)
            .gate(route)
            .merge_errors(self.merge())
    }

    /// As [`retry_stream_on`](Self::retry_stream_on), for an iterator. Add options, then
    /// iterate over it.
    pub fn blocking_retry_stream_on<S, P, Op, I, V, E>(
        &self,
        sleeper: S,
        policy: P,
        mut open: Op,
    ) -> blocking::RetryStream<
        S,
        Answer<T, V>,
        Failures<E>,
        Flow<
            Once<
                impl FnMut(Attempt) -> Opened<I::IntoIter, T, E, B> + use<T, B, S, P, Op, I, V, E>,
            >,
        >,
        impl Options<Failures<E>> + use<T, B, S, P, Op, I, V, E>,
        Detailed<Failures<E>>,
    >
    where
        S: Sleeper,
        P: AsPolicy,
        Op: FnMut(Arc<Target<T>>, Attempt) -> Result<I, E>,
        I: IntoIterator<Item = Result<V, E>>,
        E: Classify,
        B: Overrule<E>,
    {
        let (route, at) = self.route(policy.as_ref());
        let attempt = move |attempt: Attempt| {
            let at = at(attempt);
            let items = open(at.target.clone(), attempt);
            at.opened(items.map(I::into_iter))
        };
        blocking::retry_stream_on(sleeper, policy, attempt)
            .gate(route)
            .merge_errors(self.merge())
    }
}

type Opened<X, T, E, B> = Result<Routed<X, T, B>, Failures<E>>;

pin_project! {
    /// The future that opens an attempt's stream.
    pub struct Opening<Fut, T, B> {
        #[pin]
        inner: Fut,
        at: Option<At<T, B>>,
    }
}

impl<Fut, S, T, E, B> AttemptFuture for Opening<Fut, T, B>
where
    Fut: AttemptFuture<Output = Result<S, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Output = Opened<S, T, E, B>;

    fn poll_attempt(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        reporter: &mut Reporter<'_>,
    ) -> Poll<Self::Output> {
        let this = self.project();
        let result = ready!(this.inner.poll_attempt(cx, reporter));
        let at = this.at.take().expect("a future completes once");
        Poll::Ready(at.opened(result))
    }
}

impl<Fut, T, B> fmt::Debug for Opening<Fut, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opening").finish_non_exhaustive()
    }
}
