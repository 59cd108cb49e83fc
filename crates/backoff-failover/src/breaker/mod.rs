//! The circuit breaker.

mod circuit;
#[cfg(feature = "serde")]
mod config;
mod gate;
mod ledger;
mod thresholds;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use backoff_core::{Clock, GateError, Reason};

use crate::lock::lock;
pub use circuit::BreakerState;
use circuit::Circuit;
use thresholds::Thresholds;

/// A gate that stops calls to a server that is down, and probes until it is back.
///
/// ```
/// use backoff_core::{ManualClock, Policy, Reason, Stop, blocking::retry_on};
/// use backoff_failover::{Breaker, BreakerState};
///
/// static BREAKER: Breaker = Breaker::new();
///
/// let clock = ManualClock::new();
/// let call = || retry_on(clock.clone(), &Policy::DEFAULT, |_| Err::<(), _>(Reason::Network));
/// while BREAKER.state() == BreakerState::Closed {
///     assert!(call().gate(&BREAKER).call().is_err());
/// }
/// let refused = call().gate(&BREAKER).call().unwrap_err();
/// assert!(matches!(refused.stop(), Stop::Unavailable(_)));
/// assert_eq!(refused.attempts(), 0);
/// ```
///
/// It opens when, in some stretch of attempts up to the latest, the failures exceed
/// [`failure_ratio`](Self::failure_ratio) by [`min_failures`](Self::min_failures), and by more
/// under heavy traffic: by [`ride_out`](Self::ride_out), and by two for each doubling of the attempts
/// that are running, from eight. There is no window of time, so one call a
/// minute opens it too. While open it refuses with [`Stop::Unavailable`](backoff_core::Stop), but
/// for a [probe](Self::probe_after) now and then. The first that succeeds closes it.
///
/// It counts what happened to each attempt, whether or not the call may be repeated. Rate limits, a
/// request's own faults, this process's, and calls that are dropped or cancelled are never failures.
/// An attempt that the call's `.timeout` ends is one only if it ran for longer than answers have been
/// taking, and none came meanwhile. Its callers must read the same clock, as all the std adapters do.
///
/// - A stream, or a response with a body, counts by how it ends.
/// - Probes are timed from their start, so one that hangs or is dropped cannot wedge it. Three rate
///   limits or permanent errors in a row close it too.
/// - A probe's first output is a success, unless the latest failure came after output. Then it must
///   end well, or last twice as long as that did.
/// - A result from before it opened or closed is ignored.
#[derive(Debug)]
pub struct Breaker {
    /// Made at the first use, since a constant cannot. An attempt that outlives its call, and so the
    /// breaker's borrow, keeps it too.
    shared: OnceLock<Arc<Shared>>,
    thresholds: Thresholds,
    ignored: &'static [Reason],
    name: &'static str,
    /// The name of the target that owns it, which a `const` cannot hold.
    pub(crate) owner: Option<Arc<str>>,
}

type Hook = dyn Fn(BreakerState, BreakerState) + Send + Sync;

struct Shared {
    circuit: Mutex<Circuit>,
    hooks: Mutex<Vec<Arc<Hook>>>,
}

impl std::fmt::Debug for Shared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.circuit.fmt(f)
    }
}

