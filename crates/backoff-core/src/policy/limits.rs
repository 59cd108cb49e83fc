use core::fmt;
use core::time::Duration;

use super::error::{PolicyError, or_panic};
use super::{Growth, Jitter, Schedule};
use crate::failure::{Reason, Reasons, Verdict};
use crate::time::nanos;

/// Everything that decides a retry: the schedule, the limits, and how hints are treated.
///
/// Start from a preset or from a [`Schedule`].
///
/// ```
/// use backoff_core::Policy;
/// use core::time::Duration;
///
/// const BRISK: Policy = Policy::DEFAULT.max_attempts(5).deadline(Duration::from_secs(20));
/// assert_eq!(BRISK.get_max_retries(), Some(4));
/// ```
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Policy {
    pub(crate) schedule: Schedule,
    /// `UNLIMITED` is above every count, so that one comparison serves.
    pub(crate) max_retries: u64,
    pub(crate) deadline: Option<Duration>,
    pub(crate) max_retry_after: Duration,
    pub(crate) on_long_retry_after: LongRetryAfter,
    retry_after_jitter: f64,
    /// `retry_after_jitter`, for `nanos::scale`.
    pub(crate) retry_after_fraction: u64,
    pub(crate) only: Reasons,
}

/// A policy as every function takes it: `&Policy`, `Policy`, `Arc<Policy>` or any other
/// `AsRef<Policy>`. It exists to explain a mistake in the compiler's error.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a policy",
    note = "a `Schedule` becomes a `Policy` by naming a limit: `.max_attempts(n)`, `.max_retries(n)`, `.deadline(d)` or `.forever()`",
    note = "a `Config` becomes one with `Policy::try_from(config)`",
    note = "for `Settings`, call `retry_with` or `Retrier::with`"
)]
pub trait AsPolicy: AsRef<Policy> {}

#[diagnostic::do_not_recommend]
impl<P: AsRef<Policy>> AsPolicy for P {}

/// What to do when a server's hint is longer than [`Policy::max_retry_after`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum LongRetryAfter {
    /// Stop with [`Stop::RetryAfterTooLong`](crate::Stop::RetryAfterTooLong).
    Stop,
    /// Use the schedule's wait, but never an immediate retry.
    Backoff,
    /// Wait `max_retry_after`. If that is zero, this acts as `Backoff`.
    Clamp,
}

impl Policy {
    /// Three attempts, 500 ms and then 1 s apart, ±20%. A hint above 60 s stops the call.
    pub const DEFAULT: Self =
        Schedule::exponential(Duration::from_millis(500), Duration::from_secs(30)).max_attempts(3);

    /// Six attempts: one immediate retry, then half to all of 1, 2, 4 and 8 s.
    /// A hint above 60 s falls back to the backoff.
    pub const MODEL_CALL: Self =
        Schedule::exponential(Duration::from_secs(1), Duration::from_secs(8))
            .jitter(Jitter::Equal)
            .immediate_retries(1)
            .max_attempts(6)
            .on_long_retry_after(LongRetryAfter::Backoff);

    const UNLIMITED: u64 = u64::MAX;

    pub(crate) const fn unlimited(schedule: Schedule) -> Self {
        Self {
            schedule,
            max_retries: Self::UNLIMITED,
            deadline: None,
            max_retry_after: Duration::from_secs(60),
            on_long_retry_after: LongRetryAfter::Stop,
            retry_after_jitter: 0.0,
            retry_after_fraction: 0,
            only: Reasons::ALL,
        }
    }

    /// Replaces the whole schedule, its jitter and immediate retries included. The limits and the
    /// rules for hints and reasons stay. To keep the rest, use [`base_and_cap`](Self::base_and_cap).
    pub const fn schedule(mut self, schedule: Schedule) -> Self {
        self.schedule = schedule;
        self
    }

