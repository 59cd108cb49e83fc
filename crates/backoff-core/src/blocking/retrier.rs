//! The blocking loop form.

use core::marker::PhantomData;

use super::{CancelSignal, Sleeper};
use crate::driver::Driver;
use crate::options::stack::Stack;
use crate::options::*;
use crate::{Attempt, Policy};

/// The blocking loop form: the caller makes each attempt, and hands over each error.
///
/// The call, and so its deadline, begins when the retrier is made.
/// For `O` and `M`, see [`options`](crate::options). `W` is its [`CancelSignal`].
#[must_use]
pub struct Retrier<S, E, O = &'static Policy, M = Plain, W = ()> {
    driver: Driver<S, O, M, W>,
    error: PhantomData<fn(E)>,
}

impl<S: Sleeper + Default, E, P: AsRef<Policy>> Retrier<S, E, P> {
    /// Begins a call under `policy`.
    pub fn new(policy: P) -> Self {
        Self::on(S::default(), policy)
    }
}

impl<S: Sleeper, E, P: AsRef<Policy>> Retrier<S, E, P> {
    /// Begins a call under `policy`, on any [`Sleeper`].
    pub fn on(sleeper: S, policy: P) -> Self {
        Self::begin(Driver::new(sleeper, policy))
    }
}

impl<S: Sleeper, E, O: Stack<E>, M, W> Retrier<S, E, O, M, W> {
    shared_options!(Retrier<S, E>);
    blocking_options!(Retrier<S, E>);

    /// Waits on another sleeper, such as a test's `ManualClock`.
    pub fn timer<S2: Sleeper>(self, sleeper: S2) -> Retrier<S2, E, O, M, W> {
        Retrier::begin(self.driver.with_timer(sleeper))
    }

    /// The number and the remaining time of the attempt to make now.
    #[must_use]
    pub fn attempt(&self) -> Attempt {
        self.driver.run.attempt(&self.driver.timer)
    }

    fn map<O2: Stack<E>, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Retrier<S, E, O2, M2, W2> {
        Retrier::begin(self.driver.map(change))
    }

    fn begin(mut driver: Driver<S, O, M, W>) -> Self {
        driver.run.restart(&driver.timer);
        let error = PhantomData;
        Self { driver, error }
    }
}

impl<S: Sleeper, E, O, M: Output<E>, W: CancelSignal> Retrier<S, E, O, M, W> {
    /// Takes a failed attempt's error, and either blocks until the next may be made or returns it.
    pub fn wait(&mut self, error: E) -> Result<(), M::Error>
    where
        O: Options<E>,
    {
        self.driver.retry(error).map(drop)
    }

    /// Blocks until the first attempt may be made: needed only with `.throttle`, `.cancel_on` or
    /// `.timeout`, since [`wait`](Self::wait) covers the later ones.
    pub fn ready(&mut self) -> Result<(), M::Error>
    where
        O: Options<E>,
    {
        self.driver.turn(None).map(drop)
    }

    /// Reports a success to the budget and the throttle, and begins a new call: the count and
    /// the deadline start again.
    pub fn succeeded(&mut self)
    where
        O: Options<E>,
    {
        self.driver.run.succeed_and_restart(&self.driver.timer);
    }
}

opaque_debug!(Retrier<S, E, O, M, W>);
