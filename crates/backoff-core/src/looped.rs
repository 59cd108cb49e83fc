//! What the two loop forms share: where in a call the caller is, and the methods that do not wait.

use core::marker::PhantomData;
use core::time::Duration;

use crate::driver::Driver;
use crate::options::Output;
use crate::options::stack::Stack;
use crate::{Clock, nanos};

pub(crate) struct Looped<T, E, O, M, W> {
    pub(crate) driver: Driver<T, O, M, W>,
    pub(crate) stage: Stage,
    error: PhantomData<fn(E)>,
}

/// What `ready` has left to do.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    /// No retry is pending, so it begins a call.
    Idle,
    /// A wait until this time was dropped, so it finishes that.
    Waiting(Duration),
    /// A wait has just ended, so the caller has its turn already.
    Waited,
}

impl<T: Clock, E, O: Stack<E>, M, W> Looped<T, E, O, M, W> {
    /// Begins a call and its first attempt, since the caller need not ask for that.
    pub(crate) fn begin(driver: Driver<T, O, M, W>) -> Self {
        let mut looped = Self {
            driver,
            stage: Stage::Idle,
            error: PhantomData,
        };
        looped.restart();
        looped
    }

    /// What is left of a wait before the next turn, or `None` if the caller has its turn.
    pub(crate) fn prepare(&mut self) -> Option<Duration>
    where
        M: Output<E>,
    {
        match self.stage {
            Stage::Idle => {
                self.driver.run.output.clear();
                self.restart();
                Some(Duration::ZERO)
            }
            Stage::Waiting(end) => Some(nanos::sub(end, self.driver.timer.now())),
            Stage::Waited => {
                self.stage = Stage::Idle;
                None
            }
        }
    }

    pub(crate) fn succeeded(&mut self)
    where
        M: Output<E>,
    {
        self.driver.run.options.succeeded(&self.driver.timer);
        self.stage = Stage::Idle;
        self.prepare();
    }

    fn restart(&mut self) {
        self.driver.run.begin(&self.driver.timer);
        self.driver.run.options.attempt_begins(&self.driver.timer);
    }
}

/// The methods of a `Retrier` that holds a `Looped` and runs on a `$runtime`.
macro_rules! loop_methods {
    ($timer:ident: $runtime:path) => {
        /// Waits on another timer, such as a test's `ManualClock`.
        pub fn timer<T2: $runtime>(self, timer: T2) -> Retrier<T2, E, O, M, W> {
            Retrier(Looped::begin(self.0.driver.with_timer(timer)))
        }

        /// The number and the remaining time of the attempt to make now.
        #[must_use]
        pub fn attempt(&self) -> $crate::Attempt {
            self.0.driver.run.attempt(&self.0.driver.timer)
        }

        /// Reports a success to the budget and the throttle, and begins a new call: the count and
        /// the deadline start again.
        pub fn succeeded(&mut self)
        where
            M: Output<E>,
        {
            self.0.succeeded();
        }

        fn map<O2: Stack<E>, M2, W2>(
            self,
            change: impl FnOnce(O, M, W) -> (O2, M2, W2),
        ) -> Retrier<$timer, E, O2, M2, W2> {
            Retrier(Looped::begin(self.0.driver.map(change)))
        }
    };
}

pub(crate) use loop_methods;
