//! A load whose throttles are one fleet, with a store in memory that is some way off.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Poll, Wake};
use std::time::Duration;

use backoff_core::ManualClock;
use backoff_throttle::Throttle;
use backoff_throttle::fleet::{Member, MemoryStore, Store};
use futures::StreamExt;
use futures::future::{Either, select};
use futures::stream::FuturesUnordered;
use futures::task::AtomicWaker;

use super::{Client, Load, Run};
use crate::world::World;

/// How a load's processes share their throttle.
#[derive(Clone, Copy, Debug)]
pub struct Fleet {
    /// Makes the throttle, with its known limits, for each process.
    pub throttle: fn() -> Throttle,
    /// The mean time to the store and back. Each takes from half to one and a half times it.
    pub round_trip: f64,
    /// When the store is out of reach.
    pub outage: Option<Outage>,
}

/// A time without the store.
#[derive(Clone, Copy, Debug)]
pub struct Outage {
    /// When it begins.
    pub from: f64,
    /// When it ends.
    pub until: f64,
    /// Whether the store comes back empty.
    pub empties: bool,
}

/// What a fleet achieved, and what it cost the store.
#[derive(Clone, Debug)]
pub struct FleetRun {
    /// The load's run.
    pub run: Run,
    /// The entries and checkpoints that were written.
    pub scripts: usize,
}

#[derive(Default)]
struct Bell {
    has_rung: AtomicBool,
    listener: AtomicWaker,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, Relaxed);
        self.listener.wake();
    }
}

impl Bell {
    async fn rings(&self) {
        poll_fn(|cx| {
            self.listener.register(cx.waker());
            match self.has_rung.swap(false, Relaxed) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            }
        })
        .await;
    }
}

impl Fleet {
    /// A throttle that knows no limit, and a store 1 ms away that never fails.
    pub const NEAR: Self = Self {
        throttle: Throttle::new,
        round_trip: 0.001,
        outage: None,
    };

    /// Runs `load` in as many processes as it has throttles.
    #[must_use]
    pub fn run(&self, load: &Load, seed: u64) -> FleetRun {
        let (world, scripts) = (World::new(seed), Cell::new(0));
        let stores = [1, 2].map(|epoch| RefCell::new(MemoryStore::new(world.clock.clone(), epoch)));
        let join = |id: usize| {
            let bell = Arc::<Bell>::default();
            (
                Member::new((self.throttle)(), id as u64, 1, Arc::clone(&bell).into()),
                bell,
            )
        };
        let members: Vec<_> = (0..load.throttles).map(join).collect();
        let throttles: Vec<Throttle> = members.iter().map(|it| it.0.throttle(())).collect();
        let serve = async |(member, bell): &(Member, Arc<Bell>)| {
            loop {
                match member.due().map(|due| due.saturating_sub(world.now())) {
                    Some(Duration::ZERO) => {
                        scripts.set(self.exchange(&world, member, &stores).await + scripts.get());
                    }
                    Some(wait) => _ = select(pin!(bell.rings()), world.sleep(wait)).await,
                    None => bell.rings().await,
                }
            }
        };
        let links = members.iter().map(&serve).collect::<FuturesUnordered<_>>();
        let callers = pin!(load.run_in(&world, Client::Throttled, &throttles));
        let Either::Left((run, _)) = world.clock.block_on(select(callers, links.count())) else {
            unreachable!("the links never end");
        };
        let scripts = scripts.get();
        FleetRun { run, scripts }
    }

    /// Returns how many scripts it ran.
    async fn exchange(
        &self,
        world: &World,
        member: &Member,
        stores: &[RefCell<MemoryStore<ManualClock>>; 2],
    ) -> usize {
        let one_way = || {
            world.sleep(Duration::from_secs_f64(
                self.round_trip * world.evenly(0.25, 0.75),
            ))
        };
        let entry = member.entry(world.now());
        one_way().await;
        let time = world.now().as_secs_f64();
        let store = match self.outage.filter(|it| time >= it.from) {
            Some(outage) if time < outage.until => {
                member.miss();
                return 0;
            }
            outage => &stores[usize::from(outage.is_some_and(|it| it.empties))],
        };
        let Ok(log) = store.borrow_mut().append(&[("", entry)]).remove(0);
        one_way().await;
        let Some(checkpoint) = member.hear(log, world.now()) else {
            return 1;
        };
        one_way().await;
        store.borrow_mut().checkpoint("", checkpoint);
        2
    }
}
