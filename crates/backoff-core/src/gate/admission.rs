use core::time::Duration;

use crate::failure::Stop;

/// A gate's answer to a caller that would begin an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[must_use]
pub enum Admission {
    /// The attempt may begin.
    Go,
    /// It may begin, at the target of this number (under 65,535), from a gate that chooses among servers. The
    /// operation reads that as [`Attempt::target`](crate::Attempt::target).
    GoTo(u16),
    /// Not for this long. A call that would run out of time first stops at once.
    Wait(Duration),
    /// Not until the gate wakes [`Ask::waker`](super::Ask::waker). The call waits for as long as it
    /// has time.
    Queue {
        /// How long that is likely to be, for `.on_wait`.
        expected: Option<Duration>,
        /// When to ask again even if it has not been woken.
        ask_in: Option<Duration>,
    },
    /// The call ends, for this reason.
    Refuse(Stop),
}

impl Admission {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn target(&self) -> Option<u16> {
        match self {
            Self::GoTo(target) => Some(*target),
            _ => None,
        }
    }

    /// Whether the attempt may begin.
    #[must_use]
    pub const fn is_go(&self) -> bool {
        matches!(self, Self::Go | Self::GoTo(_))
    }
}
