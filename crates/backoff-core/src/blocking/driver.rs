//! What the blocking forms share: sleeping, and waiting for a turn.

use core::time::Duration;

use super::sleeper::{CancelSignal, Sleeper, check, sleep_unless_cancelled};
use crate::driver::Driver;
use crate::options::{Options, Output};
use crate::run::Failure;
use crate::{Attempt, Stop};

impl<S: Sleeper, O, M, W: CancelSignal> Driver<S, O, M, W> {
    /// Decides on `error`, sleeps, and begins the next attempt.
    #[inline]
    pub(super) fn retry<E>(&mut self, error: E) -> Result<Attempt, M::Error>
    where
        O: Options<E>,
        M: Output<E>,
    {
        let failure = Failure::error(error).cancelled_if(self.watch.is_cancelled());
        let retry = self.run.failed(failure, &mut self.timer)?;
        self.turn(Some(retry.delay()))
    }

    /// Sleeps for `wait`, waits to be admitted, and begins the next attempt.
    // Called from two places, so a build for size would otherwise keep it apart, as it would what
    // it calls, and could then not fold a `const` policy.
    #[inline(always)]
    pub(super) fn turn<E>(&mut self, wait: Option<Duration>) -> Result<Attempt, M::Error>
    where
        O: Options<E>,
        M: Output<E>,
    {
        if M::DETAILED {
            if let Err(stop) = self.admission(wait) {
                return Err(self.run.finish(stop, None));
            }
        } else if let Some(wait) = wait {
            self.timer.sleep(wait);
        }
        Ok(self.run.begin_attempt(&self.timer))
    }

    #[inline]
    fn admission<E>(&mut self, wait: Option<Duration>) -> Result<(), Stop>
    where
        O: Options<E>,
    {
        let (sleeper, signal) = (&mut self.timer, &self.watch);
        if let Some(wait) = wait {
            sleep_unless_cancelled(sleeper, wait, signal)?;
        }
        loop {
            check(signal)?;
            let Some(wait) = self.run.admit(sleeper, &|| sleeper.waker())? else {
                return Ok(());
            };
            signal.while_waiting(|| check(signal).map(|()| sleeper.park(wait)))?;
        }
    }
}
