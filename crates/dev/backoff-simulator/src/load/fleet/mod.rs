//! A load spread over many processes, which exchange with a store over a network.
//!
//! The members are the real ones, and the store is core's `Ledger`, which `cargo xtask redis`
//! compares with the script on Redis.

mod record;

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Poll, Wake, Waker};
use std::time::Duration;

use backoff_core::{Policy, retry_on};
use backoff_throttle::Throttle;
use backoff_throttle::share::{Ledger, Member};
use futures::future::select;
use futures::task::AtomicWaker;
use futures::{StreamExt, stream};

use super::server::Server;
use super::{Demand, Load, Trouble};
use crate::world::World;
pub use record::FleetRun;
use record::Record;

/// As in `backoff-redis`: the time for an answer, the pause after a failure, and an idle poll.
const TIMEOUT: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(600);
const IDLE: Duration = Duration::from_millis(100);
/// TCP sends a lost packet again after this many seconds.
const RESEND: f64 = 0.2;

/// Processes, and the network between them and the store. Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Fleet {
    /// Workers are dealt to them in turn, and arrivals at random.
    pub processes: usize,
    /// Makes each one's throttle.
    pub throttle: fn() -> Throttle,
    /// The mean time of a post, and of an answer.
    pub delay: f64,
    /// The share of those that is lost, and sent again.
    pub loss: f64,
    /// The share that never arrives, so that the exchange times out.
    pub drops: f64,
    /// What goes wrong.
    pub fault: Fault,
    /// Attempts before this are left out of [`FleetRun::settled`].
    pub settles: f64,
    /// When the run ends, if jobs are left.
    pub ends: f64,
}

/// What goes wrong, and when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Nothing.
    None,
    /// The store is silent from the first time to the second, and comes back empty.
    Outage(f64, f64),
    /// This many processes die at this time.
    Deaths(usize, f64),
}

#[derive(Default)]
struct Bell {
    rung: AtomicBool,
    waker: AtomicWaker,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.rung.store(true, Relaxed);
        self.waker.wake();
    }
}

impl Fleet {
    /// Processes a millisecond from the store, where one packet in a hundred is lost.
    #[must_use]
    pub const fn of(processes: usize) -> Self {
        Self {
            processes,
            throttle: Throttle::new,
            delay: 0.001,
            loss: 0.01,
            drops: 0.0,
            fault: Fault::None,
            settles: 0.0,
            ends: 1e6,
        }
    }

    /// Runs the load, with the policy of a [`Trial`](super::Trial).
    #[must_use]
    pub fn run(&self, load: &Load, seed: u64) -> FleetRun {
        self.run_with(load, seed, true)
    }

    /// The same, with one throttle for all the processes, as if they were threads.
    #[must_use]
    pub fn run_as_one(&self, load: &Load, seed: u64) -> FleetRun {
        self.run_with(load, seed, false)
    }

