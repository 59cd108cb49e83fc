//! What the blocking forms share: waiting for a turn, and deciding after a failure.

use core::time::Duration;

use super::cancel::park_until;
use super::{CancelSignal, Sleeper};
use crate::call::{Attempt, Call, Failure, InFlight, Seal, Turn};
use crate::drive::driver::Driver;
use crate::failure::Stop;
use crate::options::{Options, Output};
use crate::time::nanos;

// Both steps are always inlined so that a build for size can fold a `const` policy away.
impl<S: Sleeper, O, M, W: CancelSignal> Driver<S, O, M, W> {
    /// Sleeps for `wait`, waits to be admitted, and begins the attempt.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn turn<E>(
        &mut self,
        wait: Option<Duration>,
    ) -> Result<(Attempt, InFlight), M::Error>
    where
        O: Options<E>,
        M: Output<E>,
    {
        let is_wakeable = self.call().limits().is_wakeable;
        let Self {
            timer,
            state,
            watch,
        } = self;
        match wait {
            Some(wait) if state.output.detail(Seal).is_some() || is_wakeable => {
                let waker = is_wakeable.then(|| timer.waker());
                let is_woken = || waker.as_ref().is_some_and(|waker| state.is_woken(waker));
                park_until(timer, wait, watch, is_woken);
            }
            Some(wait) => timer.sleep(wait),
            None => {}
        }
        loop {
            let mut call = Call::new(&mut *state, &*timer);
            let turn = match (watch.is_cancelled(), call.refuse_hedge()) {
                (true, _) => Err(Stop::Cancelled),
                (_, Err(stop)) => Err(stop),
                _ => call.admit(&|| timer.waker(), || true),
            };
            let wait = match turn {
                Ok(Turn::Go(attempt, flight)) => return Ok((attempt, flight)),
                Ok(Turn::Wait(wait)) => wait.unwrap_or(Duration::MAX),
                Err(stop) => return Err(call.stop(None, stop)),
            };
            let left = watch.while_waiting(|| match watch.is_cancelled() {
                true => wait,
                false => timer.park(wait),
            });
            timer.count_wait(nanos::sub(wait, left));
        }
    }

    /// The wait before the next attempt, or the error that ends the call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn failed<E>(
        &mut self,
        flight: Option<InFlight>,
        failure: Failure<E>,
    ) -> Result<Duration, M::Error>
    where
        O: Options<E>,
        M: Output<E>,
    {
        let judged = self.call().judge(flight, failure);
        let judged = judged.cancelled_if(self.watch.is_cancelled());
        let (_, wait) = self.call().decide(judged)?;
        self.timer.count_wait(wait);
        Ok(wait)
    }
}
