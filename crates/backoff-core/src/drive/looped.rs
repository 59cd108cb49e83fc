//! What the two loop forms share: the caller makes the attempts, and need not ask for the first.

use core::marker::PhantomData;
use core::time::Duration;

use super::driver::Driver;
use crate::call::{Attempt, Call, CallOption, InFlight, Seal};
use crate::options::Output;
use crate::time::{Clock, nanos};

/// A turn is asked for again after this, since a gate may have closed.
const STALE_AFTER: Duration = Duration::from_millis(100);

pub(super) struct Looped<T, E, O, M, W> {
    pub(super) driver: Driver<T, O, M, W>,
    pub(super) next: Next,
    /// The attempt that the caller is taken to be making.
    pub(super) flight: Option<InFlight>,
    error: PhantomData<fn(E)>,
}

/// What `ready` would do.
#[derive(Clone, Copy)]
pub(super) enum Next {
    BeginCall,
    /// Go on with a retry whose wait was dropped.
    FinishRetry,
    /// Use the turn that `wait` has got, unless that is stale from this time.
    UseTurn(Option<Duration>),
}

impl<T: Clock, E, O: CallOption<E>, M: Output<E>, W> Looped<T, E, O, M, W> {
    /// Begins a call and its first attempt.
    pub(super) fn begin(mut driver: Driver<T, O, M, W>) -> Self {
        driver.call().begin();
        Self {
            flight: Some(driver.call().begin_attempt(None)),
            driver,
            next: Next::BeginCall,
            error: PhantomData,
        }
    }

    pub(super) fn restart(&mut self) {
        self.next = Next::BeginCall;
        self.prepare();
        self.flight = Some(self.driver.call().begin_attempt(None));
    }

    pub(super) fn attempt(&self) -> Attempt {
        let Driver { state, timer, .. } = &self.driver;
        let unbegun = || InFlight::new(timer.now(), None);
        Call::new(state, timer).attempt(&self.flight.unwrap_or_else(unbegun))
    }

    /// Does what comes before a wait. It is false if the caller has its turn already.
    pub(super) fn prepare(&mut self) -> bool {
        let driver = &mut self.driver;
        match self.next {
            Next::BeginCall => {
                driver.call().clear();
                driver.call().begin();
            }
            Next::FinishRetry => {}
            Next::UseTurn(Some(stale)) if driver.timer.now() >= stale => {
                driver.call().withdraw();
                self.next = Next::FinishRetry;
            }
            Next::UseTurn(_) => {
                self.next = Next::BeginCall;
                return false;
            }
        }
        self.flight = None;
        true
    }

    /// A wait is over, with the attempt that may now be made, if any. `is_retry` if it was `wait`'s.
    pub(super) fn waited(&mut self, flight: Option<InFlight>, is_retry: bool) {
        let Driver { state, timer, .. } = &mut self.driver;
        self.flight = flight;
        // A plain call has no gate that could close.
        let mut stale =
            || (state.output.detail(Seal)).map(|_| nanos::add(timer.now(), STALE_AFTER));
        self.next = if is_retry && flight.is_some() {
            Next::UseTurn(stale())
        } else {
            Next::BeginCall
        };
    }
}

/// The methods of a `Retrier` that runs on a `$runtime`. It keeps a `Looped` in `looped`, and has
/// the methods `begin` and `restart`.
macro_rules! loop_methods {
    ($timer:ident: $runtime:path) => {
        /// Waits on another timer, such as a test's `ManualClock`.
        pub fn timer<T2: $runtime>(self, timer: T2) -> Retrier<T2, E, O, M, W> {
            Retrier::begin(self.looped.driver.with_timer(timer))
        }

        /// The number and the remaining time of the attempt to make now.
        #[must_use]
        pub fn attempt(&self) -> $crate::call::Attempt {
            self.looped.attempt()
        }

        /// Reports a success to the gates and to `.on_end`, and begins a new call: the count and
        /// the deadline start again.
        pub fn succeeded(&mut self) {
            self.succeeded_at_cost(None);
        }

        /// As [`succeeded`](Self::succeeded), with what the attempt really cost. The difference from
        /// `.cost` goes back to a throttle's known limits, or is owed to them.
        pub fn succeeded_at_cost(&mut self, actual_cost: impl Into<Option<u64>>) {
            let flight = self.looped.flight.unwrap_or_default();
            self.looped
                .driver
                .call()
                .succeed(&flight, actual_cost.into());
            self.restart();
        }

        fn map<O2: CallOption<E>, M2: Output<E>, W2>(
            self,
            change: impl FnOnce(O, M, W) -> (O2, M2, W2),
        ) -> Retrier<$timer, E, O2, M2, W2> {
            Retrier::begin(self.looped.driver.map(change))
        }
    };
}

pub(super) use loop_methods;
