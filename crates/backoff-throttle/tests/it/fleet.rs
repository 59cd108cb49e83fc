//! Members of a fleet, exchanged with a store in memory.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::task::Waker;
use std::time::Duration;

use backoff_core::{Attempt, Clock, Hedge, ManualClock, Policy, Priority, Stop, Verdict, retry_on};
use backoff_throttle::Throttle;
use backoff_throttle::fleet::{Checkpoint, Member, MemoryStore, Store, exchange};
use futures::StreamExt;
use futures::future::{Either, join, select};
use futures::stream::FuturesUnordered;

use crate::crowd::bucket;
use crate::scene::{ONCE, Task, ms, secs};

/// Two processes with the same limits.
struct Pair {
    clock: ManualClock,
    store: RefCell<Option<MemoryStore<ManualClock>>>,
    members: [Member; 2],
    throttles: [Throttle; 2],
    exchanges: Cell<usize>,
}

impl Pair {
    fn of(limits: fn() -> Throttle) -> Self {
        let clock = ManualClock::new();
        clock.advance(secs(1));
        let members = [1, 2].map(|id| Member::new(limits(), id, 1, Waker::noop().clone()));
        Self {
            store: RefCell::new(Some(MemoryStore::new(clock.clone(), 1))),
            throttles: members.each_ref().map(|it| it.throttle(())),
            exchanges: Cell::new(0),
            clock,
            members,
        }
    }

    fn exchange(&self, member: &Member) {
        self.exchanges.set(self.exchanges.get() + 1);
        match &mut *self.store.borrow_mut() {
            Some(store) => exchange(store, &[("", member)], &self.clock),
            None => drop((member.entry(self.clock.now()), member.miss())),
        }
    }

    /// Runs `work`, and exchanges each member within a millisecond of when it is due.
    fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let is_due = |it: &&Member| it.due().is_some_and(|due| due <= self.clock.now());
        let serve = async {
            loop {
                self.clock.sleep(ms(1)).await;
                self.members
                    .iter()
                    .filter(is_due)
                    .for_each(|it| self.exchange(it));
            }
        };
        // In a set, `work` is polled only when it is woken, and not each millisecond.
        let mut work = FuturesUnordered::from_iter([work]);
        match self.clock.block_on(select(work.next(), pin!(serve))) {
            Either::Left((output, _)) | Either::Right((output, _)) => output.unwrap(),
        }
    }

    /// A call from that process, which has 30 s.
    async fn call(&self, from: usize, cost: u64, takes: Duration) -> Result<(), Stop> {
        let attempt = async |_| {
            self.clock.sleep(takes).await;
            Ok::<_, Verdict>(())
        };
        let call = retry_on(self.clock.clone(), ONCE, &attempt).throttle(&self.throttles[from]);
        call.cost(cost)
            .timeout(secs(30))
            .await
            .map_err(|it| it.stop())
    }

    /// How many of so many calls, one after another, are let through.
    fn sent(&self, from: usize, calls: usize) -> usize {
        (0..calls)
            .filter(|_| self.run(self.call(from, 1, ms(200))).is_ok())
            .count()
    }
}

fn ten_an_hour() -> Throttle {
    Throttle::new().max_requests(10, secs(3600))
}

#[test]
fn spending_is_written_back_to_a_store_that_has_lost_the_end_of_its_log() {
    let pair = Pair::of(ten_an_hour);
    assert_eq!(pair.sent(0, 7), 7);
    pair.store
        .replace(Some(MemoryStore::new(pair.clock.clone(), 1)));
    pair.run(pair.clock.sleep(secs(5)));
    assert_eq!(pair.sent(1, 10), 3);
}

#[test]
fn process_that_ends_before_it_has_rejoined_still_says_what_it_spent() {
    let pair = Pair::of(ten_an_hour);
    let store = pair.store.take();
    assert_eq!(pair.sent(0, 6), 6);
    pair.store.replace(store);
    pair.members[0].leave();
    pair.exchange(&pair.members[0]);
    pair.run(pair.clock.sleep(secs(3)));
    assert_eq!(pair.sent(1, 10), 4);
}

#[test]
fn first_process_back_at_an_empty_store_still_leaves_the_other_its_share() {
    let pair = Pair::of(ten_an_hour);
    assert_eq!((pair.sent(1, 1), pair.sent(0, 1)), (1, 1));
    // This exchange never ends, so the other process does not come back.
    _ = pair.members[1].entry(pair.clock.now());
    pair.store.take();
    pair.exchange(&pair.members[0]);
    pair.store
        .replace(Some(MemoryStore::new(pair.clock.clone(), 2)));
    let soon = pair.clock.now() + ms(1900);
    let is_soon = |_: &u32| pair.run(pair.call(0, 1, ms(10))).is_ok() && pair.clock.now() < soon;
    assert_eq!((0..10).take_while(is_soon).count(), 4);
}

