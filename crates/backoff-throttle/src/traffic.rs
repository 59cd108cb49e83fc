//! The attempts that have begun and ended, which even an idle throttle counts.
//!
//! The counts wrap, and guard no memory. One that is read a moment late is one more attempt that
//! was already on its way.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

#[derive(Debug, Default)]
pub(super) struct Traffic {
    begun: AtomicUsize,
    succeeded: AtomicUsize,
    otherwise_ended: AtomicUsize,
    /// What the running attempts cost beyond 1 each, so that calls with no cost never write it.
    extra_cost: AtomicUsize,
}

/// An attempt's place among all that have begun.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number(usize);

/// What is remembered of an attempt while it runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub(super) number: Number,
    /// How many were running once it had begun.
    pub(super) running: usize,
    pub(super) cost: u64,
    /// When it began, unless the throttle was idle.
    pub(super) at: Option<Duration>,
    /// When the known limits counted it, if it was kept and so that is later.
    pub(super) recounted: Option<Duration>,
    pub(super) stamp: Option<Stamp>,
}

/// How things stood when an attempt began, which is what its rejection is about.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    pub(super) requests: f64,
    pub(super) cost: f64,
    /// Zero for one that is outsize.
    pub(super) charged: f64,
    /// Whether it waited as long as any attempt does for its cost.
    pub(super) saved_up: bool,
    pub(super) rejections: u32,
}

impl Number {
    pub(super) fn precedes(self, other: Self) -> bool {
        (self.0.wrapping_sub(other.0) as isize) < 0
    }
}

impl Traffic {
    pub(super) const fn new() -> Self {
        Self {
            begun: AtomicUsize::new(0),
            succeeded: AtomicUsize::new(0),
            otherwise_ended: AtomicUsize::new(0),
            extra_cost: AtomicUsize::new(0),
        }
    }

    /// Adds these counts to `other`, and leaves none here.
    pub(super) fn move_to(&self, other: &Self) {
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
    pub(super) fn begin(&self, cost: u64) -> Ticket {
        if cost > 1 {
            self.extra_cost.fetch_add(extra(cost), Relaxed);
        }
        let number = self.begun.fetch_add(1, Relaxed);
        Ticket {
            number: Number(number),
            running: self.running_of(number.wrapping_add(1)),
            cost,
            at: None,
            recounted: None,
            stamp: None,
        }
    }

    #[inline]
    pub(super) fn end(&self, ticket: &Ticket, succeeded: bool) {
        if ticket.cost > 1 {
            self.extra_cost.fetch_sub(extra(ticket.cost), Relaxed);
        }
        match succeeded {
            true => self.succeeded.fetch_add(1, Relaxed),
            false => self.otherwise_ended.fetch_add(1, Relaxed),
        };
    }

    pub(super) fn next(&self) -> Number {
        Number(self.begun.load(Relaxed))
    }

    pub(super) fn successes(&self) -> usize {
        self.succeeded.load(Relaxed)
    }

    pub(super) fn running(&self) -> usize {
        self.running_of(self.begun.load(Relaxed))
    }

    pub(super) fn running_cost(&self) -> f64 {
        self.running() as f64 + self.extra_cost.load(Relaxed) as f64
    }

    #[inline]
    fn running_of(&self, begun: usize) -> usize {
        let ended = self
            .succeeded
            .load(Relaxed)
            .wrapping_add(self.otherwise_ended.load(Relaxed));
        (begun.wrapping_sub(ended) as isize).max(0) as usize
    }
}

/// A cost that no quota could hold counts as 1.
#[inline]
fn extra(cost: u64) -> usize {
    u32::try_from(cost - 1).unwrap_or(0) as usize
}

#[cfg(test)]
mod tests;
