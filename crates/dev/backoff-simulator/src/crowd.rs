//! Workers who share a list of jobs and a rate-limited server.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use backoff_core::{Policy, Reason, Verdict, retry_on};
use backoff_throttle::Throttle;
use backon::Retryable;

use crate::PEER;
use crate::limit::{Limit, Limiter};
use crate::world::World;

/// The default schedule with no limit, so that every job is done and only the cost differs.
const POLICY: Policy = Policy::DEFAULT.forever();

/// How a worker retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// backon's own loop and jitter, with our base and cap and no limit. It ignores hints.
    Backon,
    /// The same, but waiting exactly as long as a hint says.
    BackonHinted,
    /// The default schedule with no limit. The workers are dealt among this many throttles, as
    /// among processes.
    Throttles(usize),
}

/// What a rejection says about when to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hints {
    /// Nothing.
    None,
    /// The time until a call would be accepted, rounded up to seconds as in `Retry-After`.
    Seconds,
    /// That time exactly.
    Exact,
    /// Always this many seconds, whatever the truth.
    Always(u32),
}

impl Hints {
    /// The verdict on a rejection, if a call would be accepted after `wait` seconds.
    pub(crate) fn verdict(self, wait: f64) -> Verdict {
        let hint = match self {
            Self::None => 0.0,
            // The limiter's margin must not round a whole second up to two.
            Self::Seconds => (wait - 1e-6).ceil().max(1.0),
            Self::Exact => wait,
            Self::Always(seconds) => seconds.into(),
        };
        Verdict::retry(Reason::RateLimited).after(Duration::from_secs_f64(hint.min(60.0)))
    }
}

/// A scenario. All the workers start at once, and each takes a new job when it ends one.
#[derive(Clone, Copy, Debug)]
pub struct Crowd {
    /// The server's limit.
    pub limit: Limit,
    /// The server's hints.
    pub hints: Hints,
    /// How many jobs can be under way at once.
    pub workers: usize,
    /// How many calls must succeed.
    pub jobs: u32,
    /// The mean time of an accepted call. Each takes from half to one and a half times it.
    pub latency: Duration,
    /// The same, for a rejected call.
    pub rejection_latency: Duration,
}

/// What a crowd's run cost. Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// When each accepted call was made, and by which worker.
    pub accepted: Vec<(f64, usize)>,
    /// When each rejected call was made.
    pub rejected: Vec<f64>,
    /// How many of those were made before any rejection had come back. No client can avoid them.
    pub first_wave: usize,
    /// When the last job ended.
    pub time: f64,
}

impl Outcome {
    /// The rejections after the first wave.
    #[must_use]
    pub fn avoidable(&self) -> usize {
        self.rejected.len() - self.first_wave
    }

    /// The fewest and the most jobs that any of `processes` did, over an equal share.
    #[must_use]
    pub fn shares(&self, processes: usize) -> (f64, f64) {
        let mut shares = vec![0.0; processes];
        for (_, worker) in &self.accepted {
            shares[worker % processes] += processes as f64 / self.accepted.len() as f64;
        }
        shares.sort_by(f64::total_cmp);
        (shares[0], shares[processes - 1])
    }
}

impl Crowd {
    /// 100 seconds' worth of jobs. Calls take 50 ms, or less if the workers need that to ask for
    /// twice the limit.
    #[must_use]
    pub fn new(limit: Limit, hints: Hints, workers: usize) -> Self {
        let rate = limit.rate_at(0.0);
        let latency = Duration::from_secs_f64((workers as f64 / rate / 2.0).min(0.05));
        Self {
            limit,
            hints,
            workers,
            jobs: (rate * 100.0).round() as u32,
            latency,
            rejection_latency: latency,
        }
    }

