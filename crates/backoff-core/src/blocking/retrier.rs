//! The blocking loop form.

use super::{CancelSignal, Sleeper};
use crate::driver::Driver;
use crate::looped::{Looped, Stage, loop_methods};
use crate::options::stack::Stack;
use crate::options::*;
use crate::{AsPolicy, Policy};

/// The blocking loop form: the caller makes each attempt, and hands over each error.
///
/// The call, and so its deadline, begins when the retrier is made, or at [`ready`](Self::ready).
/// For `O` and `M`, see [`options`](crate::options). `W` is its [`CancelSignal`].
#[must_use]
pub struct Retrier<S, E, O = &'static Policy, M = Plain, W = ()>(Looped<S, E, O, M, W>);

impl<S: Sleeper + Default, E, P: AsPolicy> Retrier<S, E, P> {
    /// Begins a call under `policy`.
    pub fn new(policy: P) -> Self {
        Self::on(S::default(), policy)
    }
}

impl<S: Sleeper, E, P: AsPolicy> Retrier<S, E, P> {
    /// Begins a call under `policy`, on any [`Sleeper`].
    pub fn on(sleeper: S, policy: P) -> Self {
        Self(Looped::begin(Driver::new(sleeper, policy)))
    }
}

impl<S: Sleeper, E, O: Stack<E>, M, W> Retrier<S, E, O, M, W> {
    shared_options!(Retrier<S, E>);
    blocking_options!(Retrier<S, E>);
    loop_methods!(S: Sleeper);
}

impl<S: Sleeper, E, O, M: Output<E>, W: CancelSignal> Retrier<S, E, O, M, W> {
    /// Takes a failed attempt's error, and either blocks until the next may be made or returns it.
    pub fn wait(&mut self, error: E) -> Result<(), M::Error>
    where
        O: Options<E>,
    {
        self.0.stage = Stage::Idle;
        self.0.driver.retry(error)?;
        self.0.stage = Stage::Waited;
        Ok(())
    }

    /// Blocks until an attempt may be made.
    ///
    /// Call it before a call's first attempt with `.throttle`, `.cancel_on` or `.timeout`, or to
    /// reuse the retrier. Unless a retry is pending, it begins a new call: the count and the
    /// deadline start again. Straight after [`wait`](Self::wait) it does nothing.
    pub fn ready(&mut self) -> Result<(), M::Error>
    where
        O: Options<E>,
    {
        if self.0.prepare().is_some() {
            self.0.driver.turn(None)?;
        }
        Ok(())
    }
}

opaque_debug!(Retrier<S, E, O, M, W>);
