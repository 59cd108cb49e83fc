//! Waits on an embedded-hal `DelayNs`: [`Delay`] for a blocking one, [`AsyncDelay`] for an async one.
//!
//! A `DelayNs` cannot tell the time, so each takes a [`Clock`] too. [`NoClock`](struct@crate::NoClock)
//! will do. Waits that are too long for a 32-bit argument are split.

use core::cell::RefCell;
use core::iter;
use core::time::Duration;

use crate::time::{Clock, SleepFn, Sleeper, Timer};

/// A clock and a blocking `DelayNs`, as a [`Sleeper`].
///
/// ```
/// use backoff_core::{FastRng, NoClock, Policy, blocking, hal::Delay};
/// use embedded_hal::{delay::DelayNs, i2c::I2c};
///
/// fn wake<B: I2c>(bus: &mut B, delay: &mut impl DelayNs, seed: u64) -> Result<(), B::Error> {
///     blocking::retry_on(Delay::new(NoClock, delay), &Policy::DEFAULT, |_| bus.write(0x48, &[1]))
///         .any_error()
///         .rng(FastRng::with_seed(seed))
///         .call()
/// }
/// ```
#[derive(Clone)]
pub struct Delay<C, D> {
    clock: C,
    delay: D,
}

impl<C: Clock, D: embedded_hal::delay::DelayNs> Delay<C, D> {
    /// Reads time from `clock`, and waits on `delay`, which may be a `&mut`.
    pub const fn new(clock: C, delay: D) -> Self {
        Self { clock, delay }
    }
}

impl<C: Clock, D> Clock for Delay<C, D> {
    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn count_wait(&mut self, wait: Duration) {
        self.clock.count_wait(wait);
    }
}

impl<C: Clock, D: embedded_hal::delay::DelayNs> Sleeper for Delay<C, D> {
    fn sleep(&mut self, wait: Duration) {
        for piece in pieces(wait) {
            match piece {
                Piece::Millis(millis) => self.delay.delay_ms(millis),
                Piece::Nanos(nanos) => self.delay.delay_ns(nanos),
            }
        }
    }
}

opaque_debug!(Delay<C, D>);

/// Holds an async `DelayNs`, and lends it to one call at a time as a [`Timer`].
///
/// A delay's future borrows the delay, so something that outlives the call has to own it.
///
/// ```
/// use backoff_core::{FastRng, NoClock, Policy, Reason, hal::AsyncDelay, retry_on};
/// use embedded_hal_async::delay::DelayNs;
/// # async fn join_network() -> Result<(), Reason> { Ok(()) }
///
/// async fn connect(delay: impl DelayNs, seed: u64) -> Result<(), Reason> {
///     let mut delay = AsyncDelay::new(delay);
///     retry_on(delay.timer(NoClock), &Policy::DEFAULT, |_| join_network())
///         .rng(FastRng::with_seed(seed))
///         .await
/// }
/// ```
pub struct AsyncDelay<D>(RefCell<D>);

impl<D: embedded_hal_async::delay::DelayNs> AsyncDelay<D> {
    /// Holds `delay`, which may be a `&mut`.
    pub const fn new(delay: D) -> Self {
        Self(RefCell::new(delay))
    }

    /// A timer that reads `clock` and waits on the delay. It is not `Send`.
    ///
    /// # Panics
    /// The timer makes one wait at a time, which is all that this library asks of it. Code that
    /// calls [`Timer::sleep`] itself must not poll a second wait before dropping the first.
    #[expect(clippy::await_holding_refcell_ref, reason = "one wait at a time")]
    pub fn timer<C: Clock>(&mut self, clock: C) -> impl Timer + use<'_, C, D> {
        let delay = &self.0;
        SleepFn::new(clock, move |wait| async move {
            let mut delay = delay.borrow_mut();
            for piece in pieces(wait) {
                match piece {
                    Piece::Millis(millis) => delay.delay_ms(millis).await,
                    Piece::Nanos(nanos) => delay.delay_ns(nanos).await,
                }
            }
        })
    }
}

opaque_debug!(AsyncDelay<D>);

/// One call of a `DelayNs`.
enum Piece {
    Millis(u32),
    Nanos(u32),
}

/// Calls that add up to `wait` exactly. None is for zero, which some timers take as a full turn.
fn pieces(wait: Duration) -> impl Iterator<Item = Piece> {
    const MOST_SECS: u64 = u32::MAX as u64 / 1000;
    let (mut secs, mut nanos) = (wait.as_secs(), wait.subsec_nanos());
    iter::from_fn(move || match secs.min(MOST_SECS) {
        0 if nanos == 0 => None,
        0 => Some(Piece::Nanos(core::mem::take(&mut nanos))),
        some => {
            secs -= some;
            Some(Piece::Millis(some as u32 * 1000))
        }
    })
}

#[cfg(test)]
mod tests;