/// Both processes call a bucket of 20 a second for half a minute.
fn having_learned() -> Pair {
    let (pair, server) = (Pair::of(Throttle::new), RefCell::new(bucket(20.0, 20.0)));
    let attempt = async |_| {
        pair.clock.sleep(ms(50)).await;
        server.borrow_mut()(pair.clock.now().as_secs_f64(), 1)
    };
    let workers = (0..10).map(async |number: usize| {
        while pair.clock.now() < secs(30) {
            let call = retry_on(pair.clock.clone(), ONCE, &attempt);
            _ = call.throttle(&pair.throttles[number % 2]).await;
        }
    });
    pair.run(workers.collect::<FuturesUnordered<_>>().count());
    pair
}

#[test]
fn process_that_is_alone_keeps_to_its_share_of_a_learned_pace() {
    let pair = having_learned();
    let shared = pair.throttles[0].pace().unwrap();
    pair.store.take();
    pair.exchange(&pair.members[0]);
    let share = pair.throttles[0].pace().unwrap() / shared;
    assert!((0.45..0.55).contains(&share), "{share} of {shared}");
}

#[test]
fn learned_pace_and_anothers_hold_are_written_back_to_an_empty_store() {
    for hold in [None, Some(secs(500))] {
        let pair = having_learned();
        hold.inspect(|until| pair.throttles[0].hold_until(*until));
        pair.members.iter().for_each(|it| pair.exchange(it));
        pair.store
            .replace(Some(MemoryStore::new(pair.clock.clone(), 2)));
        (0..3).for_each(|_| pair.exchange(&pair.members[1]));
        let (pace, until) = (pair.throttles[1].pace(), pair.throttles[1].held_until());
        match hold {
            Some(hold) => assert!(until.unwrap().abs_diff(hold) < ms(5), "{until:?}"),
            None => assert!((10.0..40.0).contains(&pace.unwrap()), "{pace:?}"),
        }
    }
}

#[test]
fn checkpoint_of_another_log_is_ignored() {
    let pair = Pair::of(ten_an_hour);
    assert_eq!(pair.sent(0, 2), 2);
    let other = Checkpoint {
        epoch: 2,
        position: 3,
        ..Checkpoint::default()
    };
    pair.store
        .borrow_mut()
        .as_mut()
        .unwrap()
        .checkpoint("", other);
    assert_eq!(pair.sent(1, 10), 8);
}

#[test]
fn callers_that_are_not_polled_do_not_starve_another_process() {
    let pair = Pair::of(|| Throttle::new().max_requests(10, secs(1)));
    let _stalled = [(); 10].map(|()| Task::waiting(pair.call(0, 1, ms(1))));
    assert_eq!(pair.sent(1, 20), 20);
    assert!(pair.clock.now() < secs(15), "{:?}", pair.clock.now());
}

#[test]
fn large_job_is_not_starved_by_small_ones_that_have_the_only_slot() {
    let pair = Pair::of(|| Throttle::new().max_running(1).max_cost(1000, secs(10)));
    let is_done = Cell::new(false);
    let small = async {
        while !is_done.get() {
            _ = pair.call(0, 10, ms(100)).await;
        }
    };
    let large = async {
        pair.clock.sleep(secs(12)).await;
        let result = pair.call(1, 600, ms(30)).await;
        is_done.set(true);
        (result, pair.clock.now() < secs(33))
    };
    assert_eq!(pair.run(join(small, large)).1, (Ok(()), true));
}

#[test]
fn process_that_keeps_to_its_share_of_slots_after_an_outage_does_not_keep_asking() {
    let pair = Pair::of(|| Throttle::new().max_running(4));
    assert_eq!(pair.sent(1, 1) + pair.sent(0, 1), 2);
    let store = pair.store.take();
    let calls = futures::future::join_all([(); 4].map(|()| pair.call(0, 1, secs(5))));
    let recover = async {
        pair.clock.sleep(secs(1)).await;
        pair.store.replace(store);
    };
    assert!(pair.run(join(calls, recover)).0.iter().all(Result::is_ok));
    assert!(pair.exchanges.get() < 60, "{:?}", pair.exchanges);
}

