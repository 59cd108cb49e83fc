//! One call, without I/O: given what just happened, what now?
//!
//! The future, the blocking loop, the loop forms and streams only drive this.

use core::task::Waker;
use core::time::Duration;

use crate::decision::{History, ends_in_time};
use crate::options::layer::{Admission, sooner};
use crate::options::stack::Stack;
use crate::options::{Options, Output, Plain};
use crate::{Attempt, Clock, Event, Reason, Retry, Stop, Verdict};

/// Why a running attempt is dropped.
#[derive(Clone, Copy, Debug)]
pub enum Interrupt {
    Cancelled,
    /// The whole call is out of time.
    Deadline,
    /// This attempt is out of time, and may be retried.
    Timeout,
}

impl Interrupt {
    /// The stop that ends the call, unless it may go on.
    #[inline]
    pub(crate) const fn stop(self) -> Option<Stop> {
        match self {
            Self::Cancelled => Some(Stop::Cancelled),
            Self::Deadline => Some(Stop::Deadline),
            Self::Timeout => None,
        }
    }
}

/// How an attempt failed.
pub(crate) struct Failure<E> {
    /// The caller's error, or the reason for a failure that the library detected.
    cause: Result<E, Reason>,
    /// How long the attempt had been hanging.
    silence: Duration,
    /// Set when the call ends whatever the policy says.
    pub(crate) veto: Option<Stop>,
    /// Whether the attempt was a stream that had delivered an item.
    pub(crate) committed: bool,
    /// Whether only such an attempt may restart the count.
    pub(crate) resets_on_progress: bool,
}

impl<E> Failure<E> {
    #[inline]
    pub(crate) const fn error(error: E) -> Self {
        Self::new(Ok(error), Duration::ZERO)
    }

    pub(crate) const fn detected(reason: Reason, silence: Duration) -> Self {
        Self::new(Err(reason), silence)
    }

    #[inline]
    const fn new(cause: Result<E, Reason>, silence: Duration) -> Self {
        Self {
            cause,
            silence,
            veto: None,
            committed: false,
            resets_on_progress: false,
        }
    }

