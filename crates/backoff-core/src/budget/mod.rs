//! A limit on the retries that many callers make between them.

mod balance;

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::options::Shared;
use crate::options::layer::{Additive, Layer};
use crate::{Clock, Stop};
use balance::{TOKEN, deposit, withdraw};

/// Bounds the retries of all the calls that share it, so that an outage is not multiplied.
///
/// It starts full. A retry takes one token, and a success gives back `ratio` of one. A first
/// attempt is never refused. A refused retry ends its call with the real error and
/// [`Stop::Budget`]. It is lock-free, and absent on chips without compare-and-swap.
///
/// ```
/// use backoff_core::Budget;
///
/// // Bursts of 100 retries, and in the long run one retry for every ten successes.
/// static BUDGET: Budget = Budget::new(100, 0.1);
/// assert_eq!(BUDGET.available(), 100);
/// ```
#[derive(Debug)]
pub struct Budget {
    balance: AtomicU32,
    capacity: u32,
    refill: u32,
}

impl Budget {
    /// A full budget of `capacity` retries. `ratio` is rounded to thousandths.
    ///
    /// # Panics
    /// If `capacity` is above 4,000,000, or `ratio` is neither 0 nor from 0.001 to 1,000.
    #[must_use]
    #[track_caller]
    pub const fn new(capacity: u32, ratio: f64) -> Self {
        let (capacity, refill) = in_thousandths(capacity, ratio);
        Self {
            balance: AtomicU32::new(capacity),
            capacity,
            refill,
        }
    }

    /// How many retries could be made now.
    #[must_use]
    pub fn available(&self) -> u32 {
        self.balance.load(Relaxed) / TOKEN
    }
}

/// The limits keep a full balance plus one refill within a `u32`.
#[track_caller]
const fn in_thousandths(capacity: u32, ratio: f64) -> (u32, u32) {
    assert!(
        capacity <= 4_000_000,
        "a budget's `capacity` must be at most 4,000,000"
    );
    assert!(
        ratio == 0.0 || (ratio >= 0.001 && ratio <= 1000.0),
        "a budget's `ratio` must be 0, or from 0.001 to 1,000"
    );
    (capacity * TOKEN, (ratio * TOKEN as f64 + 0.5) as u32)
}

impl AsRef<Self> for Budget {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Set by `.budget`.
#[derive(Clone, Debug)]
pub struct Budgeted<B>(pub(crate) B);

impl<B> Additive for Budgeted<B> {}

impl<E, B: Shared<Budget>> Layer<E> for Budgeted<B> {
    #[inline]
    fn succeeded(&mut self, _: &impl Clock) {
        if let Some(budget) = self.0.shared() {
            deposit(&budget.balance, budget.refill, budget.capacity);
        }
    }

    fn permit(&mut self) -> Result<(), Stop> {
        match self.0.shared() {
            Some(budget) if !withdraw(&budget.balance) => Err(Stop::Budget),
            _ => Ok(()),
        }
    }
}
