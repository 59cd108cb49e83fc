//! Targets of one rank. The simulator holds their throughput under limits that must be learned.

use std::thread;

use backoff_blocking::ThreadSleeper;
use backoff_failover::*;
use futures::future::join_all;

use crate::world::Fault::*;
use crate::world::{POLICY, World, target};
use crate::{ms, secs};

fn counts(world: &World) -> [usize; 4] {
    let attempts = world.attempts();
    ['a', 'b', 'c', 'd'].map(|name| attempts.matches(name).count())
}

#[tokio::test(start_paused = true)]
async fn targets_of_the_best_rank_take_turns_and_split_a_lost_ones_share() {
    let ranks = [("a", 7), ("b", 2), ("c", 2), ("d", 2)];
    let world = World::of(ranks.map(|(name, rank)| target(name).with_rank(rank)));
    join_all((0..30).map(|_| world.call(POLICY))).await;
    assert_eq!(counts(&world), [0, 10, 10, 10]);
    world.set(1, Some(Spent));
    join_all((0..30).map(|_| world.call(POLICY))).await;
    assert_eq!(counts(&world), [0, 1, 15, 15]);
}

/// Keys of one rank that each let `running` calls of a second run at once.
fn keys(running: &[usize]) -> World {
    let key = |(name, running): (&str, &usize)| {
        (target(name).with_rank(0)).with_throttle(Throttle::new().max_running(*running))
    };
    let world = World::of(["a", "b", "c"].into_iter().zip(running).map(key));
    (0..running.len()).for_each(|place| world.slow(place, secs(1)));
    world
}

fn is_idle(world: &World) -> bool {
    let mut throttles = world.failover.targets().map(Target::throttle);
    throttles.all(|it| it.waiting() + it.running() == 0)
}

#[tokio::test(start_paused = true)]
async fn waiting_callers_take_whichever_target_comes_free_and_leave_the_other_lines() {
    let world = keys(&[1, 2, 3]);
    let answers = join_all((0..60).map(|_| world.spawn(POLICY))).await;
    assert!(answers.iter().all(|it| matches!(it, Ok(Ok(_)))));
    assert_eq!(
        (counts(&world), world.start.elapsed()),
        ([10, 20, 30, 0], secs(10))
    );
    assert!(is_idle(&world));
}

#[tokio::test(start_paused = true)]
async fn call_that_is_dropped_leaves_every_line_and_its_slot() {
    let world = keys(&[1, 1]);
    let calls = join_all((0..5).map(|_| world.call(POLICY)));
    assert!(tokio::time::timeout(ms(500), calls).await.is_err());
    assert!(is_idle(&world));
}

#[tokio::test(start_paused = true)]
async fn batch_that_the_keys_can_finish_in_time_loses_no_call() {
    let paced = || Throttle::new().max_requests(1, secs(1));
    let key = |name| target(name).with_rank(0).with_throttle(paced());
    let world = World::of(["a", "b", "c"].map(key));
    let answers = join_all((0..30).map(|_| world.spawn(POLICY.deadline(secs(12))))).await;
    assert!(
        answers.iter().all(|it| matches!(it, Ok(Ok(_)))),
        "{answers:?}"
    );
    assert_eq!(counts(&world), [10, 10, 10, 0]);
}

#[tokio::test(start_paused = true)]
async fn overflow_goes_to_the_next_rank_with_no_wait() {
    let first = target("a").with_throttle(Throttle::new().max_running(2));
    let world = World::of([first, target("b")]);
    world.slow(0, secs(1));
    join_all((0..4).map(|_| world.call(POLICY))).await;
    assert_eq!(world.attempts(), "a@0 a@0 b@0 b@0");
}

#[test]
fn threads_share_the_targets() {
    let targets = ["a", "b"].map(|name| Target::new(name, ()).with_rank(0));
    let failover = Failover::new(targets).unwrap();
    let call = || {
        let call =
            failover.blocking_retry_on(ThreadSleeper, POLICY, |target, _| match target.name() {
                "a" => Err(Down),
                _ => Ok(()),
            });
        assert_eq!(call.call().unwrap().target.name(), "b");
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..200).for_each(|_| call())))));
    assert_eq!(
        failover.targets().next().unwrap().breaker().times_opened(),
        1
    );
}
