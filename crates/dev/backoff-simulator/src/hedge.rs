//! Calls that come at 50 a second to a server with a slow tail, with and without hedging.
//!
//! It runs on tokio's paused clock, which `tower::hedge` needs. A server does not notice that an
//! attempt was dropped, so every attempt is load.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use backoff_core::{Hedge, Policy, Reason, SleepFn, retry_on};
use futures::future::{LocalBoxFuture, join_all};
use futures::{FutureExt, TryFutureExt};
use rand_distr::{Exp1, LogNormal, Pareto};
use tokio::time::{Instant, Sleep, sleep};
use tower::{Service, ServiceExt};

use crate::world::World;

const RATE: f64 = 50.0;
/// The workers of [`Tail::Loaded`], which the calls alone keep 85% busy.
const WORKERS: usize = 30;

/// How a server is slow. Its usual answer takes 0.2 to 0.8 s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tail {
    /// 3% of attempts stall for 30 s.
    Stalls,
    /// A Pareto distribution from 0.2 s, of shape 1.5.
    Heavy,
    /// This share of attempts takes about 4 s.
    TwoModes(f64),
    /// Every attempt takes ten times as long, in the middle third of the run.
    Everyone,
    /// Attempts queue for its workers.
    Loaded,
}

/// Who hedges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Client {
    /// Nobody.
    Plain,
    /// After this many seconds, with no cap.
    Fixed(f64),
    /// `tower::hedge`, at the 95th percentile of the last ten seconds.
    Tower,
    /// `Hedge::new()`.
    Learned,
}

/// What came of a run.
#[derive(Debug)]
pub struct Outcome {
    /// The seconds of each call, in rising order.
    pub times: Vec<f64>,
    /// The attempts beyond one for each call, as a share of the calls.
    pub extra: f64,
}

impl Outcome {
    /// The time that so great a share of the calls ended within.
    #[must_use]
    pub fn percentile(&self, share: f64) -> f64 {
        self.times[((self.times.len() - 1) as f64 * share) as usize]
    }
}

struct Server {
    tail: Tail,
    world: World,
    start: Instant,
    length: f64,
    attempts: Cell<u32>,
    /// When each worker is next free.
    workers: RefCell<[f64; WORKERS]>,
}

impl Server {
    fn attempt(&self) -> Sleep {
        self.attempts.set(self.attempts.get() + 1);
        let (world, now) = (&self.world, self.start.elapsed().as_secs_f64());
        let usual = world.evenly(0.2, 0.8);
        let seconds = match self.tail {
            Tail::Stalls if world.chance() < 0.03 => 30.0,
            Tail::Heavy => world.draw(Pareto::new(0.2, 1.5).expect("constants")),
            Tail::TwoModes(share) if world.chance() < share => {
                world.draw(LogNormal::new(4_f64.ln(), 0.15).expect("constants"))
            }
            Tail::Everyone if (1.0..2.0).contains(&(3.0 * now / self.length)) => 10.0 * usual,
            Tail::Loaded => {
                let mut workers = self.workers.borrow_mut();
                workers.sort_by(f64::total_cmp);
                workers[0] = workers[0].max(now) + 1.02 * usual;
                workers[0] - now
            }
            _ => usual,
        };
        sleep(Duration::from_secs_f64(seconds))
    }
}

#[derive(Clone)]
struct Always;

impl tower::hedge::Policy<()> for Always {
    fn clone_request(&self, (): &()) -> Option<()> {
        Some(())
    }

    fn can_retry(&self, (): &()) -> bool {
        true
    }
}

/// Makes so many calls. Every client's come at the same times.
#[must_use]
pub fn run(tail: Tail, client: Client, calls: u32, seed: u64) -> Outcome {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build();
    runtime.expect("a runtime with no I/O").block_on(async {
        let (start, arrivals) = (Instant::now(), World::new(!seed));
        let server = &Server {
            tail,
            world: World::new(seed),
            start,
            length: f64::from(calls) / RATE,
            attempts: Cell::new(0),
            workers: RefCell::new([0.0; WORKERS]),
        };
        let attempt = || server.attempt().map(Ok::<_, Reason>);
        let hedge = match client {
            Client::Fixed(delay) => Hedge::after(Duration::from_secs_f64(delay)).max_ratio(1.0),
            _ => Hedge::new(),
        };
        let service = tower::service_fn(|()| attempt().map_err(|_| std::fmt::Error));
        let period = Duration::from_secs(10);
        let tower = RefCell::new(tower::hedge::Hedge::new(service, Always, 20, 0.95, period));
        let call = || -> LocalBoxFuture<'_, bool> {
            match client {
                Client::Plain => attempt().map(|it| it.is_ok()).boxed_local(),
                Client::Tower => {
                    let mut tower = tower.borrow_mut();
                    let ready = tower.ready().now_or_never().and_then(Result::ok);
                    let called = ready.expect("the server is always ready").call(());
                    called.map(|it| it.is_ok()).boxed_local()
                }
                Client::Fixed(_) | Client::Learned => {
                    let timer = SleepFn::new(move || start.elapsed(), sleep);
                    let call = retry_on(timer, Policy::DEFAULT, |_| attempt());
                    call.hedge(&hedge).map(|it| it.is_ok()).boxed_local()
                }
            }
        };
        let timed = async |at: f64| {
            sleep(Duration::from_secs_f64(at)).await;
            let began = Instant::now();
            assert!(call().await, "no attempt fails");
            began.elapsed().as_secs_f64()
        };
        let next = |at: &f64| Some(at + arrivals.draw::<f64>(Exp1) / RATE);
        let starts = std::iter::successors(Some(0.0), next).take(calls as usize);
        let mut times = join_all(starts.map(&timed)).await;
        times.sort_by(f64::total_cmp);
        let extra = f64::from(server.attempts.get() - calls) / f64::from(calls);
        Outcome { times, extra }
    })
}
