use core::time::Duration;

/// A moment by which a call must end, for `.timeout_at`. An `Instant`, std's or tokio's, becomes one.
///
/// ```
/// use backoff_core::{Clock, Deadline, ManualClock, Policy, Reason, Stop, retry_on};
/// use core::{future::pending, time::Duration};
///
/// let (clock, deadline) = (ManualClock::new(), Deadline::on_clock(Duration::from_secs(5)));
/// clock.advance(Duration::from_secs(3));
/// let call = retry_on(clock.clone(), &Policy::DEFAULT, |_| pending::<Result<(), Reason>>());
/// assert_eq!(clock.block_on(call.timeout_at(deadline)).unwrap_err().stop(), Stop::Deadline);
/// assert_eq!(clock.now().as_secs(), 5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Deadline(pub(crate) Option<Duration>);

impl Deadline {
    /// No limit.
    pub const NEVER: Self = Self(None);

    /// When the call's [`Clock`](super::Clock) gives this `reading`. It is for a clock that knows no
    /// `Instant`, as in firmware, a browser or a test.
    #[must_use]
    pub const fn on_clock(reading: Duration) -> Self {
        Self(Some(reading))
    }
}

#[cfg(feature = "std")]
impl<I: Into<std::time::Instant>> From<I> for Deadline {
    fn from(instant: I) -> Self {
        Self::on_clock(super::StdClock::at(instant.into()))
    }
}
