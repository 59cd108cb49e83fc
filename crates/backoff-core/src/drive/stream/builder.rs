//! The async stream's builder.

use core::marker::PhantomData;
use core::time::Duration;

use super::idle::Idle;
use futures_core::Stream;

use super::completion::Completion;
use super::poll::Retried;
use super::preamble::Hold;
use super::source::Source;
use super::tab::Tab;
use super::{CompleteWhen, Flow, Once, Restart, Resume, stream_options};
use crate::call::{Attempt, AttemptFuture};
use crate::drive::driver::Driver;
use crate::options::*;
use crate::policy::{AsPolicy, Policy};
use crate::time::Timer;

/// Retries a stream on any [`Timer`]. Each adapter's `retry_stream` is this, with its own.
pub fn retry_stream_on<T, P, Op, Fut, S, V, E>(
    timer: T,
    policy: P,
    open: Op,
) -> RetryStream<T, V, E, Flow<Once<Op>>, P>
where
    T: Timer,
    P: AsPolicy,
    Op: FnMut(Attempt) -> Fut,
    Fut: AttemptFuture<Output = Result<S, E>>,
    S: Stream<Item = Result<V, E>>,
{
    RetryStream::new(
        Driver::new(timer, policy),
        Flow::new(Once(open), (), (), ()),
        Idle::always(None),
    )
}

/// Resumes a stream on any [`Timer`]. Each adapter's `resume_stream` is this, with its own.
pub fn resume_stream_on<T, P, C, Op, A, Fut, S, V, E>(
    timer: T,
    policy: P,
    cursor: C,
    open: Op,
    advance: A,
) -> RetryStream<T, V, E, Flow<Resume<Op, C, A>>, P>
where
    T: Timer,
    P: AsPolicy,
    C: Clone,
    Op: FnMut(Attempt, C) -> Fut,
    Fut: AttemptFuture<Output = Result<S, E>>,
    S: Stream<Item = Result<V, E>>,
    A: FnMut(&mut C, &V),
{
    let flow = Flow::new(Resume::new(cursor, open, advance), (), (), ());
    RetryStream::new(Driver::new(timer, policy), flow, Idle::always(None))
}

/// A retried stream of `Result<V, E>`: add options, then call [`into_stream`](Self::into_stream).
///
/// `F` holds its stream options. For `O`, `M` and `W`, see [`options`](crate::options).
#[must_use = "nothing is opened until `.into_stream()` is polled"]
pub struct RetryStream<T, V, E, F, O = &'static Policy, M = Plain, W = ()> {
    driver: Driver<T, O, M, W>,
    flow: F,
    idle: Idle,
    items: PhantomData<fn() -> Result<V, E>>,
}

impl<T: Timer, V, E, Fl, O, M, W> RetryStream<T, V, E, Fl, O, M, W> {
    shared_options!(RetryStream<T, V, E, Fl>);
    async_options!(RetryStream<T, V, E, Fl>);

    /// Makes `limit` of silence a failure, for [`Reason::Timeout`](crate::Reason).
    ///
    /// Silence counts from when the consumer asks for an item and none is ready, so a slow
    /// consumer is not silence. Opening counts too. The error becomes [`Stopped`](crate::Stopped).
    pub fn idle_timeout(
        mut self,
        limit: impl Into<Option<Duration>>,
    ) -> RetryStream<T, V, E, Fl, O, Detailed<E>, Alarm<W, T::Sleep>> {
        self.idle = Idle::always(limit.into());
        self.map(|o, _, w| (o, Detailed::new(), Alarm::new(w)))
    }

    /// As [`idle_timeout`](Self::idle_timeout), but only once an attempt has committed, which is where
    /// `.attempt_timeout` ends. The later of the two replaces the earlier.
    pub fn stall_timeout(
        self,
        limit: impl Into<Option<Duration>>,
    ) -> RetryStream<T, V, E, Fl, O, Detailed<E>, Alarm<W, T::Sleep>> {
        let mut stream = self.idle_timeout(limit);
        stream.idle.before_commit = None;
        stream
    }

    /// Waits on another timer, such as a test's `ManualClock`. Put it before the timeouts.
    pub fn timer<T2: Timer>(self, timer: T2) -> RetryStream<T2, V, E, Fl, O, M, W> {
        RetryStream::new(self.driver.with_timer(timer), self.flow, self.idle)
    }

    const fn new(driver: Driver<T, O, M, W>, flow: Fl, idle: Idle) -> Self {
        Self {
            driver,
            flow,
            idle,
            items: PhantomData,
        }
    }

    fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> RetryStream<T, V, E, Fl, O2, M2, W2> {
        RetryStream::new(self.driver.map(change), self.flow, self.idle)
    }

    fn map_flow<F2>(self, change: impl FnOnce(Fl) -> F2) -> RetryStream<T, V, E, F2, O, M, W> {
        RetryStream::new(self.driver, change(self.flow), self.idle)
    }
}

impl<T: Timer, V, E, Src, H, K, Q, O, M, W> RetryStream<T, V, E, Flow<Src, H, K, Q>, O, M, W> {
    stream_options!(RetryStream<T, V, E>);

    /// The stream. **Pin it to call `.next()`,** as in `let mut items = pin!(..into_stream());`.
    /// Otherwise the compiler says at length that something "cannot be unpinned".
    ///
    /// An error is its last item. It reads ahead only to hold preamble, and dropping it drops the
    /// open stream.
    pub fn into_stream<Fut, S, Item, Error>(self) -> impl Stream<Item = Result<Item, Error>>
    where
        Src: Source<V, Opened = Fut, Item = Item>,
        Fut: AttemptFuture<Output = Result<S, E>>,
        S: Stream<Item = Result<V, E>>,
        H: Hold<V>,
        K: Completion<V>,
        Q: Tab<V>,
        O: Options<E>,
        M: Output<E, Error = Error>,
        W: Watch<T::Sleep>,
    {
        Retried::new(self.driver, self.flow, self.idle)
    }
}

impl<T: Timer, V, E, Op, H, K, Q, O, M, W> RetryStream<T, V, E, Flow<Once<Op>, H, K, Q>, O, M, W> {
    stream_options!(once RetryStream<T, V, E>);
}

impl<T, V, E, Op, C, A, H, K, Q, O, M, W>
    RetryStream<T, V, E, Flow<Resume<Op, C, A>, H, K, Q>, O, M, W>
{
    stream_options!(resume);
}

opaque_debug!(RetryStream<T, V, E, F, O, M, W>);
