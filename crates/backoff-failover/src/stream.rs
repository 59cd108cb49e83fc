//! Streams and iterators that fail over.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use backoff_core::blocking::{self, Sleeper};
use backoff_core::options::{Detailed, Options};
use backoff_core::stream::{Flow, Once, RetryStream, Stream, retry_stream_on};
use backoff_core::{AsPolicy, Attempt, Classify, Reason, Timer};
use pin_project_lite::pin_project;

use crate::answer::Answer;
use crate::blame::Overrule;
use crate::failover::{Failover, failing};
use crate::failures::Failures;
use crate::target::Target;
use crate::tried::{Tried, Usher};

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
        Flow<
            Once<impl FnMut(Attempt) -> Opening<Fut, T, E, B> + use<T, B, Tm, P, Op, Fut, S, V, E>>,
        >,
        impl Options<Failures<E>> + use<T, B, Tm, P, Op, Fut, S, V, E>,
        Detailed<Failures<E>>,
    >
    where
        Tm: Timer,
        P: AsPolicy,
        Op: FnMut(Arc<Target<T>>, Attempt) -> Fut,
        Fut: Future<Output = Result<S, E>>,
        S: Stream<Item = Result<V, E>>,
        E: Classify,
        B: Overrule<E>,
    {
        let (route, usher) = self.route(*policy.as_ref());
        let attempt = move |attempt| {
            let usher = usher();
            let inner = open(usher.target.clone(), attempt);
            let usher = Some(usher);
            Opening { inner, usher }
        };
        retry_stream_on(timer, policy, attempt)
            .timeout_error(failing(&route, Reason::Timeout))
            .cut_error(failing(&route, Reason::StreamIncomplete))
            .gate(route)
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
        let (route, usher) = self.route(*policy.as_ref());
        let attempt = move |attempt| {
            let usher = usher();
            let items = open(usher.target.clone(), attempt);
            usher.opened(items.map(I::into_iter))
        };
        blocking::retry_stream_on(sleeper, policy, attempt)
            .cut_error(failing(&route, Reason::StreamIncomplete))
            .gate(route)
    }
}

type Opened<X, T, E, B> = Result<Tried<X, T, E, B>, Failures<E>>;

pin_project! {
    /// The future that opens an attempt's stream.
    pub struct Opening<Fut, T, E, B> {
        #[pin]
        inner: Fut,
        usher: Option<Usher<T, E, B>>,
    }
}

impl<Fut, S, T, E, B> Future for Opening<Fut, T, E, B>
where
    Fut: Future<Output = Result<S, E>>,
    E: Classify,
    B: Overrule<E>,
{
    type Output = Opened<S, T, E, B>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let result = ready!(this.inner.poll(cx));
        let usher = this.usher.take().expect("a future completes once");
        Poll::Ready(usher.opened(result))
    }
}

impl<Fut, T, E, B> fmt::Debug for Opening<Fut, T, E, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opening").finish_non_exhaustive()
    }
}
