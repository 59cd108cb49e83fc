use core::task::Waker;
use core::time::Duration;

use crate::{Clock, Stop};

/// A clock and a blocking sleep: all that a blocking adapter supplies.
pub trait Sleeper: Clock {
    /// Blocks for `wait`, which may be zero or `Duration::MAX`. It must not panic or end early.
    fn sleep(&mut self, wait: Duration);

    /// Blocks for at most `wait`, and returns how much of it is left.
    ///
    /// Cancellable and throttled waits use this, and check for news each time it returns. It must
    /// return when [`waker`](Self::waker) is woken or the signal fires. By default it sleeps for
    /// up to 10 ms, which suits a sleeper that cannot be woken.
    fn park(&mut self, wait: Duration) -> Duration {
        let slice = wait.min(Duration::from_millis(10));
        self.sleep(slice);
        wait.saturating_sub(slice)
    }

    /// A waker that makes [`park`](Self::park) return.
    fn waker(&self) -> Waker {
        Waker::noop().clone()
    }
}

/// Cancels a blocking call, as `backoff-blocking`'s `CancelToken` does.
pub trait CancelSignal {
    /// Whether the call should end.
    fn is_cancelled(&self) -> bool;

    /// Runs `wait`, during which a cancellation must make [`Sleeper::park`] return.
    /// The default is enough for a sleeper that parks in slices.
    fn while_waiting<R>(&self, wait: impl FnOnce() -> R) -> R {
        wait()
    }
}

impl<X: CancelSignal> CancelSignal for &X {
    fn is_cancelled(&self) -> bool {
        X::is_cancelled(self)
    }

    fn while_waiting<R>(&self, wait: impl FnOnce() -> R) -> R {
        X::while_waiting(self, wait)
    }
}

/// Never cancelled.
impl CancelSignal for () {
    #[inline]
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Cancelled when either is.
impl<A: CancelSignal, B: CancelSignal> CancelSignal for (A, B) {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled() || self.1.is_cancelled()
    }

    fn while_waiting<R>(&self, wait: impl FnOnce() -> R) -> R {
        self.0.while_waiting(|| self.1.while_waiting(wait))
    }
}

/// Blocks on `sleeper`, unless `signal` is cancelled first: then it returns [`Stop::Cancelled`].
pub fn sleep_on(
    mut sleeper: impl Sleeper,
    wait: Duration,
    signal: impl CancelSignal,
) -> Result<(), Stop> {
    sleep_unless_cancelled(&mut sleeper, wait, &signal)
}

pub(super) fn sleep_unless_cancelled(
    sleeper: &mut impl Sleeper,
    wait: Duration,
    signal: &impl CancelSignal,
) -> Result<(), Stop> {
    signal.while_waiting(|| {
        let mut left = wait;
        loop {
            check(signal)?;
            left = sleeper.park(left);
            if left.is_zero() {
                return check(signal);
            }
        }
    })
}

#[inline]
pub(super) fn check(signal: &impl CancelSignal) -> Result<(), Stop> {
    if signal.is_cancelled() {
        Err(Stop::Cancelled)
    } else {
        Ok(())
    }
}
