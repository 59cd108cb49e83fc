//! The blocking loop form.

use super::{CancelSignal, Sleeper};
use crate::call::{CallOption, Failure};
use crate::drive::driver::Driver;
use crate::drive::looped::{Looped, loop_methods};
#[cfg(feature = "std")]
use crate::options::settings::Settings;
use crate::options::*;
use crate::policy::{AsPolicy, Policy};

/// The blocking loop form: the caller makes each attempt, and hands over each error.
///
/// The call, and so its deadline, begins when the retrier is made, or at [`ready`](Self::ready).
/// For `O` and `M`, see [`options`](crate::options). `W` is its [`CancelSignal`].
#[must_use]
pub struct Retrier<S, E, O = &'static Policy, M = Plain, W = ()> {
    looped: Looped<S, E, O, M, W>,
}

impl<S: Sleeper + Default, E, P: AsPolicy> Retrier<S, E, P> {
    /// Begins a call under `policy`.
    pub fn new(policy: P) -> Self {
        Self::on(S::default(), policy)
    }
}

#[cfg(feature = "std")]
impl<S: Sleeper + Default, E: core::fmt::Display> Retrier<S, E, Policy> {
    /// Begins a call under [`Settings`]. The error is a [`Stopped`](crate::Stopped).
    pub fn with(
        settings: &Settings,
    ) -> Retrier<S, E, With<Policy, Applied<'static, E>>, Detailed<E>> {
        Self::new(*settings.policy()).options_of(settings)
    }
}

impl<S: Sleeper, E, P: AsPolicy> Retrier<S, E, P> {
    /// Begins a call under `policy`, on any [`Sleeper`].
    pub fn on(sleeper: S, policy: P) -> Self {
        Self::begin(Driver::new(sleeper, policy))
    }
}

impl<S: Sleeper, E, O: CallOption<E>, M: Output<E>, W> Retrier<S, E, O, M, W> {
    shared_options!(Retrier<S, E>);
    blocking_options!(Retrier<S, E>);
    loop_methods!(S: Sleeper);

    /// Begins a new call, whatever became of the last: the count and the deadline start again.
    /// Unlike [`succeeded`](Self::succeeded), it tells the gates of no success.
    pub fn restart(&mut self) {
        self.looped.restart();
    }

    fn begin(driver: Driver<S, O, M, W>) -> Self {
        let looped = Looped::begin(driver);
        Self { looped }
    }
}

impl<S: Sleeper, E, O, M: Output<E>, W: CancelSignal> Retrier<S, E, O, M, W> {
    /// Takes a failed attempt's error, and either blocks until the next may be made or returns it.
    pub fn wait(&mut self, error: E) -> Result<(), M::Error>
    where
        O: Options<E>,
    {
        let driver = &mut self.looped.driver;
        let wait = driver.failed(self.looped.flight.take(), Failure::Error(error));
        let turn = wait.and_then(|wait| driver.turn(Some(wait)));
        self.looped.waited(turn.as_ref().ok().map(|it| it.1), true);
        turn.map(drop)
    }

    /// Blocks until an attempt may be made.
    ///
    /// Call it before a call's first attempt with a gate, `.cancel_on` or `.timeout`, or to reuse
    /// the retrier. Unless a retry is pending, it begins a new call: the count and the deadline
    /// start again. Straight after [`wait`](Self::wait) it does nothing, and later it only asks
    /// the gates again: to be sure of a new call, use [`restart`](Self::restart).
    pub fn ready(&mut self) -> Result<(), M::Error>
    where
        O: Options<E>,
    {
        if !self.looped.prepare() {
            return Ok(());
        }
        let turn = self.looped.driver.turn(None);
        self.looped.waited(turn.as_ref().ok().map(|it| it.1), false);
        turn.map(drop)
    }
}

opaque_debug!(Retrier<S, E, O, M, W>);