    /// A token bucket and a crowd drawn at random, so that no case can have been tuned for.
    ///
    /// The limit is 2 to 500 a second, and there are 50 to 1,000 workers. Calls take from 1 ms to
    /// as long as still lets them ask for 1.05 times the limit, or 30 s. Rejections take as long,
    /// up to 250 ms. There is work for 100 s, or for ten calls in a row if that is longer.
    #[must_use]
    pub fn drawn(seed: u64) -> Self {
        let world = World::new(seed);
        let between = |low: f64, high: f64| world.between(low, high);
        let (rate, workers) = (between(2.0, 500.0), between(50.0, 1000.0).round());
        let latency = between(0.001, (workers / rate / 1.05).min(30.0));
        Self {
            limit: Limit::bucket(rate),
            hints: [Hints::None, Hints::Seconds, Hints::Exact][(world.seed() % 3) as usize],
            workers: workers as usize,
            jobs: (rate * (10.0 * latency).max(100.0)).ceil() as u32,
            latency: Duration::from_secs_f64(latency),
            rejection_latency: Duration::from_secs_f64(latency.min(0.25)),
        }
    }

    /// The time that callers who knew the limit would take.
    #[must_use]
    pub fn ideal_time(&self) -> f64 {
        self.limit.soonest(self.jobs) + self.latency.as_secs_f64()
    }

    /// Does all the jobs.
    #[must_use]
    pub fn run(&self, client: Client, seed: u64) -> Outcome {
        let server = Server {
            crowd: self,
            world: World::new(seed),
            limiter: RefCell::new(Limiter::new(self.limit)),
            rejection_heard: Cell::new(false),
            outcome: RefCell::default(),
        };
        let throttles: Vec<Throttle> = match client {
            Client::Throttles(count) => (0..count).map(|_| Throttle::new()).collect(),
            _ => Vec::new(),
        };
        let jobs = RefCell::new(0..self.jobs);
        let work = async |worker: usize| {
            while jobs.borrow_mut().next().is_some() {
                match client {
                    Client::Backon => server.job_by_backon(worker, false).await,
                    Client::BackonHinted => server.job_by_backon(worker, true).await,
                    Client::Throttles(count) => {
                        server.job(worker, &throttles[worker % count]).await
                    }
                }
            }
        };
        server.world.run((0..self.workers).map(&work));
        Outcome {
            time: server.world.now().as_secs_f64(),
            ..server.outcome.into_inner()
        }
    }
}

struct Server<'a> {
    crowd: &'a Crowd,
    world: World,
    limiter: RefCell<Limiter>,
    rejection_heard: Cell<bool>,
    outcome: RefCell<Outcome>,
}

impl Server<'_> {
    async fn job(&self, worker: usize, throttle: &Throttle) {
        retry_on(self.world.timer(), &POLICY, |_| self.call(worker))
            .rng(self.world.rng())
            .throttle(throttle)
            .await
            .expect("the policy has no limit, and no hint is over a minute");
    }

    async fn job_by_backon(&self, worker: usize, obey_hints: bool) {
        (|| self.call(worker))
            .retry(PEER.without_max_times().with_jitter_seed(self.world.seed()))
            .sleep(self.world.timer())
            .adjust(|verdict, wait| verdict.retry_after().filter(|_| obey_hints).or(wait))
            .await
            .expect("the peer has no limit");
    }

    async fn call(&self, worker: usize) -> Result<(), Verdict> {
        let time = self.world.now().as_secs_f64();
        let answer = self.limiter.borrow_mut().take(time);
        let spread = 0.5 + self.world.chance();
        let Err(wait) = answer else {
            self.outcome.borrow_mut().accepted.push((time, worker));
            self.world.sleep(self.crowd.latency.mul_f64(spread)).await;
            return Ok(());
        };
        self.outcome.borrow_mut().rejected.push(time);
        self.outcome.borrow_mut().first_wave += usize::from(!self.rejection_heard.get());
        let latency = self.crowd.rejection_latency.mul_f64(spread);
        self.world.sleep(latency).await;
        self.rejection_heard.set(true);
        Err(self.crowd.hints.verdict(wait))
    }
}
