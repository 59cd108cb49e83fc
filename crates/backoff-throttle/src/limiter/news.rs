//! What the server has said of some attempts.

use super::quotas::Reading;
use crate::usage::Usage;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum News {
    Accepted(Acceptance),
    Rejected(Rejection),
    Quota(Reading),
}

/// Attempts in a row that were not rejected.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Acceptance {
    pub(crate) usage: Usage,
    /// The sum of the squares of their costs.
    pub(crate) squares: f64,
    /// How often the law had cut when they were sent.
    pub(crate) cuts: u32,
    /// The most that were in flight as one of them began, itself included.
    pub(crate) in_flight: u64,
    /// The seconds since the last of them was sent.
    pub(crate) ago: f64,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rejection {
    pub(crate) cost: u64,
    /// How often the law had cut when it was sent, and how many others were in flight.
    pub(crate) cuts: u32,
    pub(crate) beside: u64,
    /// The seconds that it took, unless the throttle was idle and read no clock.
    pub(crate) took: Option<f64>,
    /// The seconds since it was sent, as far as is known.
    pub(crate) ago: f64,
    /// In seconds, or zero.
    pub(crate) hint: f64,
    /// Whether it came so late that the attempt had been taken for accepted.
    pub(crate) was_presumed: bool,
}

impl News {
    /// It is heard of so many seconds later.
    pub(crate) fn age(&mut self, seconds: f64) {
        if let Self::Accepted(Acceptance { ago, .. }) | Self::Rejected(Rejection { ago, .. }) = self
        {
            *ago += seconds;
        }
    }
}

impl Acceptance {
    pub(crate) fn of(cost: u64, cuts: u32, beside: u64) -> Self {
        let usage = Usage::of(cost);
        Self {
            usage,
            squares: usage.weight().powi(2),
            cuts,
            in_flight: beside.saturating_add(1),
            ago: 0.0,
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.usage = self.usage.plus(other.usage);
        self.squares += other.squares;
        self.ago = self.ago.min(other.ago);
        self.in_flight = self.in_flight.max(other.in_flight);
    }
}
