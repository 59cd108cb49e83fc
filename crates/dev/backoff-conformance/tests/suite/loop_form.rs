//! `Retrier`, where the caller makes each attempt.

use backoff_conformance::*;

use crate::World;
use crate::adapter::{Budget, Clock, Retrier, Stop, Throttle};

#[test]
fn waits_until_the_limit_and_then_returns_the_error() {
    let (world, mut hooks) = (World::new(), 0);
    let mut retrier = Retrier::new(&POLICY)
        .timer(world.timer())
        .on_retry(|_, _| hooks += 1);
    for (number, end) in [(1, 1), (2, 3), (3, 7)] {
        assert_eq!(retrier.attempt().number(), number);
        assert_eq!(
            (world.settle(retrier.wait(network(number))), world.now()),
            (Ok(()), secs(end))
        );
    }
    assert_eq!(world.settle(retrier.wait(network(4))), Err(network(4)));
    assert_eq!((world.now(), hooks), (secs(7), 3));
}

#[test]
fn deadline_counts_from_when_it_was_made() {
    let world = World::new();
    world.pass(100);
    let mut retrier = Retrier::new(POLICY.deadline(secs(10)))
        .timer(world.timer())
        .detailed();
    world.pass(9);
    assert_eq!(retrier.attempt().remaining(), Some(secs(1)));
    assert_eq!(
        outcome(world.settle(retrier.wait(network(1)))),
        (Stop::Deadline, 1, Some(1))
    );
}

#[test]
fn healthy_stretch_restarts_the_count() {
    let world = World::new();
    world.pass(100);
    let mut retrier = Retrier::new(POLICY)
        .timer(world.timer())
        .reset_after(secs(30))
        .any_error();
    let waits = [29, 29, 30, 0].map(|lasts| {
        world.pass(lasts);
        let start = world.now();
        assert_eq!(world.settle(retrier.wait(permanent(1))), Ok(()));
        (world.now() - start).as_secs()
    });
    assert_eq!(waits, [1, 2, 1, 2]);
}

#[test]
fn success_refills_the_budget_and_begins_a_new_call() {
    let (world, budget) = (World::new(), Budget::new(1, 1.0));
    let mut retrier = Retrier::new(POLICY)
        .timer(world.timer())
        .budget(&budget)
        .timeout(secs(9));
    assert!(world.settle(retrier.wait(network(1))).is_ok());
    retrier.succeeded();
    assert_eq!((budget.available(), retrier.attempt().number()), (1, 1));
    assert_eq!(retrier.attempt().remaining(), Some(secs(9)));
    assert!(world.settle(retrier.wait(network(2))).is_ok());
    assert_eq!(
        outcome(world.settle(retrier.wait(network(3)))),
        (Stop::Budget, 2, Some(3))
    );
}

#[test]
fn cancellation_ends_a_wait_and_every_later_one() {
    let world = World::new();
    let mut retrier = Retrier::new(POLICY)
        .timer(world.timer())
        .cancel_on(world.signal(5));
    assert!(world.settle(retrier.ready()).is_ok());
    let first = world.settle(retrier.wait(limited(1, secs(50))));
    assert_eq!(outcome(first), (Stop::Cancelled, 1, Some(1)));
    assert_eq!(
        outcome(world.settle(retrier.wait(network(2)))),
        (Stop::Cancelled, 2, Some(2))
    );
    assert_eq!(
        (outcome(world.settle(retrier.ready())).0, world.now()),
        (Stop::Cancelled, secs(5))
    );
}

#[test]
fn ready_waits_for_the_throttle() {
    let (world, throttle) = (World::new(), Throttle::new());
    let retrier = || {
        Retrier::new(POLICY.max_attempts(1))
            .timer(world.timer())
            .throttle(&throttle)
    };
    assert!(world.settle(retrier().wait(limited(1, secs(30)))).is_err());
    assert!(world.settle(retrier().ready()).is_ok());
    assert!(
        (30..33).contains(&world.now().as_secs()),
        "{:?}",
        world.now()
    );
}

#[test]
fn ready_begins_a_new_call_after_a_pause_or_a_stop() {
    let world = World::new();
    let policy = POLICY.max_attempts(2).deadline(secs(60));
    let mut retrier = Retrier::new(policy).timer(world.timer()).detailed();
    for _ in 0..2 {
        world.pass(300);
        assert_eq!(
            retrier.attempt().remaining(),
            Some(std::time::Duration::from_nanos(1))
        );
        assert!(world.settle(retrier.ready()).is_ok());
        assert_eq!(retrier.attempt().remaining(), Some(secs(60)));
        assert!(world.settle(retrier.wait(network(1))).is_ok());
        assert_eq!(
            outcome(world.settle(retrier.wait(network(2)))),
            (Stop::Exhausted, 2, Some(2))
        );
    }
}

#[test]
fn ready_at_the_top_of_the_loop_changes_nothing() {
    let run = |every_time: bool| {
        let (world, throttle) = (World::new(), Throttle::new());
        let mut retrier = Retrier::new(POLICY)
            .timer(world.timer())
            .throttle(&throttle);
        let stopped = (1..9).find_map(|number| {
            if every_time || number == 1 {
                assert!(world.settle(retrier.ready()).is_ok());
            }
            world.settle(retrier.wait(limited(number, secs(10)))).err()
        });
        (stopped.map(|stopped| stopped.attempts()), world.now())
    };
    assert_eq!(run(true), run(false));
    assert_eq!(run(true).0, Some(4));
}

#[test]
fn each_ready_with_no_retry_pending_asks_the_gates() {
    let (world, throttle) = (World::new(), Throttle::new());
    let mut retrier = Retrier::new(POLICY)
        .timer(world.timer())
        .throttle(&throttle);
    assert!(world.settle(retrier.ready()).is_ok());
    assert!(world.settle(retrier.wait(permanent(1))).is_err());
    assert!(world.settle(retrier.ready()).is_ok());
    throttle.hold_until(Clock::now(&world.timer()) + secs(30));
    assert!(world.settle(retrier.ready()).is_ok());
    assert!(world.now() >= secs(30));
}
