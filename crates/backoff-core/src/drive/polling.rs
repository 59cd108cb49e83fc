//! The async closure form, with `.until`.

use core::pin::Pin;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::operation::{Costed, Operation};
use super::retrying::Retrying;
use super::unfinished::{Readiness, Unfinished};
use crate::call::AttemptFuture;
use crate::options::*;
use crate::time::Timer;

pin_project! {
    /// An async call that polls until its value is ready: add more options, then await it.
    /// [`Retrying::until`] makes one.
    #[must_use = "a call is made only when it is awaited"]
    pub struct Polling<T: Timer, Op, Fut, V, U, O, M, W: Room> {
        #[pin]
        call: Retrying<T, Op, Fut, O, M, W>,
        readiness: Readiness<V, U>,
    }
}

impl<T: Timer, Op, Fut, V, E, O, M, W: Room> Retrying<T, Op, Fut, O, M, W>
where
    Fut: AttemptFuture<Output = Result<V, E>>,
{
    /// Polls: a value for which `is_ready` is false is retried, as a failure would be.
    ///
    /// It spends the policy's count, but gates take it for a success. If the retries end first,
    /// the error is an [`Unfinished`](crate::Unfinished), which holds the last value.
    pub fn until<F: FnMut(&V) -> bool>(
        self,
        is_ready: F,
    ) -> Polling<T, Op, Fut, V, F, O, Detailed<E>, W> {
        let (call, readiness) = (self.detailed(), Readiness::new(is_ready));
        Polling { call, readiness }
    }
}

impl<T: Timer, Op, Fut, V, E, U, O, M, W: Room> Polling<T, Op, Fut, V, U, O, M, W>
where
    Fut: AttemptFuture<Output = Result<V, E>>,
{
    shared_options!(Polling<T, Op, Fut, V, U>);
    async_options!(Polling<T, Op, Fut, V, U>);

    /// As [`Retrying::actual_cost`]. A value that is not ready has a cost too.
    pub fn actual_cost<F: FnMut(&V) -> Option<u64>>(
        self,
        cost: F,
    ) -> Polling<T, Costed<Op, F>, Fut, V, U, O, M, W> {
        let (call, readiness) = (self.call.actual_cost(cost), self.readiness);
        Polling { call, readiness }
    }

    /// Waits on another timer, such as a test's `ManualClock`. Put it before the timeouts.
    pub fn timer<T2: Timer>(self, timer: T2) -> Polling<T2, Op, Fut, V, U, O, M, W> {
        let (call, readiness) = (self.call.timer(timer), self.readiness);
        Polling { call, readiness }
    }

    fn map<O2, M2, W2: Room>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Polling<T, Op, Fut, V, U, O2, M2, W2> {
        let (call, readiness) = (self.call.map(change), self.readiness);
        Polling { call, readiness }
    }
}

impl<T, Op, Fut, V, E, U, O, W> Future for Polling<T, Op, Fut, V, U, O, Detailed<E>, W>
where
    T: Timer,
    Op: Operation<Future = Fut>,
    Fut: AttemptFuture<Output = Result<V, E>>,
    U: FnMut(&V) -> bool,
    O: Options<E>,
    W: Watch<T::Sleep>,
{
    type Output = Result<V, Unfinished<V, E>>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let result = this.call.poll_until(cx, |it| this.readiness.accept(it));
        result.map_err(|stopped| Unfinished::new(this.readiness.last.take(), stopped))
    }
}

opaque_debug!(Polling<T: Timer, Op, Fut, V, U, O, M, W: Room>);
