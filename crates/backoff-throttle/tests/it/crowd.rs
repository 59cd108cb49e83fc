//! Workers who share a throttle, against a server that a test writes.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use backoff_core::{Policy, Stop, Verdict, retry_on};
use futures::StreamExt;

use crate::scene::{LIMITED, Scene, ms};

/// Calls of 50 ms, each retried for up to 20 attempts.
pub struct Crowd<'a> {
    pub scene: &'a Scene,
    pub workers: usize,
    pub call: Duration,
    pub is_throttled: bool,
    running: Cell<usize>,
    /// Each attempt, and whether it was accepted.
    pub log: RefCell<Vec<(Try, bool)>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Try {
    pub job: usize,
    pub cost: u64,
    pub at: f64,
    /// The accepted attempts that were running.
    pub running: usize,
}

/// A token bucket that starts full, and hints at the true wait in whole seconds.
pub fn bucket(rate: f64, holds: f64) -> impl FnMut(f64, u64) -> Result<(), Verdict> {
    let (mut level, mut updated) = (holds, 0.0);
    move |at, cost| {
        (level, updated) = (holds.min(level + (at - updated) * rate), at);
        let wait = ((cost as f64 - level) / rate).min(60.0);
        if wait > 0.0 {
            return Err(LIMITED.after(Duration::from_secs_f64(wait.ceil())));
        }
        level -= cost as f64;
        Ok(())
    }
}

impl<'a> Crowd<'a> {
    pub fn new(scene: &'a Scene, workers: usize) -> Self {
        let (running, log) = Default::default();
        Self {
            scene,
            workers,
            call: ms(50),
            is_throttled: true,
            running,
            log,
        }
    }

    /// Runs a job for each cost. Returns those that failed, and why.
    pub fn run(
        &self,
        costs: impl IntoIterator<Item = u64>,
        server: impl FnMut(Try) -> Result<(), Verdict>,
    ) -> Vec<(usize, Stop)> {
        let (server, clock) = (RefCell::new(server), &self.scene.clock);
        let attempt = async |job: usize, cost: u64| {
            let (at, running) = (self.scene.now().as_secs_f64(), self.running.get());
            let attempt = Try {
                job,
                cost,
                at,
                running,
            };
            let answer = server.borrow_mut()(attempt);
            self.log.borrow_mut().push((attempt, answer.is_ok()));
            self.running.set(running + usize::from(answer.is_ok()));
            clock
                .sleep(if answer.is_ok() { self.call } else { ms(50) })
                .await;
            self.running
                .set(self.running.get() - usize::from(answer.is_ok()));
            answer
        };
        let job = async |(job, cost): (usize, u64)| {
            let policy = Policy::DEFAULT.max_attempts(20);
            let call = retry_on(clock.clone(), policy, |_| attempt(job, cost));
            let call = call.rng(backoff_core::FastRng::with_seed(job as u64));
            let throttle = self.is_throttled.then_some(&self.scene.throttle);
            let result = call.throttle(throttle).cost(cost).await;
            result.err().map(|stopped| (job, stopped.stop()))
        };
        let jobs = futures::stream::iter(costs.into_iter().enumerate()).map(&job);
        let ends: Vec<_> = clock.block_on(jobs.buffer_unordered(self.workers).collect());
        ends.into_iter().flatten().collect()
    }

    /// The attempts that began in `times`, and were accepted or not.
    pub fn count(&self, times: impl std::ops::RangeBounds<f64>, accepted: bool) -> usize {
        let log = self.log.borrow();
        (log.iter()
            .filter(|it| times.contains(&it.0.at) && it.1 == accepted))
        .count()
    }

    pub fn seconds(&self) -> f64 {
        self.scene.now().as_secs_f64()
    }
}
