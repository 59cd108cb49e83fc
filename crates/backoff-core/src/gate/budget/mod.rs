//! A limit on the retries that many callers make between them.

mod balance;
#[cfg(all(feature = "serde", feature = "std"))]
mod config;
mod floor;

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use balance::TOKEN;
use floor::Floor;

use super::{Admission, Ask, Gate, GateError, Outcome, Report};
use crate::failure::{Fault, Stop};
use crate::time::Clock;

/// Bounds the retries of all the calls that share it, so that an outage is not multiplied.
///
/// It starts full. A retry takes one token, and a success gives back `ratio` of one. A first
/// attempt is never refused, at any of a failover's targets, and nor is a retry after a rate limit that
/// a throttle paces. A refused retry ends its call with the real error and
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
    floor: Option<Floor>,
}

impl Budget {
    /// A full budget of `capacity` retries. `ratio` is rounded to thousandths.
    ///
    /// # Panics
    /// If `capacity` is above 4,000,000, or `ratio` is neither 0 nor from 0.001 to 1,000.
    #[must_use]
    #[track_caller]
    pub const fn new(capacity: u32, ratio: f64) -> Self {
        GateError::insist(check_size(capacity, ratio));
        Self {
            balance: AtomicU32::new(capacity * TOKEN),
            capacity: capacity * TOKEN,
            refill: (ratio * TOKEN as f64 + 0.5) as u32,
            floor: None,
        }
    }

    /// As [`new`](Self::new), for values from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_new(capacity: u32, ratio: f64) -> Result<Self, GateError> {
        check_size(capacity, ratio).map(|()| Self::new(capacity, ratio))
    }

    /// Lets time refill the budget too, by `retries` in each `period`, up to `retries`.
    ///
    /// A quiet service has few successes, so without a floor one outage can leave it with no
    /// retries for a long time. Its callers must read the same clock.
    ///
    /// ```
    /// use backoff_core::Budget;
    /// use core::time::Duration;
    ///
    /// static BUDGET: Budget = Budget::new(100, 0.1).floor(10, Duration::from_secs(60));
    /// ```
    ///
    /// # Panics
    /// If `retries` is 0 or above the capacity, or `period` is above a day or leaves a retry less
    /// than a millisecond.
    #[must_use]
    #[track_caller]
    pub const fn floor(mut self, retries: u32, period: Duration) -> Self {
        GateError::insist(floor::check(retries, period, self.capacity / TOKEN));
        self.floor = Some(Floor::new(retries, period));
        self
    }

    /// As [`floor`](Self::floor), for values from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_floor(self, retries: u32, period: Duration) -> Result<Self, GateError> {
        floor::check(retries, period, self.capacity / TOKEN).map(|()| self.floor(retries, period))
    }

    /// How many retries could be made now, before what a floor has earned since the last one.
    #[must_use]
    pub fn available(&self) -> u32 {
        self.balance.load(Relaxed) / TOKEN
    }

    /// Takes a token for a retry, in a loop of your own. `clock` is read only for a floor.
    ///
    /// # Errors
    /// [`Stop::Budget`], if there is none.
    pub fn withdraw(&self, clock: &impl Clock) -> Result<(), Stop> {
        if let Some(floor) = &self.floor {
            let earned = floor.collect(clock.now());
            balance::deposit(&self.balance, earned * TOKEN, floor.tokens * TOKEN);
        }
        (balance::withdraw(&self.balance).then_some(())).ok_or(Stop::Budget)
    }

    /// Gives back `ratio` of a token for a success, in a loop of your own.
    #[inline]
    pub fn deposit(&self) {
        balance::deposit(&self.balance, self.refill, self.capacity);
    }
}

/// The limits keep a full balance within a `u32`.
const fn check_size(capacity: u32, ratio: f64) -> Result<(), GateError> {
    GateError::unless(&[
        (
            capacity <= 4_000_000,
            "a budget's `capacity` must be at most 4,000,000",
        ),
        (
            ratio == 0.0 || matches!(ratio, 0.001..=1000.0),
            "a budget's `ratio` must be 0, or from 0.001 to 1,000",
        ),
    ])
}

#[cfg(feature = "defmt")]
impl defmt::Format for Budget {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Budget {{ available: {=u32} }}", self.available());
    }
}

/// Where one call stands with a budget.
#[derive(Clone, Copy, Debug, Default)]
pub struct BudgetPass(Account);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Account {
    #[default]
    Settled,
    /// It has taken a token for a retry that is not yet made.
    Paid,
    /// It left and got its token back, so it must pay again if it returns.
    Refunded,
    /// Its stream has committed, which was its success.
    Credited,
}

impl BudgetPass {
    fn pay(&mut self, budget: &Budget, clock: &dyn Clock) -> Result<(), Stop> {
        budget.withdraw(&|| clock.now())?;
        self.0 = Account::Paid;
        Ok(())
    }
}

impl Gate for Budget {
    type Pass = BudgetPass;

    fn gauges(&self, _: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        show("backoff_budget_available", self.available().into());
    }

    fn reserve(&self, pass: &mut BudgetPass, ask: &Ask<'_>) -> Result<(), Stop> {
        match ask.is_covered() {
            true => Ok(()),
            false => pass.pay(self, ask.clock),
        }
    }

    #[inline]
    fn admit(&self, pass: &mut BudgetPass, ask: &Ask<'_>) -> Admission {
        if pass.0 != Account::Refunded {
            return Admission::Go;
        }
        (pass.pay(self, ask.clock)).map_or_else(Admission::Refuse, |()| Admission::Go)
    }

    fn commit(&self, pass: &mut BudgetPass, _: &dyn Clock) {
        self.deposit();
        pass.0 = Account::Credited;
    }

    #[inline]
    fn end(&self, pass: &mut BudgetPass, report: &Report<'_>) {
        match report.outcome() {
            Outcome::NotMade => return,
            Outcome::Succeeded if pass.0 != Account::Credited => self.deposit(),
            _ => {}
        }
        pass.0 = Account::Settled;
    }

    fn leave(&self, pass: &mut BudgetPass) {
        if pass.0 == Account::Paid {
            balance::deposit(&self.balance, TOKEN, self.capacity);
            pass.0 = Account::Refunded;
        }
    }

    #[inline]
    fn overhear(&self, pass: &mut BudgetPass, report: &Report<'_>) {
        // A retry that was never sent stays paid for, so that `leave` gives its token back.
        if !matches!(report.outcome(), Outcome::Failed(it) if it.fault() == Fault::Local) {
            self.end(pass, report);
        }
    }
}