    /// Replaces the schedule's first and longest waits, and keeps every other setting.
    ///
    /// ```
    /// use backoff_core::{Jitter, Policy};
    /// use core::time::Duration;
    ///
    /// const SLOW: Policy =
    ///     Policy::MODEL_CALL.base_and_cap(Duration::from_secs(10), Duration::from_secs(60));
    /// assert_eq!(SLOW.get_schedule().get_jitter(), Jitter::Equal);
    /// ```
    ///
    /// # Panics
    /// If `base` is above `cap`, the schedule is constant and they differ, or it is `steps`.
    #[track_caller]
    pub const fn base_and_cap(self, base: Duration, cap: Duration) -> Self {
        or_panic(self.try_base_and_cap(base, cap))
    }

    /// Replaces the schedule's jitter.
    ///
    /// # Panics
    /// If a proportional jitter is outside 0 to 1.
    #[track_caller]
    pub const fn jitter(self, jitter: Jitter) -> Self {
        self.schedule(self.schedule.jitter(jitter))
    }

    /// Removes both limits: the count and the deadline.
    pub const fn forever(mut self) -> Self {
        (self.max_retries, self.deadline) = (Self::UNLIMITED, None);
        self
    }

    /// Allows at most `attempts` calls, the first included.
    ///
    /// # Panics
    /// If `attempts` is zero.
    #[track_caller]
    pub const fn max_attempts(self, attempts: u32) -> Self {
        or_panic(self.try_max_attempts(attempts))
    }

    /// Allows at most `retries` calls after the first.
    pub const fn max_retries(mut self, retries: u32) -> Self {
        self.max_retries = retries as u64;
        self
    }

    /// Stops as soon as a wait would end `deadline` or more after the call began.
    ///
    /// Attempts count as well as waits, but a running attempt is never interrupted: that is the
    /// `.timeout` option's job. The count still applies, unless [`forever`](Self::forever) came first.
    pub const fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// Sets the longest hint that is obeyed, inclusive. It is otherwise 60 s.
    pub const fn max_retry_after(mut self, longest: Duration) -> Self {
        self.max_retry_after = longest;
        self
    }

    /// Sets what a longer hint does. It is otherwise [`LongRetryAfter::Stop`].
    pub const fn on_long_retry_after(mut self, choice: LongRetryAfter) -> Self {
        self.on_long_retry_after = choice;
        self
    }

    /// Lengthens an obeyed hint by a random share of it, up to `fraction`. It is otherwise 0.
    ///
    /// # Panics
    /// If `fraction` is outside 0 to 1.
    #[track_caller]
    pub const fn retry_after_jitter(self, fraction: f64) -> Self {
        or_panic(self.try_retry_after_jitter(fraction))
    }

    /// Retries only these reasons, also for timeouts and cut streams that the library detects.
    pub const fn only(mut self, reasons: &[Reason]) -> Self {
        self.only = Reasons::of(reasons);
        self
    }

    /// Stops retrying these reasons. Those that were already left out stay so.
    ///
    /// `.except(&[Reason::Timeout])` keeps a write from being made again after `.attempt_timeout`.
    pub const fn except(mut self, reasons: &[Reason]) -> Self {
        self.only = self.only.without(Reasons::of(reasons));
        self
    }

    /// Retries only rate limits: the one failure that proves a paid call did no work.
    pub const fn only_rate_limited(self) -> Self {
        self.only(&[Reason::RateLimited])
    }

    /// The schedule of waits.
    pub const fn get_schedule(&self) -> Schedule {
        self.schedule
    }

    /// The limit on calls after the first, if there is one.
    #[inline]
    #[must_use]
    pub const fn get_max_retries(&self) -> Option<u32> {
        match self.max_retries {
            Self::UNLIMITED => None,
            limit => Some(limit as u32),
        }
    }

    /// The limit on time, if there is one.
    #[must_use]
    pub const fn get_deadline(&self) -> Option<Duration> {
        self.deadline
    }

    /// The longest hint that is obeyed.
    #[must_use]
    pub const fn get_max_retry_after(&self) -> Duration {
        self.max_retry_after
    }

    /// What a longer hint does.
    #[must_use]
    pub const fn get_on_long_retry_after(&self) -> LongRetryAfter {
        self.on_long_retry_after
    }