    #[inline]
    pub(crate) const fn cancelled_if(mut self, cancelled: bool) -> Self {
        if cancelled {
            self.veto = Some(Stop::Cancelled);
        }
        self
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Run<O, M> {
    pub(crate) options: O,
    pub(crate) output: M,
    history: History,
}

impl<O> Run<O, Plain> {
    #[inline]
    pub(crate) fn new(policy: O) -> Self {
        Self {
            options: policy,
            output: Plain(()),
            history: History::default(),
        }
    }
}

impl<O, M> Run<O, M> {
    /// Adds an option, which may also change what interrupts the call.
    #[inline]
    pub(crate) fn map<W, O2, M2, W2>(
        self,
        watch: W,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> (Run<O2, M2>, W2) {
        let (options, output, watch) = change(self.options, self.output, watch);
        let run = Run {
            options,
            output,
            history: self.history,
        };
        (run, watch)
    }

    #[inline]
    pub(crate) fn begin<E>(&mut self, clock: &impl Clock)
    where
        O: Stack<E>,
    {
        self.history = History::begin(self.options.policy(), clock);
        self.options.call_begins(clock);
    }

    /// What ends the call between one item of a stream and the next.
    #[cfg(feature = "stream")]
    #[inline]
    pub(crate) fn interruption<E>(&self, cancelled: bool, clock: &impl Clock) -> Option<Interrupt>
    where
        O: Stack<E>,
    {
        if cancelled {
            return Some(Interrupt::Cancelled);
        }
        let late = ends_in_time(Duration::ZERO, self.options.call_left(clock)).is_err();
        late.then_some(Interrupt::Deadline)
    }

    /// `None` if an attempt may begin, or else how long to wait before asking again.
    #[inline]
    pub(crate) fn admit<E>(
        &mut self,
        clock: &impl Clock,
        waker: &impl Fn() -> Waker,
    ) -> Result<Option<Duration>, Stop>
    where
        O: Stack<E>,
    {
        ends_in_time(Duration::ZERO, self.options.call_left(clock))?;
        match self.options.admit(clock, waker) {
            Admission::Go => Ok(None),
            Admission::Wait { ask_in, at_least } => {
                let left = self.time_left(clock);
                ends_in_time(at_least, left)?;
                Ok(sooner(Some(ask_in), left))
            }
        }
    }

    #[inline(always)]
    pub(crate) fn begin_attempt<E>(&mut self, clock: &impl Clock) -> Attempt
    where
        O: Stack<E>,
    {
        self.options.attempt_begins(clock);
        self.attempt(clock)
    }

    #[inline(always)]
    pub(crate) fn attempt<E>(&self, clock: &impl Clock) -> Attempt
    where
        O: Stack<E>,
    {
        // A sleep can overshoot the deadline, and sockets refuse a timeout of zero.
        const LEAST: Duration = Duration::from_nanos(1);
        let left = sooner(self.time_left(clock), self.options.attempt_left(clock));
        Attempt {
            number: self.history.retries.saturating_add(1),
            remaining: left.map(|left| left.max(LEAST)),
        }
    }

    #[inline(always)]
    fn time_left<E>(&self, clock: &impl Clock) -> Option<Duration>
    where
        O: Stack<E>,
    {
        let deadline = self.history.time_left(self.options.policy(), clock);
        sooner(deadline, self.options.call_left(clock))
    }

    /// The retry to make after `failure`, or the error to return.
    #[inline(always)]
    pub(crate) fn failed<E>(
        &mut self,
        failure: Failure<E>,
        clock: &mut impl Clock,
    ) -> Result<Retry, M::Error>
    where
        O: Options<E>,
        M: Output<E>,
    {
        let verdict = match &failure.cause {
            Ok(error) => self.options.verdict(error),
            Err(reason) => Verdict::retry(*reason),
        };
        let max_retry_after = self.options.policy().max_retry_after;
        self.options.failed(verdict, max_retry_after, clock);
        self.output.count_attempt();
        self.output.set_reason(verdict.reason());
        let decision = self.decide(&failure, verdict, clock);
        let error = failure.cause.ok();
        match decision {
            Ok(retry) => {
                self.history.retries = retry.number();
                clock.count_wait(retry.delay());
                let event = Event::Retry {
                    retry,
                    error: error.as_ref(),
                };
                self.options.observe(event);
                self.output.keep(error);
                Ok(retry)
            }
            Err(stop) => Err(self.finish(stop, error)),
        }
    }

    #[inline(always)]
    fn decide<E>(
        &mut self,
        failure: &Failure<E>,
        verdict: Verdict,
        clock: &impl Clock,
    ) -> Result<Retry, Stop>
    where
        O: Options<E>,
    {
        if let Some(stop) = failure.veto {
            return Err(stop);
        }
        // Each condition that the caller set must hold, and at least one must be set.
        let healthy = self.was_healthy(failure, clock);
        let progressed = failure.resets_on_progress.then_some(failure.committed);
        if let (Some(true), Some(true) | None) | (None, Some(true)) = (healthy, progressed) {
            self.history = History::begin(self.options.policy(), clock);
        }
        let retry = {
            let (policy, random) = self.options.policy_and_random();
            self.history.decide(policy, verdict, random, clock)?
        };
        ends_in_time(retry.delay(), self.options.call_left(clock))?;
        // Last, so that a retry that is not made costs the budget nothing.
        self.options.permit()?;
        Ok(retry)
    }

    /// `None` without `.reset_after`.
    #[inline(always)]
    fn was_healthy<E>(&self, failure: &Failure<E>, clock: &impl Clock) -> Option<bool>
    where
        O: Stack<E>,
    {
        let lasted = self.options.was_healthy(failure.silence, clock)?;
        // An attempt that cannot be dropped shows that it hung by using all of its time.
        let hung = !failure.committed && self.options.attempt_left(clock) == Some(Duration::ZERO);
        Some(lasted && !hung)
    }

    /// Ends the call by dropping the running attempt.
    pub(crate) fn abandon<E>(&mut self, stop: Stop) -> M::Error
    where
        O: Stack<E>,
        M: Output<E>,
    {
        self.output.count_attempt();
        self.finish(stop, None)
    }

    #[inline]
    pub(crate) fn finish<E>(&mut self, stop: Stop, error: Option<E>) -> M::Error
    where
        O: Stack<E>,
        M: Output<E>,
    {
        let event = Event::Stop {
            stop,
            error: error.as_ref(),
        };
        self.options.leave();
        self.options.observe(event);
        self.output.finish(stop, error)
    }
}
