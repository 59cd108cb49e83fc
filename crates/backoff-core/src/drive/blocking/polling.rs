//! The blocking closure form, with `.until`.

use super::operation::Operation;
use super::{CancelSignal, Retrying, Sleeper};
use crate::drive::Costed;
use crate::drive::unfinished::{Readiness, Unfinished};
use crate::options::*;

/// A blocking call that polls until its value is ready: add more options, then
/// [`call`](Self::call) it. [`Retrying::until`] makes one.
#[must_use = "a call is made only by `.call()`"]
pub struct Polling<S, Op, E, U, O, M, W> {
    call: Retrying<S, Op, E, O, M, W>,
    is_ready: U,
}

impl<S: Sleeper, Op, E, O, M, W> Retrying<S, Op, E, O, M, W> {
    /// Polls: a value for which `is_ready` is false is retried, as a failure would be.
    ///
    /// It spends the policy's count, but gates take it for a success. If the retries end first,
    /// the error is an [`Unfinished`](crate::Unfinished), which holds the last value.
    pub fn until<V, F>(self, is_ready: F) -> Polling<S, Op, E, F, O, Detailed<E>, W>
    where
        Op: Operation<Output = Result<V, E>>,
        F: FnMut(&V) -> bool,
    {
        Polling::new(self.detailed(), is_ready)
    }
}

impl<S: Sleeper, Op, E, U, O, M, W> Polling<S, Op, E, U, O, M, W> {
    shared_options!(Polling<S, Op, E, U>);
    blocking_options!(Polling<S, Op, E, U>);

    /// As [`Retrying::actual_cost`]. A value that is not ready has a cost too.
    pub fn actual_cost<V, F>(self, cost: F) -> Polling<S, Costed<Op, F>, E, U, O, M, W>
    where
        Op: Operation<Output = Result<V, E>>,
        F: FnMut(&V) -> Option<u64>,
    {
        Polling::new(self.call.actual_cost(cost), self.is_ready)
    }

    /// Waits on another sleeper, such as a test's `ManualClock`.
    pub fn timer<S2: Sleeper>(self, sleeper: S2) -> Polling<S2, Op, E, U, O, M, W> {
        Polling::new(self.call.timer(sleeper), self.is_ready)
    }

    const fn new(call: Retrying<S, Op, E, O, M, W>, is_ready: U) -> Self {
        Self { call, is_ready }
    }

    fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Polling<S, Op, E, U, O2, M2, W2> {
        Polling::new(self.call.map(change), self.is_ready)
    }
}

impl<S: Sleeper, Op, E, U, O, W> Polling<S, Op, E, U, O, Detailed<E>, W> {
    /// Makes attempts until a value is ready or the retries stop.
    pub fn call<V>(self) -> Result<V, Unfinished<V, E>>
    where
        Op: Operation<Output = Result<V, E>>,
        U: FnMut(&V) -> bool,
        O: Options<E>,
        W: CancelSignal,
    {
        let mut readiness = Readiness::new(self.is_ready);
        let result = self.call.call_until(|value| readiness.accept(value));
        result.map_err(|stopped| Unfinished::new(readiness.last, stopped))
    }
}

opaque_debug!(Polling<S, Op, E, U, O, M, W>);
