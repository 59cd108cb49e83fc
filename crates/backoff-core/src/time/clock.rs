use core::time::Duration;

use super::nanos;

/// A monotonic clock with any origin. Closures that return a `Duration` are clocks.
///
/// It is read for a deadline, an option that measures time or a gate that asks. The async loop
/// form also reads it at each failure, so that a wait that is dropped can be finished, and either
/// loop form after each wait if its error is a `Stopped`.
pub trait Clock {
    /// The time since the clock's origin.
    fn now(&self) -> Duration;

    /// Told of each wait, a gate's included. Only a clock that cannot tick needs it.
    fn count_wait(&mut self, _wait: Duration) {}
}

impl<F: Fn() -> Duration> Clock for F {
    fn now(&self) -> Duration {
        self()
    }
}

/// Stands in where there is no clock: elapsed time is the sum of the waits.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NoClock {
    waited: Duration,
}

/// A [`NoClock`](struct@NoClock) that has counted no waits.
#[expect(non_upper_case_globals, reason = "it reads as a unit struct")]
pub const NoClock: NoClock = NoClock {
    waited: Duration::ZERO,
};

impl Clock for NoClock {
    fn now(&self) -> Duration {
        self.waited
    }

    fn count_wait(&mut self, wait: Duration) {
        self.waited = nanos::add(self.waited, wait);
    }
}

/// The system's monotonic clock, with one origin for the whole process.
///
/// The std adapters all read time through it, which is what lets them share a throttle.
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StdClock;

#[cfg(feature = "std")]
impl StdClock {
    /// What this clock reads at `instant`.
    #[must_use]
    pub fn at(instant: std::time::Instant) -> Duration {
        /// Leaves room for instants before the first reading, such as a paused runtime's.
        const FIRST_READING: Duration = Duration::from_secs(1 << 30);
        static FIRST: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
        let first = *FIRST.get_or_init(std::time::Instant::now);
        match instant.checked_duration_since(first) {
            Some(since) => FIRST_READING.saturating_add(since),
            None => FIRST_READING.saturating_sub(first - instant),
        }
    }
}

#[cfg(feature = "std")]
impl Clock for StdClock {
    fn now(&self) -> Duration {
        Self::at(std::time::Instant::now())
    }
}
