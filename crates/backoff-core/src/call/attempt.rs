use core::time::Duration;

/// What an operation is told about the attempt that it is making.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Attempt {
    pub(crate) number: u32,
    pub(crate) remaining: Option<Duration>,
    pub(crate) target: Option<u16>,
    pub(crate) follows_timeout: bool,
    pub(crate) is_hedge: bool,
}

impl Attempt {
    /// Which attempt this is, from 1. When the count is reset, as by `.reset_after`, the attempt
    /// that has just failed counts as the first.
    #[must_use]
    pub const fn number(&self) -> u32 {
        self.number
    }

    /// The time this attempt had when it began, to pass to its own I/O: the least of what the
    /// policy's deadline, `.timeout` and `.attempt_timeout` leave. It is never zero, and `None` if
    /// none of them is set.
    #[must_use]
    pub const fn remaining(&self) -> Option<Duration> {
        self.remaining
    }

    /// Whether an earlier attempt of this call was dropped for taking too long, so that what it
    /// sent may have been done. A write should then not be made again.
    #[must_use]
    pub const fn follows_timeout(&self) -> bool {
        self.follows_timeout
    }

    /// Whether an earlier attempt of this call is still running.
    #[must_use]
    pub const fn is_hedge(&self) -> bool {
        self.is_hedge
    }

    /// The target that a gate chose for it, with [`Admission::GoTo`](crate::gate::Admission).
    #[must_use]
    pub const fn target(&self) -> Option<u16> {
        self.target
    }
}
