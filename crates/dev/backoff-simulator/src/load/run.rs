//! One client's run through a load.

use std::cell::RefCell;
use std::ops::Range;
use std::pin::pin;
use std::time::Duration;

use backoff_core::retry_on;
use backoff_throttle::Throttle;
use backon::{ExponentialBuilder, Retryable};
use futures::future::{Either, select};
use futures::stream::FuturesUnordered;
use futures::{StreamExt, stream};
use rand_distr::Exp1;

use super::server::Server;
use super::{Costs, Demand, Load};
use crate::world::World;

/// How a job is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// backon's own loop and jitter, with the policy's base, cap and count. It ignores hints.
    Backon,
    /// The policy alone.
    Plain,
    /// The policy, with the job's cost and a throttle.
    Throttled,
}

/// What a run achieved.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// When each accepted attempt was made, and by which process.
    pub accepted: Vec<(f64, usize)>,
    /// When each rejected one was made.
    pub rejected: Vec<f64>,
    /// How many of those were made before any had come back. No client can avoid them.
    pub first_wave: usize,
    /// How many of them a limit made.
    pub limited: usize,
    /// Each successful job's time, less that of its last attempt.
    pub waits: Vec<f64>,
    /// How many jobs failed.
    pub lost: usize,
    /// What those cost, and what all the jobs did.
    pub costs: (f64, f64),
    /// The cost of the jobs that succeeded within the load's time.
    pub work: f64,
    /// When the last job succeeded.
    pub time: f64,
}

impl Run {
    /// The rejections after the first wave.
    #[must_use]
    pub fn avoidable(&self) -> usize {
        self.rejected.len() - self.first_wave
    }

    /// The share of the jobs that failed, by cost.
    #[must_use]
    pub fn share_lost(&self) -> f64 {
        self.costs.0 / self.costs.1
    }

    /// The mean of the [`waits`](Self::waits).
    #[must_use]
    pub fn mean_wait(&self) -> f64 {
        self.waits.iter().sum::<f64>() / self.waits.len().max(1) as f64
    }

    /// The attempts that were accepted in a second, and those that were rejected in all, in `span`.
    #[must_use]
    pub fn during(&self, span: Range<f64>) -> (f64, usize) {
        let accepted = self.accepted.iter().filter(|(at, _)| span.contains(at));
        let rejected = self.rejected.iter().filter(|at| span.contains(at));
        (
            accepted.count() as f64 / (span.end - span.start),
            rejected.count(),
        )
    }

    /// The least and the most that any of `processes` had accepted in `span`, over an equal share.
    #[must_use]
    pub fn shares(&self, processes: usize, span: Range<f64>) -> (f64, f64) {
        let mut counts = vec![0.0; processes];
        let accepted = self.accepted.iter().filter(|(at, _)| span.contains(at));
        accepted.for_each(|(_, process)| counts[*process] += 1.0);
        counts.sort_by(f64::total_cmp);
        let equal = counts.iter().sum::<f64>() / processes as f64;
        (counts[0] / equal, counts[processes - 1] / equal)
    }
}

impl Load {
    /// Runs every job. The jobs and their arrivals depend on the seed alone.
    #[must_use]
    pub fn run(&self, client: Client, seed: u64) -> Run {
        let world = World::new(seed);
        let throttles: Vec<Throttle> = (0..self.throttles).map(|_| Throttle::new()).collect();
        world
            .clock
            .block_on(self.run_in(&world, client, &throttles))
    }

    pub(super) async fn run_in(
        &self,
        world: &World,
        client: Client,
        throttles: &[Throttle],
    ) -> Run {
        let (server, draws) = (Server::new(self, world), World::new(world.seed()));
        let job = async |caller: usize, job: usize, cost: u64| {
            let (began, process) = (world.now(), caller % throttles.len());
            let attempt = || server.call(process, job, cost);
            let took = match client {
                Client::Backon => self.by_backon(world, attempt).await,
                _ => {
                    let throttle = (client == Client::Throttled).then(|| &throttles[process]);
                    let call = retry_on(world.timer(), self.policy, |_| attempt()).rng(world.rng());
                    let call = call.throttle(throttle).cost(cost);
                    call.timeout(Duration::from_secs_f64(self.timeout))
                        .await
                        .ok()
                }
            };
            let (run, now) = (&mut *server.run.borrow_mut(), world.now());
            run.costs.1 += cost as f64;
            let Some(took) = took else {
                run.lost += 1;
                run.costs.0 += cost as f64;
                return false;
            };
            run.waits.push((now - began).as_secs_f64() - took);
            run.time = now.as_secs_f64();
            run.work += if run.time <= self.seconds {
                cost as f64
            } else {
                0.0
            };
            true
        };
        if let Demand::Workers { workers, jobs } = self.demand {
            let jobs =
                RefCell::new((0..jobs).take_while(|_| world.now().as_secs_f64() < self.seconds));
            let next = || jobs.borrow_mut().next();
            let work = async |worker: usize| {
                while let Some(number) = next() {
                    if !job(worker, number, self.costs.draw(&draws)).await {
                        // Time must pass, even if a call fails at once.
                        world.sleep(Duration::from_millis(50)).await;
                    }
                }
            };
            (0..workers)
                .map(&work)
                .collect::<FuturesUnordered<_>>()
                .count()
                .await;
        } else {
            let arrive = async |(number, at): (usize, f64)| {
                world
                    .sleep(Duration::from_secs_f64(at).saturating_sub(world.now()))
                    .await;
                (number, self.costs.draw(&draws))
            };
            let arrived =
                stream::iter(self.arrival_times(&draws).into_iter().enumerate()).then(&arrive);
            let call = async |(number, cost): (usize, u64)| _ = job(number, number, cost).await;
            arrived.for_each_concurrent(None, &call).await;
        }
        server.run.take()
    }

    async fn by_backon<F>(&self, world: &World, attempt: impl FnMut() -> F) -> Option<f64>
    where
        F: Future<Output = Result<f64, backoff_core::Verdict>>,
    {
        let (schedule, retries) = (self.policy.get_schedule(), self.policy.get_max_retries());
        let backoff = ExponentialBuilder::new()
            .with_min_delay(schedule.get_base())
            .with_max_delay(schedule.get_cap())
            .with_max_times(retries.map_or(usize::MAX, |it| it as usize))
            .with_jitter()
            .with_jitter_seed(world.seed());
        let call = attempt.retry(backoff).sleep(world.timer());
        match select(
            pin!(call),
            world.sleep(Duration::from_secs_f64(self.timeout)),
        )
        .await
        {
            Either::Left((took, _)) => took.ok(),
            Either::Right(_) => None,
        }
    }

    /// When each job comes. The last batch has as long as the others.
    fn arrival_times(&self, draws: &World) -> Vec<f64> {
        match self.demand {
            Demand::Workers { .. } => Vec::new(),
            Demand::Arrivals(rate) => {
                let next = |at: &f64| Some(at + draws.draw::<f64>(Exp1) / rate);
                let times = std::iter::successors(Some(0.0), next);
                times.take_while(|at| *at < self.seconds).collect()
            }
            Demand::Batches { size, every } => (0..(self.seconds / every) as usize * size)
                .map(|job| (job / size) as f64 * every)
                .collect(),
        }
    }
}

impl Costs {
    fn draw(self, draws: &World) -> u64 {
        let cost = match self {
            Self::Spread(low, high) => draws.between(low, high),
            Self::Few(share, cost) if draws.chance() < share => cost,
            Self::Equal | Self::Few(..) => 1.0,
        };
        cost.round() as u64
    }
}
