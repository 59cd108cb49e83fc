//! One client's run through a load.

use std::cell::RefCell;
use std::pin::pin;
use std::time::Duration;

use backoff_core::{Policy, retry_on};
use backoff_throttle::Throttle;
use backon::Retryable;
use futures::future::{Either, select};
use futures::{StreamExt, stream};
use rand_distr::Exp1;

use super::server::Server;
use super::{Costs, Demand, Load, Trouble};
use crate::PEER;
use crate::world::World;

/// How a job is retried.
#[derive(Clone, Copy, Debug)]
pub enum Client<'a> {
    /// backon's own loop and jitter, with our default base and cap and no limit. It ignores hints.
    Backon,
    /// This policy, with the job's cost, and the throttle if there is one.
    Ours(Policy, Option<&'a Throttle>),
}

/// What a run achieved.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The jobs that were tried.
    pub jobs: usize,
    /// Those that succeeded.
    pub succeeded: usize,
    /// All the rejections.
    pub rejections: usize,
    /// Those of calls that were made before any had come back. No client can avoid them.
    pub first_wave: usize,
    /// When the last job ended, leaving out one that is always refused.
    pub time: f64,
    /// The median of a successful job's time, less that of its last attempt.
    pub median_wait: f64,
    /// What the successful jobs cost.
    pub cost: f64,
}

impl Load {
    /// Runs every job. The jobs and their arrivals depend on the seed alone.
    #[must_use]
    pub fn run(&self, client: Client<'_>, seed: u64) -> Run {
        let (world, draws) = (World::new(seed), World::new(!seed));
        let server = Server::new(self, &world);
        let (mut waits, mut time, mut spent) = (Vec::new(), 0.0, 0.0);
        let record = RefCell::new((&mut waits, &mut time, &mut spent));
        let job = async |(job, cost): (usize, u64)| {
            let began = world.now();
            let took = self.job(client, &world, &server, job, cost).await;
            let (waits, time, spent) = &mut *record.borrow_mut();
            waits.extend(took.map(|took| (world.now() - began).as_secs_f64() - took));
            **spent += took.map_or(0.0, |_| cost as f64);
            if self.trouble != Trouble::Refused(job) {
                **time = world.now().as_secs_f64();
            }
        };
        let (arrivals, at_once) = self.demand.arrivals(&draws);
        let jobs = arrivals.len();
        let arrive = async |(job, at): (usize, Duration)| {
            world.sleep(at.saturating_sub(world.now())).await;
            (job, self.costs.draw(&draws))
        };
        let arrived = stream::iter(arrivals.into_iter().enumerate()).then(&arrive);
        world
            .clock
            .block_on(arrived.for_each_concurrent(at_once, &job));
        waits.sort_by(f64::total_cmp);
        Run {
            jobs,
            succeeded: waits.len(),
            rejections: server.rejections.get(),
            first_wave: server.first_wave.get(),
            time,
            median_wait: waits.get(waits.len() / 2).copied().unwrap_or(self.timeout),
            cost: spent,
        }
    }

    /// The time of the job's successful attempt, if it had one.
    async fn job(
        &self,
        client: Client<'_>,
        world: &World,
        server: &Server<'_>,
        job: usize,
        cost: u64,
    ) -> Option<f64> {
        let timeout = Duration::from_secs_f64(self.timeout);
        let Client::Ours(policy, throttle) = client else {
            let call = (|| server.call(job, cost))
                .retry(PEER.without_max_times().with_jitter_seed(world.seed()))
                .sleep(world.timer());
            return match select(pin!(call), world.sleep(timeout)).await {
                Either::Left((took, _)) => took.ok(),
                Either::Right(_) => None,
            };
        };
        let call = retry_on(world.timer(), policy, |_| server.call(job, cost)).rng(world.rng());
        call.throttle(throttle)
            .cost(cost)
            .timeout(timeout)
            .await
            .ok()
    }
}

impl Demand {
    /// When each job may begin, and how many may be under way.
    pub(super) fn arrivals(self, draws: &World) -> (Vec<Duration>, Option<usize>) {
        match self {
            Self::Workers { workers, jobs } => (vec![Duration::ZERO; jobs], Some(workers)),
            Self::Arrivals { rate, seconds } => {
                let next = |at: &f64| Some(at + draws.draw::<f64>(Exp1) / rate);
                let times = std::iter::successors(Some(0.0), next).take_while(|at| *at < seconds);
                (times.map(Duration::from_secs_f64).collect(), None)
            }
        }
    }
}

impl Costs {
    pub(super) fn draw(self, draws: &World) -> u64 {
        let cost = match self {
            Self::Equal => 1.0,
            Self::Even(low, high) => low + (high - low) * draws.chance(),
            Self::Spread(low, high) => draws.between(low, high),
            Self::Few(share, cost) if draws.chance() < share => cost,
            Self::Few(..) => 1.0,
        };
        cost.round() as u64
    }

    pub(super) fn mean(self) -> f64 {
        match self {
            Self::Equal => 1.0,
            Self::Even(low, high) => (low + high) / 2.0,
            Self::Spread(low, high) => (high - low) / (high / low).ln(),
            Self::Few(share, cost) => share * cost + 1.0 - share,
        }
    }
}
