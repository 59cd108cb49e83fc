use core::fmt;
use core::time::Duration;

use super::error::{PolicyError, or_panic};
use super::jitter::{Choice, Spread};
use super::{Growth, Jitter};
use crate::time::nanos::{self, ENDLESS};

/// How long to wait before each retry. It becomes a [`Policy`](crate::Policy) by naming a limit.
///
/// ```
/// use backoff_core::{Jitter, Policy, Schedule};
/// use core::time::Duration;
///
/// const PATIENT: Policy =
///     Schedule::exponential(Duration::from_millis(100), Duration::from_secs(10))
///         .jitter(Jitter::Full)
///         .max_attempts(8);
/// ```
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Schedule {
    growth: Growth,
    base: Duration,
    cap: Duration,
    jitter: Jitter,
    immediate_retries: u32,
    // The rest follows from the settings above, so that a decision need not work it out.
    base_nanos: u64,
    cap_nanos: u64,
    spread: Spread,
    /// If not zero, the first this many waits are shifts of the base, and the rest are the cap.
    shifts: u32,
}

impl Schedule {
    /// The proportional jitter of a schedule that names none.
    pub(crate) const DEFAULT_JITTER: Jitter = Jitter::Proportional(0.2);
    pub(crate) const DOUBLING: Growth = Growth::Exponential(2.0);

    /// Waits that start at `base` and double, up to `cap`.
    ///
    /// # Panics
    /// If `base` is above `cap`.
    #[track_caller]
    pub const fn exponential(base: Duration, cap: Duration) -> Self {
        or_panic(Self::try_exponential(base, cap))
    }

    /// Waits of 1, 2, 3, 4 and so on times `base`, up to `cap`.
    ///
    /// # Panics
    /// If `base` is above `cap`.
    #[track_caller]
    pub const fn linear(base: Duration, cap: Duration) -> Self {
        or_panic(Self::try_linear(base, cap))
    }

    /// Waits of 1, 1, 2, 3, 5 and so on times `base`, up to `cap`.
    ///
    /// # Panics
    /// If `base` is above `cap`.
    #[track_caller]
    pub const fn fibonacci(base: Duration, cap: Duration) -> Self {
        or_panic(Self::try_fibonacci(base, cap))
    }

    /// The same wait each time. It is also the cap, so jitter only shortens it.
    pub const fn constant(wait: Duration) -> Self {
        or_panic(Self::checked(Growth::Constant, wait, wait))
    }

    /// These waits in order, the last repeating. The first is the base and the longest is the cap.
    ///
    /// # Panics
    /// If `steps` is empty.
    #[track_caller]
    pub const fn steps(steps: &'static [Duration]) -> Self {
        or_panic(Self::try_steps(steps))
    }

    /// Makes an exponential schedule grow by `multiplier` in place of 2.
    /// [`Jitter::Decorrelated`] has a growth of its own, which takes its place.
    ///
    /// # Panics
    /// If `multiplier` is below 1 or not finite, or the schedule is not exponential.
    #[track_caller]
    pub const fn multiplier(self, multiplier: f64) -> Self {
        or_panic(self.try_multiplier(multiplier))
    }

    /// Sets the jitter, which is otherwise `Proportional(0.2)`.
    ///
    /// # Panics
    /// If a proportional jitter is outside 0 to 1.
    #[track_caller]
    pub const fn jitter(self, jitter: Jitter) -> Self {
        or_panic(self.try_jitter(jitter))
    }

    /// Makes the first `count` retries wait zero. The schedule starts at its base after them.
    pub const fn immediate_retries(mut self, count: u32) -> Self {
        self.immediate_retries = count;
        self
    }

    /// How the waits grow.
    #[must_use]
    pub const fn get_growth(&self) -> Growth {
        self.growth
    }

    /// The first wait that is not immediate, before jitter.
    #[must_use]
    pub const fn get_base(&self) -> Duration {
        self.base
    }

    /// The longest wait, jitter included. Only a server's hint can exceed it.
    #[must_use]
    pub const fn get_cap(&self) -> Duration {
        self.cap
    }

    /// How the waits are spread.
    #[must_use]
    pub const fn get_jitter(&self) -> Jitter {
        self.jitter
    }

    /// How many retries wait zero.
    #[must_use]
    pub const fn get_immediate_retries(&self) -> u32 {
        self.immediate_retries
    }

    pub(crate) const fn checked(
        growth: Growth,
        base: Duration,
        cap: Duration,
    ) -> Result<Self, PolicyError> {
        if cap.checked_sub(base).is_none() {
            return Err(PolicyError::BASE_ABOVE_CAP);
        }
        let (base_nanos, cap_nanos) = (nanos::from_duration(base), nanos::from_duration(cap));
        Ok(Self {
            growth,
            base,
            cap,
            jitter: Self::DEFAULT_JITTER,
            immediate_retries: 0,
            base_nanos,
            cap_nanos,
            spread: const { or_panic(Spread::of(Self::DEFAULT_JITTER)) },
            shifts: 0,
        }
        .with_shifts())
    }

