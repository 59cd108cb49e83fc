use core::time::Duration;

use super::{Clock, Sleeper};

/// An async runtime's clock and sleep: all that an adapter supplies.
///
/// Core yields for a zero wait and never ends one of 584 years or more, so `sleep` sees neither.
/// One call holds at most one `Sleep` at a time.
pub trait Timer: Clock {
    /// The future of one wait. Its output is ignored.
    type Sleep: Future;

    /// Begins a wait. It must not panic or end early, however long `wait` is.
    fn sleep(&mut self, wait: Duration) -> Self::Sleep;
}

/// A clock and a closure: a [`Timer`] if the closure returns a future, and a blocking
/// [`Sleeper`] if it returns nothing.
///
/// ```
/// use backoff_core::{FastRng, NoClock, Policy, Reason, SleepFn, blocking};
///
/// let mut waits = Vec::new();
/// let sleeper = SleepFn::new(NoClock, |wait| waits.push(wait));
/// let result = blocking::retry_on(sleeper, &Policy::DEFAULT, |_| Err::<(), _>(Reason::Network))
///     .rng(FastRng::with_seed(7))
///     .call();
/// assert_eq!((result, waits.len()), (Err(Reason::Network), 2));
/// ```
#[derive(Clone)]
pub struct SleepFn<C, F> {
    clock: C,
    sleep: F,
}

impl<C: Clock, F> SleepFn<C, F> {
    /// Reads time from `clock`, and waits by calling `sleep`.
    pub const fn new<R>(clock: C, sleep: F) -> Self
    where
        F: FnMut(Duration) -> R,
    {
        Self { clock, sleep }
    }
}

impl<C: Clock, F> Clock for SleepFn<C, F> {
    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn count_wait(&mut self, wait: Duration) {
        self.clock.count_wait(wait);
    }
}

impl<C: Clock, F: FnMut(Duration) -> S, S: Future> Timer for SleepFn<C, F> {
    type Sleep = S;

    fn sleep(&mut self, wait: Duration) -> S {
        (self.sleep)(wait)
    }
}

impl<C: Clock, F: FnMut(Duration)> Sleeper for SleepFn<C, F> {
    fn sleep(&mut self, wait: Duration) {
        (self.sleep)(wait);
    }
}

opaque_debug!(SleepFn<C, F>);