/// Writes a `const` setter that panics, and its twin that returns the error.
macro_rules! threshold {
    ($(#[$doc:meta])* $name:ident, $try_name:ident($($value:ident: $type:ty => $field:ident),*)) => {
        $(#[$doc])*
        #[must_use]
        #[track_caller]
        pub const fn $name(mut self, $($value: $type),*) -> Self {
            $(self.thresholds.$field = $value;)*
            GateError::insist(self.thresholds.check());
            self
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), for a value from outside the program.")]
        ///
        /// # Errors
        /// Where that would panic.
        pub fn $try_name(mut self, $($value: $type),*) -> Result<Self, GateError> {
            $(self.thresholds.$field = $value;)*
            self.thresholds.check().map(|()| self)
        }
    };
}

impl Breaker {
    /// A closed breaker, whose defaults suit one call a minute and thousands a second.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            shared: OnceLock::new(),
            thresholds: Thresholds::DEFAULT,
            ignored: &[],
            name: "",
            owner: None,
        }
    }

    /// Names it in its logs.
    #[must_use]
    pub const fn named(mut self, name: &'static str) -> Self {
        self.name = name;
        self
    }

    /// Treats failures for these reasons as it does rate limits: they never open it.
    #[must_use]
    pub const fn ignoring(mut self, reasons: &'static [Reason]) -> Self {
        self.ignored = reasons;
        self
    }

    threshold! {
        /// The share of failed attempts above which it opens. The default is two in three, since
        /// below that retries still save most calls.
        ///
        /// # Panics
        /// Unless `ratio` is from 0.01 to 0.99.
        failure_ratio, try_failure_ratio(ratio: f64 => failure_ratio)
    }

    threshold! {
        /// How many failed calls in a row open it when traffic is light. The default is 8. A call's
        /// further attempts count a quarter each, since its own request may be at fault.
        ///
        /// # Panics
        /// Unless `failures` is from 1 to 1,000.
        min_failures, try_min_failures(failures: u32 => min_failures)
    }

    threshold! {
        /// Adds to `min_failures` the answers of about the last `span`, up to 1,000, so that a
        /// moment's failures in heavy traffic are left to the retries. The default is half a second.
        ///
        /// # Panics
        /// If `span` is above a day.
        ride_out, try_ride_out(span: Duration => ride_out)
    }

    threshold! {
        /// The first probe goes `first` after it opens, and the pauses double up to `longest`. They
        /// run from one probe's start to the next. The defaults are 1 and 4 seconds.
        ///
        /// # Panics
        /// Unless both are from a millisecond to a day, and in order.
        probe_after, try_probe_after(first: Duration => first_pause, longest: Duration => longest_pause)
    }

    /// The name that it was given, or else its target's. It is empty if it has neither.
    #[must_use]
    pub fn name(&self) -> &str {
        let owner = self.owner.as_deref().filter(|_| self.name.is_empty());
        owner.unwrap_or(self.name)
    }

    /// What it is doing. Time alone does not change that, so with no callers it stays open.
    #[must_use]
    pub fn state(&self) -> BreakerState {
        self.circuit().state()
    }

    /// How long until it lets an attempt through, or `None` if it would now.
    #[must_use]
    pub fn refuses_for(&self, clock: &dyn Clock) -> Option<Duration> {
        let now = clock.now();
        self.circuit().refuses_for(now, &self.thresholds)
    }

    /// How often it has gone from closed to open.
    #[must_use]
    pub fn times_opened(&self) -> u64 {
        self.circuit().times_opened
    }

    /// Calls `hook` with the old state and the new one, after each change from now on.
    ///
    /// It runs in the call that made the change, with no lock held, so it may use the breaker.
    /// Changes that two threads make at once may be told in either order.
    pub fn on_change(&self, hook: impl Fn(BreakerState, BreakerState) + Send + Sync + 'static) {
        lock(&self.shared().hooks).push(Arc::new(hook));
    }

    /// Refuses every attempt, with no probes, until [`reset`](Self::reset). That takes a failover's
    /// target out of use. Attempts in flight go on.
    pub fn force_open(&self) {
        self.change(|circuit| circuit.force(true));
    }

    /// Lets every attempt through, however many fail, until [`reset`](Self::reset).
    pub fn force_closed(&self) {
        self.change(|circuit| circuit.force(false));
    }

    /// Closes it, forgets its failures, and leaves it to open by itself again.
    pub fn reset(&self) {
        self.change(Circuit::reset);
    }

    /// Whether it has been forced open or closed, and not reset since.
    #[must_use]
    pub fn is_forced(&self) -> bool {
        self.circuit().is_forced()
    }

    fn shared(&self) -> &Arc<Shared> {
        self.shared.get_or_init(|| {
            let (circuit, hooks) = (Mutex::new(Circuit::new()), Mutex::default());
            Arc::new(Shared { circuit, hooks })
        })
    }

    fn circuit(&self) -> MutexGuard<'_, Circuit> {
        lock(&self.shared().circuit)
    }

    /// Another handle to the same breaker.
    fn handle(&self) -> Self {
        let (shared, owner) = (Arc::clone(self.shared()).into(), self.owner.clone());
        Self {
            shared,
            owner,
            ..*self
        }
    }
}

impl Default for Breaker {
    fn default() -> Self {
        Self::new()
    }
}