    /// As [`exponential`](Self::exponential), with an error in place of the panic.
    pub const fn try_exponential(base: Duration, cap: Duration) -> Result<Self, PolicyError> {
        Self::checked(Self::DOUBLING, base, cap)
    }

    /// As [`linear`](Self::linear), with an error in place of the panic.
    pub const fn try_linear(base: Duration, cap: Duration) -> Result<Self, PolicyError> {
        Self::checked(Growth::Linear, base, cap)
    }

    /// As [`fibonacci`](Self::fibonacci), with an error in place of the panic.
    pub const fn try_fibonacci(base: Duration, cap: Duration) -> Result<Self, PolicyError> {
        Self::checked(Growth::Fibonacci, base, cap)
    }

    /// As [`steps`](Self::steps), with an error in place of the panic.
    pub const fn try_steps(steps: &'static [Duration]) -> Result<Self, PolicyError> {
        let [base, ..] = *steps else {
            return Err(PolicyError::NO_STEPS);
        };
        let (mut cap, mut left) = (base, steps);
        while let [step, rest @ ..] = left {
            cap = cap.saturating_add(step.saturating_sub(cap));
            left = rest;
        }
        Self::checked(Growth::Steps(steps), base, cap)
    }

    /// As [`multiplier`](Self::multiplier), with an error in place of the panic.
    pub const fn try_multiplier(mut self, multiplier: f64) -> Result<Self, PolicyError> {
        if !matches!(self.growth, Growth::Exponential(_)) {
            return Err(PolicyError::NOT_EXPONENTIAL);
        }
        if !multiplier.is_finite() || multiplier < 1.0 {
            return Err(PolicyError::MULTIPLIER);
        }
        self.growth = Growth::Exponential(multiplier);
        Ok(self.with_shifts())
    }

    /// As [`jitter`](Self::jitter), with an error in place of the panic.
    pub const fn try_jitter(mut self, jitter: Jitter) -> Result<Self, PolicyError> {
        self.spread = match Spread::of(jitter) {
            Ok(spread) => spread,
            Err(error) => return Err(error),
        };
        self.jitter = jitter;
        Ok(self.with_shifts())
    }

    /// What the wait at `step` (from 0) may be. `previous` is decorrelated jitter's memory.
    #[inline]
    pub(crate) fn choice(&self, step: u32, previous: u64) -> Choice {
        let wait = if step < self.shifts {
            self.base_nanos.wrapping_shl(step)
        } else if let Jitter::Decorrelated = self.jitter {
            return self.decorrelated(step, previous);
        } else {
            match self.capped(step) {
                // Past what nanoseconds can count, the cap is the one wait that is surely not short.
                ENDLESS => return Choice::Exactly(self.cap),
                wait => wait,
            }
        };
        let (low, high) = self.spread.around(wait, self.cap_nanos);
        Choice::Between(low, high)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn capped(&self, step: u32) -> u64 {
        if self.shifts != 0 {
            return self.cap_nanos;
        }
        self.growth.at(self.base_nanos, step).min(self.cap_nanos)
    }

    #[inline]
    fn decorrelated(&self, step: u32, previous: u64) -> Choice {
        let previous = match (step, previous) {
            (0, _) => self.base_nanos,
            // A resumed call has no memory, so it takes up where the schedule would be.
            (_, 0) => self.capped(step - 1),
            _ => previous,
        };
        let high = previous.max(self.base_nanos).saturating_mul(3);
        let high = high.min(self.cap_nanos).min(ENDLESS - 1);
        match self.base_nanos {
            ENDLESS => Choice::Exactly(self.cap),
            low => Choice::Between(low, high),
        }
    }

    /// Works out `shifts` from the other fields.
    const fn with_shifts(mut self) -> Self {
        self.shifts = 0;
        let doubles =
            matches!(self.growth, Growth::Exponential(by) if by.to_bits() == 2_f64.to_bits());
        if doubles && self.base_nanos != 0 && !matches!(self.jitter, Jitter::Decorrelated) {
            let mut wait = self.base_nanos;
            while wait < self.cap_nanos {
                (wait, self.shifts) = (wait.saturating_add(wait), self.shifts + 1);
            }
        }
        self
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule")
            .field("growth", &self.growth)
            .field("base", &self.base)
            .field("cap", &self.cap)
            .field("jitter", &self.jitter)
            .field("immediate_retries", &self.immediate_retries)
            .finish()
    }
}