    /// The largest share that is added to a hint.
    #[must_use]
    pub const fn get_retry_after_jitter(&self) -> f64 {
        self.retry_after_jitter
    }

    /// Whether [`only`](Self::only) and [`except`](Self::except) let this reason be retried.
    #[inline]
    #[must_use]
    pub const fn allows(&self, reason: Reason) -> bool {
        self.only.contains(reason)
    }

    /// `verdict`, with any repeat forbidden that [`only`](Self::only) or [`except`](Self::except)
    /// leaves out.
    #[inline]
    pub const fn guard(&self, verdict: Verdict) -> Verdict {
        verdict.guarded(self.only)
    }

    /// As [`base_and_cap`](Self::base_and_cap), with an error in place of the panic.
    pub const fn try_base_and_cap(
        self,
        base: Duration,
        cap: Duration,
    ) -> Result<Self, PolicyError> {
        let old = self.schedule;
        let new = match old.get_growth() {
            Growth::Steps(_) => Err(PolicyError::STEPS_SET_WAITS),
            Growth::Constant if base.as_nanos() != cap.as_nanos() => Err(PolicyError::CONSTANT_CAP),
            growth => Schedule::checked(growth, base, cap),
        };
        match new {
            Ok(new) => self
                .schedule(new.immediate_retries(old.get_immediate_retries()))
                .try_jitter(old.get_jitter()),
            Err(error) => Err(error),
        }
    }

    /// As [`jitter`](Self::jitter), with an error in place of the panic.
    pub const fn try_jitter(self, jitter: Jitter) -> Result<Self, PolicyError> {
        match self.schedule.try_jitter(jitter) {
            Ok(schedule) => Ok(self.schedule(schedule)),
            Err(error) => Err(error),
        }
    }

    /// As [`max_attempts`](Self::max_attempts), with an error in place of the panic.
    pub const fn try_max_attempts(self, attempts: u32) -> Result<Self, PolicyError> {
        match attempts.checked_sub(1) {
            Some(retries) => Ok(self.max_retries(retries)),
            None => Err(PolicyError::NO_ATTEMPTS),
        }
    }

    /// As [`retry_after_jitter`](Self::retry_after_jitter), with an error in place of the panic.
    pub const fn try_retry_after_jitter(mut self, fraction: f64) -> Result<Self, PolicyError> {
        let Some(scaled) = nanos::fraction(fraction) else {
            return Err(PolicyError::RETRY_AFTER_JITTER);
        };
        (self.retry_after_jitter, self.retry_after_fraction) = (fraction, scaled);
        Ok(self)
    }
}

impl Schedule {
    /// A policy of at most `attempts` calls, the first included.
    ///
    /// # Panics
    /// If `attempts` is zero.
    #[track_caller]
    pub const fn max_attempts(self, attempts: u32) -> Policy {
        self.forever().max_attempts(attempts)
    }

    /// A policy of at most `retries` calls after the first.
    pub const fn max_retries(self, retries: u32) -> Policy {
        self.forever().max_retries(retries)
    }

    /// A policy that retries any number of times, until `deadline` after the call began.
    pub const fn deadline(self, deadline: Duration) -> Policy {
        self.forever().deadline(deadline)
    }

    /// A policy with no limit on attempts or time.
    pub const fn forever(self) -> Policy {
        Policy::unlimited(self)
    }

    /// As [`max_attempts`](Self::max_attempts), with an error in place of the panic.
    pub const fn try_max_attempts(self, attempts: u32) -> Result<Policy, PolicyError> {
        self.forever().try_max_attempts(attempts)
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy")
            .field("schedule", &self.schedule)
            .field("max_retries", &self.get_max_retries())
            .field("deadline", &self.deadline)
            .field("max_retry_after", &self.max_retry_after)
            .field("on_long_retry_after", &self.on_long_retry_after)
            .field("retry_after_jitter", &self.retry_after_jitter)
            .field("only", &self.only)
            .finish()
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl AsRef<Self> for Policy {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}
