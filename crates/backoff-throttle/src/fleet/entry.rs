//! What a process tells the fleet, and the lease that it gets in return.

use std::time::Duration;

use crate::limiter::{Limiter, News};
use crate::limits::Limits;
use crate::usage::Usage;

/// A lease has the permits that fall due within this.
pub(super) const HORIZON: Duration = Duration::from_millis(100);
/// It can be used for this long, which is also how late a process may learn of a hold.
pub(super) const LEASE: Duration = Duration::from_millis(150);
/// A store that takes longer than this to answer is taken to be down.
pub(super) const PATIENCE: Duration = Duration::from_millis(250);
/// A process asks no more often than this, unless it has used up a lease that had all it wanted.
pub(super) const SOONEST: Duration = Duration::from_millis(25);
/// One that waits, or has attempts in flight, asks at least this often.
pub(super) const LATEST: Duration = Duration::from_secs(1);
/// The store keeps a hold for no longer than this.
pub(super) const LONGEST_HOLD: Duration = Duration::from_secs(86_400);

/// One process's turn in a [`Log`](super::Log). It ends that process's last lease, and asks for the next.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Entry {
    pub(super) member: u64,
    /// Those that it was built with, and those that have since been set in their place.
    pub(super) limits: Limits,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(super) change: Option<Change>,
    /// What it began, and what of that it did not send after all, each so many milliseconds ago.
    pub(super) spent: Vec<(u64, Usage)>,
    pub(super) returned: Vec<(u64, Usage)>,
    pub(super) news: Vec<News>,
    pub(super) hold: Option<Duration>,
    /// What it knew of a log that the store has lost.
    pub(super) memory: Option<Box<Limiter>>,
    pub(super) demand: Demand,
    pub(super) is_last: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) matters_for: Duration,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Change {
    pub(super) limits: Limits,
    /// Whether the fleet has yet to hear of it. Otherwise it counts only in a log that knows of none.
    pub(super) is_new: bool,
}

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub(super) struct Demand {
    pub(super) in_flight: u64,
    /// The most that were in flight under its last lease.
    pub(super) peak: u64,
    pub(super) waiting: u64,
    /// How many more callers it expects during a lease.
    pub(super) expected: u64,
    /// The cost of the first of them all, and the mean of the others.
    pub(super) first: u64,
    pub(super) each: u64,
    /// Whether the first must leave room for others.
    pub(super) is_spread: bool,
}

/// What an entry earned. Its times count from the store's answer.
#[derive(Debug, Default)]
pub(super) struct Grant {
    /// From each time on, it may have used so much in all.
    pub(super) permits: Vec<(Duration, Usage)>,
    /// The most that it may have in flight, if there is a limit on that.
    pub(super) slots: Option<u64>,
    /// How soon it is worth asking for more of each.
    pub(super) permits_in: Duration,
    pub(super) slots_in: Duration,
}

impl Entry {
    /// The store must keep the log for at least this long.
    #[must_use]
    pub const fn matters_for(&self) -> Duration {
        self.matters_for
    }
}

impl Demand {
    /// What the first so many callers would use.
    pub(super) const fn usage(&self, callers: u64) -> Usage {
        match callers.checked_sub(1) {
            Some(others) => Usage::of(self.first).plus(Usage::of(self.each).times(others)),
            None => Usage::NONE,
        }
    }
}

pub(super) fn millis(span: Duration) -> u64 {
    span.as_millis().try_into().unwrap_or(u64::MAX)
}
