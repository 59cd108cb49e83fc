//! The attempts that have begun and ended, which even an idle throttle counts.
//!
//! The counts wrap, and guard no memory. One that is read a moment late is one more attempt that
//! was already on its way.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::usage::Usage;

#[derive(Debug, Default)]
pub(crate) struct Traffic {
    begun: AtomicUsize,
    succeeded: AtomicUsize,
    otherwise_ended: AtomicUsize,
    /// What the attempts in flight cost beyond 1 each, so that calls with no cost never write it.
    extra_cost: AtomicUsize,
}

/// An attempt's place among all that have begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number(usize);

/// What is remembered of an attempt in flight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    pub(crate) number: Number,
    pub(crate) cost: u64,
    /// How many others were in flight when it began.
    pub(crate) beside: u64,
}

impl Number {
    pub(crate) fn precedes(self, other: Self) -> bool {
        (self.0.wrapping_sub(other.0) as isize) < 0
    }
}

impl Traffic {
    pub(crate) const fn new() -> Self {
        Self {
            begun: AtomicUsize::new(0),
            succeeded: AtomicUsize::new(0),
            otherwise_ended: AtomicUsize::new(0),
            extra_cost: AtomicUsize::new(0),
        }
    }

    /// Adds these counts to `other`, and leaves none here.
    pub(crate) fn move_to(&self, other: &Self) {
        for (from, to) in self.counts().into_iter().zip(other.counts()) {
            if from.load(Relaxed) != 0 {
                to.fetch_add(from.swap(0, Relaxed), Relaxed);
            }
        }
    }

    const fn counts(&self) -> [&AtomicUsize; 4] {
        [
            &self.begun,
            &self.succeeded,
            &self.otherwise_ended,
            &self.extra_cost,
        ]
    }

    #[inline]
    pub(crate) fn begin(&self, cost: u64) -> Ticket {
        if cost > 1 {
            self.extra_cost.fetch_add(extra(cost), Relaxed);
        }
        let number = self.begun.fetch_add(1, Relaxed);
        Ticket {
            number: Number(number),
            cost,
            beside: self.unended_of(number),
        }
    }

    #[inline]
    pub(crate) fn end(&self, ticket: &Ticket, succeeded: bool) {
        if ticket.cost > 1 {
            self.extra_cost.fetch_sub(extra(ticket.cost), Relaxed);
        }
        match succeeded {
            true => self.succeeded.fetch_add(1, Relaxed),
            false => self.otherwise_ended.fetch_add(1, Relaxed),
        };
    }

    pub(crate) fn successes(&self) -> u64 {
        self.succeeded.load(Relaxed) as u64
    }

    pub(crate) fn in_flight(&self) -> u64 {
        self.unended_of(self.begun.load(Relaxed))
    }

    pub(crate) fn usage_in_flight(&self) -> Usage {
        let requests = self.in_flight();
        let cost = requests.saturating_add(self.extra_cost.load(Relaxed) as u64);
        Usage { requests, cost }
    }

    /// The attempts that began after `number`, but no more than are in flight.
    pub(crate) fn latest_after(&self, number: Number) -> impl Iterator<Item = Number> + use<> {
        let next = self.begun.load(Relaxed);
        let later = next.wrapping_sub(number.0).saturating_sub(1);
        let count = later.min(self.in_flight() as usize);
        (1..=count)
            .rev()
            .map(move |back| Number(next.wrapping_sub(back)))
    }

    #[inline]
    fn unended_of(&self, begun: usize) -> u64 {
        let ended = (self.succeeded.load(Relaxed)).wrapping_add(self.otherwise_ended.load(Relaxed));
        (begun.wrapping_sub(ended) as isize).max(0) as u64
    }
}

/// A cost that no quota could hold counts as 1.
#[inline]
fn extra(cost: u64) -> usize {
    u32::try_from(cost - 1).unwrap_or(0) as usize
}
