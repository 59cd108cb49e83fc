use core::time::Duration;

use crate::failure::Stop;
use crate::time::Sleeper;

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
    park_until(&mut sleeper, wait, &signal, || false);
    if signal.is_cancelled() {
        return Err(Stop::Cancelled);
    }
    Ok(())
}

/// Blocks for `wait`, or until `signal` is cancelled or `is_over` is true.
pub(super) fn park_until(
    sleeper: &mut impl Sleeper,
    mut wait: Duration,
    signal: &impl CancelSignal,
    mut is_over: impl FnMut() -> bool,
) {
    signal.while_waiting(|| {
        while !signal.is_cancelled() && !is_over() {
            wait = sleeper.park(wait);
            if wait.is_zero() {
                break;
            }
        }
    });
}