#[test]
fn changed_limit_reaches_the_other_process_and_outlives_the_log() {
    let pair = Pair::of(ten_an_hour);
    assert_eq!(pair.sent(1, 2), 2);
    pair.throttles[0].set_limits(&Throttle::new().max_requests(5, secs(3600)));
    pair.run(pair.clock.sleep(secs(1)));
    assert_eq!(pair.sent(1, 10), 3);
    pair.clock.advance(secs(4000));
    pair.store
        .replace(Some(MemoryStore::new(pair.clock.clone(), 2)));
    assert_eq!(pair.sent(1, 10), 5);
    pair.throttles[1].set_limits(&Throttle::new().max_requests(7, secs(3600)));
    pair.run(pair.clock.sleep(secs(1)));
    assert_eq!(pair.sent(0, 10), 2);
}

#[test]
fn changed_limit_leaves_the_limits_that_were_added_elsewhere_or_later() {
    let pair = Pair::of(ten_an_hour);
    pair.members[1].add_limits(&Throttle::new().max_requests(4, secs(86_400)));
    assert_eq!(pair.sent(1, 3), 3);
    pair.throttles[0].set_limits(&Throttle::new().max_requests(9, secs(3600)));
    pair.run(pair.clock.sleep(secs(1)));
    assert_eq!(pair.sent(1, 10), 1);
    pair.members[0].add_limits(&Throttle::new().max_running(3));
    assert_eq!(pair.throttles[0].running_limit(), Some(3));
}

#[test]
fn quiet_process_fetches_a_permit_for_a_hedge_if_the_fleet_has_one() {
    let cases: [(fn() -> Throttle, u32); 5] = [
        (Throttle::new, 2),
        (ten_an_hour, 2),
        (|| Throttle::new().max_running(2), 2),
        (|| Throttle::new().max_running(1), 1),
        (|| Throttle::new().max_requests(1, secs(3600)), 1),
    ];
    for (limits, winner) in cases {
        let (pair, hedge) = (Pair::of(limits), Hedge::after(secs(2)));
        let attempt = async |it: Attempt| {
            pair.clock
                .sleep(secs(if it.is_hedge() { 1 } else { 30 }))
                .await;
            Ok::<_, Verdict>(it.number())
        };
        let call = retry_on(pair.clock.clone(), &Policy::DEFAULT, &attempt);
        assert_eq!(
            pair.run(call.throttle(&pair.throttles[0]).hedge(&hedge)),
            Ok(winner)
        );
    }
}

#[test]
fn actual_costs_reach_the_other_process() {
    for (actual, takes, left) in [(10, ms(1), 9), (10, secs(5), 9), (80, secs(5), 2)] {
        let pair = Pair::of(|| Throttle::new().max_cost(100, secs(3600)));
        let attempt = async |_| {
            pair.clock.sleep(takes).await;
            Ok::<_, Verdict>(Some(actual))
        };
        let call = retry_on(pair.clock.clone(), ONCE, &attempt).throttle(&pair.throttles[0]);
        pair.run(call.cost(50).actual_cost(|it| *it)).unwrap();
        pair.run(pair.clock.sleep(secs(1)));
        let sent = (0..10).filter(|_| pair.run(pair.call(1, 10, ms(200))).is_ok());
        assert_eq!(sent.count(), left);
    }
}

#[test]
fn batch_leaves_turns_for_chat_in_either_process() {
    let (pair, sent) = (
        Pair::of(|| Throttle::new().max_requests(200, secs(20))),
        Cell::new(0),
    );
    let call = async |from: usize, priority: Priority| {
        let (start, clock) = (pair.clock.now(), pair.clock.clone());
        let call = retry_on(clock, ONCE, async |_| Ok::<_, Verdict>(()));
        call.throttle(&pair.throttles[from])
            .priority(priority)
            .await
            .unwrap();
        sent.set(sent.get() + u32::from(pair.clock.now() < secs(61)));
        pair.clock.now() - start
    };
    let batch = futures::future::join_all((0..20).map(async |_| {
        while pair.clock.now() < secs(61) {
            call(0, Priority::Low).await;
        }
    }));
    let chat = async {
        let mut waits = Vec::new();
        for from in [0, 1].repeat(20) {
            pair.clock.sleep(ms(1100)).await;
            waits.push(call(from, Priority::High).await);
        }
        waits.sort();
        waits[waits.len() * 3 / 4]
    };
    let (_, wait) = pair.run(join(batch, chat));
    assert!(wait < ms(300) && sent.get() > 540, "{wait:?}, {sent:?}");
}
