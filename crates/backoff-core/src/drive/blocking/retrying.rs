//! The blocking closure form.

use core::marker::PhantomData;

use super::cancel::CancelSignal;
use super::operation::Operation;
use crate::call::{Attempt, Failure};
use crate::drive::Costed;
use crate::drive::driver::Driver;
use crate::options::*;
use crate::policy::{AsPolicy, Policy};
use crate::time::Sleeper;

/// Retries a blocking operation on any [`Sleeper`].
pub fn retry_on<S, P, Op, V, E>(sleeper: S, policy: P, operation: Op) -> Retrying<S, Op, E, P>
where
    S: Sleeper,
    P: AsPolicy,
    Op: FnMut(Attempt) -> Result<V, E>,
{
    Retrying::new(Driver::new(sleeper, policy), operation)
}

/// A retried blocking call: add options, then [`call`](Self::call) it.
///
/// For `O` and `M`, see [`options`](crate::options). `W` is its [`CancelSignal`].
#[must_use = "a call is made only by `.call()`"]
pub struct Retrying<S, Op, E, O = &'static Policy, M = Plain, W = ()> {
    driver: Driver<S, O, M, W>,
    operation: Op,
    error: PhantomData<fn() -> E>,
}

impl<S: Sleeper, Op, E, O, M, W> Retrying<S, Op, E, O, M, W> {
    shared_options!(Retrying<S, Op, E>);
    blocking_options!(Retrying<S, Op, E>);

    /// Reads from a value what its attempt really cost. The difference from `.cost` goes back to a
    /// throttle's known limits, or is owed to them. With `None` the estimate stands.
    pub fn actual_cost<V, F>(self, cost: F) -> Retrying<S, Costed<Op, F>, E, O, M, W>
    where
        Op: Operation<Output = Result<V, E>>,
        F: FnMut(&V) -> Option<u64>,
    {
        Retrying::new(self.driver, Costed(self.operation, cost))
    }

    /// Waits on another sleeper, such as a test's `ManualClock`.
    pub fn timer<S2: Sleeper>(self, sleeper: S2) -> Retrying<S2, Op, E, O, M, W> {
        Retrying::new(self.driver.with_timer(sleeper), self.operation)
    }

    /// Makes attempts until one succeeds or the retries stop.
    pub fn call<V>(self) -> Result<V, M::Error>
    where
        Op: Operation<Output = Result<V, E>>,
        O: Options<E>,
        M: Output<E>,
        W: CancelSignal,
    {
        self.call_until(Some)
    }

    /// Runs the call until `accept` returns the value of an attempt.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn call_until<V>(
        mut self,
        mut accept: impl FnMut(V) -> Option<V>,
    ) -> Result<V, M::Error>
    where
        Op: Operation<Output = Result<V, E>>,
        O: Options<E>,
        M: Output<E>,
        W: CancelSignal,
    {
        let driver = &mut self.driver;
        driver.call().begin();
        let (mut attempt, mut flight) = driver.turn(None)?;
        loop {
            let (result, actual_cost) = {
                let _entered = driver.call().enter();
                self.operation.run(attempt)
            };
            let failure = match result.map(&mut accept) {
                Ok(Some(value)) => {
                    driver.call().succeed(&flight, actual_cost);
                    return Ok(value);
                }
                Ok(None) => Failure::NotReady { actual_cost },
                Err(error) => Failure::Error(error),
            };
            let wait = driver.failed(Some(flight), failure)?;
            (attempt, flight) = driver.turn(Some(wait))?;
        }
    }

    fn new(driver: Driver<S, O, M, W>, operation: Op) -> Self {
        Self {
            driver,
            operation,
            error: PhantomData,
        }
    }

    pub(super) fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Retrying<S, Op, E, O2, M2, W2> {
        Retrying::new(self.driver.map(change), self.operation)
    }
}

opaque_debug!(Retrying<S, Op, E, O, M, W>);