    fn run_with(&self, load: &Load, seed: u64, is_fleet: bool) -> FleetRun {
        let (world, draws) = (World::new(seed), World::new(!seed));
        let (store, exchanges) = (RefCell::new(Ledger::new(0)), Cell::new(0));
        let (mut throttles, mut links) = (Vec::new(), Vec::new());
        for process in 0..if is_fleet { self.processes } else { 0 } {
            let bell = Arc::new(Bell::default());
            let member = Member::new(
                (self.throttle)(),
                world.seed(),
                1,
                Waker::from(bell.clone()),
            );
            throttles.push(Arc::clone(member.throttle()));
            links.push(self.link(process, member, bell, &world, &store, &exchanges));
        }
        throttles.resize(self.processes, Arc::new((self.throttle)()));

        let (arrivals, workers) = load.demand.arrivals(&draws);
        let server = Server::new(load, &world);
        let record = RefCell::new(Record::new(self.processes));
        let job = async |(job, process): (usize, usize)| {
            let (began, cost) = (world.now(), load.costs.draw(&draws));
            let attempt = async || {
                let at = world.now().as_secs_f64();
                let answer = server.call(job, cost).await;
                (record.borrow_mut()).attempt(process, at, answer.ok(), at >= self.settles);
                answer
            };
            let call = retry_on(world.timer(), Policy::DEFAULT.forever(), |_| attempt());
            let call = call
                .rng(world.rng())
                .throttle(&*throttles[process])
                .cost(cost);
            let took = call.timeout(Duration::from_secs_f64(load.timeout)).await;
            let mut record = record.borrow_mut();
            if let Ok(took) = took {
                record
                    .waits
                    .push((world.now() - began).as_secs_f64() - took);
                record.cost += cost as f64;
            }
            if load.trouble != Trouble::Refused(job) {
                record.time = world.now().as_secs_f64();
            }
        };
        let next = Cell::new(0);
        let worker = async |worker: usize| {
            let process = worker % self.processes;
            let work = pin!(async {
                while next.get() < arrivals.len() {
                    job((next.replace(next.get() + 1), process)).await;
                }
            });
            select(
                work,
                world.sleep(Duration::from_secs_f64(self.death_of(process))),
            )
            .await;
        };
        let arrive = async |(job, at): (usize, &Duration)| {
            world.sleep(at.saturating_sub(world.now())).await;
            (job, draws.seed() as usize % self.processes)
        };
        let calls = pin!(async {
            match load.demand {
                Demand::Workers { workers, .. } => {
                    stream::iter(0..workers)
                        .for_each_concurrent(None, &worker)
                        .await
                }
                Demand::Arrivals { .. } => {
                    let arrived = stream::iter(arrivals.iter().enumerate()).then(&arrive);
                    arrived.for_each_concurrent(workers, &job).await;
                }
            }
        });
        let links = pin!(async {
            stream::iter(links)
                .for_each_concurrent(None, |link| link)
                .await;
            std::future::pending::<()>().await;
        });
        let end = world.sleep(Duration::from_secs_f64(self.ends));
        world.clock.block_on(select(select(calls, end), links));
        let record = record.replace(Record::new(0));
        record.into_run(load, arrivals.len(), &server, self.settles, exchanges.get())
    }

    /// One process's background thread.
    async fn link(
        &self,
        process: usize,
        mut member: Member,
        bell: Arc<Bell>,
        world: &World,
        store: &RefCell<Ledger>,
        exchanges: &Cell<usize>,
    ) {
        // Whether a message arrives, once it has had the time to.
        let travel = async || {
            let resend = if world.chance() < self.loss {
                RESEND
            } else {
                0.0
            };
            let time = self.delay * (0.5 + world.chance()) + resend;
            world.sleep(Duration::from_secs_f64(time)).await;
            world.chance() >= self.drops && !self.is_down(world.now().as_secs_f64())
        };
        while world.now().as_secs_f64() < self.death_of(process) {
            let sent = world.now();
            exchanges.set(exchanges.get() + 1);
            let (post, mut digest) = (member.post(sent), None);
            if travel().await {
                digest = Some(store.borrow_mut().exchange(&post, world.now()));
            } else if self.is_down(world.now().as_secs_f64()) {
                store.replace(Ledger::new(world.seed()));
            }
            match digest.zip(travel().await.then_some(())) {
                Some((digest, ())) => member.hear(&digest, world.now()),
                None => {
                    world
                        .sleep((sent + TIMEOUT).saturating_sub(world.now()))
                        .await;
                    member.miss(world.now());
                    world.sleep(PAUSE).await;
                }
            }
            loop {
                let due = member.due(world.now()).unwrap_or(sent + IDLE);
                let Some(wait) = due.checked_sub(world.now()).filter(|it| !it.is_zero()) else {
                    break;
                };
                let rung = poll_fn(|cx| {
                    bell.waker.register(cx.waker());
                    if bell.rung.swap(false, Relaxed) {
                        Poll::Ready(())
                    } else {
                        Poll::Pending
                    }
                });
                select(world.sleep(wait), rung).await;
            }
        }
    }

    fn is_down(&self, time: f64) -> bool {
        matches!(self.fault, Fault::Outage(from, to) if (from..to).contains(&time))
    }

    fn death_of(&self, process: usize) -> f64 {
        match self.fault {
            Fault::Deaths(count, at) if process < count => at,
            _ => self.ends + 1.0,
        }
    }
}
