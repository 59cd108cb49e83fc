//! Virtual time and seeded chance, shared by everything in one run.

use std::cell::RefCell;
use std::time::Duration;

use backoff_core::{Clock, FastRng, ManualClock, ManualSleep, Timer};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use rand_distr::Distribution;

/// One run's clock and generator.
#[derive(Debug)]
pub(crate) struct World {
    pub(crate) clock: ManualClock,
    rng: RefCell<FastRng>,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            clock: ManualClock::new(),
            rng: RefCell::new(FastRng::with_seed(seed)),
        }
    }

    pub(crate) fn now(&self) -> Duration {
        self.clock.now()
    }

    pub(crate) fn sleep(&self, wait: Duration) -> ManualSleep {
        self.clock.sleep(wait)
    }

    pub(crate) fn timer(&self) -> Ticking {
        Ticking(self.clock.clone())
    }

    pub(crate) fn draw<T>(&self, distribution: impl Distribution<T>) -> T {
        distribution.sample(&mut *self.rng.borrow_mut())
    }

    /// Uniform from 0 to 1.
    pub(crate) fn chance(&self) -> f64 {
        self.draw(rand_distr::StandardUniform)
    }

    pub(crate) fn evenly(&self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.chance()
    }

    /// From `low` to `high`, with each doubling as likely as any other.
    pub(crate) fn between(&self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.chance())
    }

    pub(crate) fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[(self.seed() % choices.len() as u64) as usize]
    }

    pub(crate) fn seed(&self) -> u64 {
        self.draw(rand_distr::StandardUniform)
    }

    /// One call's own source of jitter.
    pub(crate) fn rng(&self) -> FastRng {
        FastRng::with_seed(self.seed())
    }

    /// Runs the tasks together, and returns their outputs in the order they ended.
    pub(crate) fn run<F: Future>(&self, tasks: impl IntoIterator<Item = F>) -> Vec<F::Output> {
        let tasks: FuturesUnordered<F> = tasks.into_iter().collect();
        self.clock.block_on(tasks.collect())
    }
}

/// A timer that fires only on whole milliseconds, as tokio's does.
#[derive(Clone, Debug)]
pub(crate) struct Ticking(ManualClock);

impl Clock for Ticking {
    fn now(&self) -> Duration {
        self.0.now()
    }
}

impl Timer for Ticking {
    type Sleep = ManualSleep;

    fn sleep(&mut self, wait: Duration) -> ManualSleep {
        let now = self.now();
        let tick = (now + wait).as_nanos().div_ceil(1_000_000);
        ManualClock::sleep(&self.0, Duration::from_millis(tick as u64) - now)
    }
}

impl backon::Sleeper for Ticking {
    type Sleep = ManualSleep;

    fn sleep(&self, wait: Duration) -> ManualSleep {
        Timer::sleep(&mut self.clone(), wait)
    }
}
