//! What one call's failure means for the others, and what they do with nowhere to go.

use backoff_failover::*;
use backoff_tokio::TokioTimer;
use futures::future::join_all;
use tokio::time::{sleep, timeout};

use crate::world::Fault::*;
use crate::world::{POLICY, World, target};
use crate::{ms, secs};

/// `a` has just begun a rest of 30 s.
async fn rested() -> World {
    let world = World::new([Some(Spent), None]);
    assert_eq!(world.call(POLICY).await.unwrap(), "b");
    assert!(world.target(0).is_resting());
    world.attempts();
    world
}

#[tokio::test(start_paused = true)]
async fn spent_or_held_target_is_skipped_by_all_and_a_mismatch_by_none() {
    for (fault, attempts) in [(Spent, "b@0"), (Held(20), "b@0"), (TooLong, "a@0 b@0")] {
        let world = World::new([Some(fault), None]);
        for _ in 0..50 {
            world.attempts();
            world.call(POLICY).await.unwrap();
        }
        assert_eq!(world.attempts(), attempts, "{fault:?}");
        world.set(0, None);
        sleep(secs(30)).await;
        assert_eq!(world.call(POLICY).await.unwrap(), "a");
        assert!(!world.target(0).is_resting());
    }
}

#[tokio::test(start_paused = true)]
async fn resting_target_gets_one_probe_in_each_rest() {
    let world = rested().await;
    world.slow(0, secs(1));
    for (wait, probes) in [(29_999, 0), (1, 1), (29_999, 0), (1, 1)] {
        sleep(ms(wait)).await;
        join_all((0..20).map(|_| world.call(POLICY))).await;
        assert_eq!(world.attempts().matches('a').count(), probes);
    }
}

#[tokio::test(start_paused = true)]
async fn probe_that_is_dropped_is_replaced_in_a_second() {
    let world = rested().await;
    world.slow(0, secs(5));
    sleep(secs(30)).await;
    assert!(timeout(ms(999), world.call(POLICY)).await.is_err());
    world.call(POLICY).await.unwrap();
    sleep(ms(1)).await;
    world.call(POLICY).await.unwrap();
    assert_eq!(world.attempts(), "a@30 b@30.999 a@31 b@36");
}

#[tokio::test(start_paused = true)]
async fn probe_that_waits_at_the_calls_own_gate_is_not_lost() {
    let (world, throttle) = (rested().await, std::sync::Arc::new(Throttle::new()));
    world.set(0, None);
    sleep(secs(30)).await;
    throttle.hold_until(TokioTimer.now() + secs(2));
    let answer = world.call(Settings::new(POLICY).throttle(throttle)).await;
    assert_eq!(answer.unwrap(), "a");
}

#[tokio::test(start_paused = true)]
async fn results_from_before_a_rest_began_or_ended_change_nothing() {
    let world = World::new([None, None]);
    let mut slow = Vec::new();
    for (fault, latency) in [(None, 1), (Some(Spent), 3), (Some(Spent), 0)] {
        world.set(0, fault);
        world.slow(0, secs(latency));
        slow.push(world.spawn(POLICY));
        sleep(ms(1)).await;
    }
    sleep(secs(2)).await;
    assert!(world.target(0).is_resting());
    world.target(0).end_rest();
    join_all(slow).await;
    assert!(!world.target(0).is_resting());
}

#[tokio::test(start_paused = true)]
async fn call_with_nowhere_to_go_waits_for_the_soonest() {
    let world = World::new([Some(Spent), Some(Held(20))]);
    assert!(world.call(POLICY.max_attempts(2)).await.is_err());
    (0..2).for_each(|place| world.set(place, None));
    assert_eq!(world.call(POLICY).await.unwrap(), "b");
    assert!((20..23).contains(&world.start.elapsed().as_secs()));
}

#[tokio::test(start_paused = true)]
async fn call_stops_at_once_if_the_soonest_is_past_its_limits() {
    let cases = [
        (
            Spent,
            POLICY.deadline(secs(30)),
            Stop::Unavailable(secs(30)),
        ),
        (
            Spent,
            POLICY.max_retry_after(secs(29)),
            Stop::Unavailable(secs(30)),
        ),
        (Held(20), POLICY.deadline(secs(15)), Stop::Deadline),
    ];
    for (fault, policy, stop) in cases {
        let world = World::new([Some(fault), Some(fault)]);
        assert!(world.call(POLICY.max_attempts(2)).await.is_err());
        let stopped = world.call(policy).await.unwrap_err();
        assert_eq!((stopped.stop(), stopped.attempts()), (stop, 0));
        assert_eq!(world.start.elapsed(), secs(0));
    }
}

#[tokio::test(start_paused = true)]
async fn retry_with_nowhere_to_go_stops_before_its_hooks() {
    let world = rested().await;
    world.set(1, Some(TooLong));
    let settings = Settings::new(POLICY.deadline(secs(5))).on_retry(|_, _| panic!("no retry"));
    let stopped = world.call(settings).await.unwrap_err();
    assert_eq!(stopped.stop(), Stop::Unavailable(secs(30)));
    assert_eq!(stopped.error().unwrap().to_string(), "b: TooLong");
}

#[tokio::test(start_paused = true)]
async fn callers_do_not_pile_up_while_everything_is_down() {
    let world = World::new([Some(Down), Some(Down)]);
    join_all((0..10).map(|_| world.call(POLICY.max_attempts(2)))).await;
    world.attempts();
    let stops = join_all((0..200).map(|_| world.call(POLICY.max_retry_after(secs(10))))).await;
    let unavailable = |it: &&crate::world::Outcome| matches!(it, Err(it) if it.attempts() == 0);
    assert!(stops.iter().filter(unavailable).count() >= 190);
    assert!(
        world.start.elapsed() < secs(120),
        "{:?}",
        world.start.elapsed()
    );
}

#[tokio::test(start_paused = true)]
async fn waiting_callers_follow_a_probe_that_succeeds() {
    let world = World::of([target("a")]);
    world.set(0, Some(Spent));
    assert!(world.call(POLICY).await.is_err());
    world.set(0, None);
    world.slow(0, ms(100));
    let answers = join_all((0..20).map(|_| world.spawn(POLICY))).await;
    assert!(answers.iter().all(|it| matches!(it, Ok(Ok(_)))));
    assert_eq!(world.start.elapsed(), ms(30_350));
}

/// A gate of the user's that always gives one answer.
struct Says(gate::Admission);

impl Gate for Says {
    type Pass = ();

    fn admit(&self, (): &mut (), _: &gate::Ask<'_>) -> gate::Admission {
        self.0
    }

    fn end(&self, (): &mut (), _: &gate::Report<'_>) {}
}

#[tokio::test(start_paused = true)]
async fn call_that_every_targets_gate_turns_away_ends_with_the_most_telling_stop() {
    use gate::Admission::{Refuse, Wait};
    let (down, closed) = (
        |wait| Stop::Unavailable(secs(wait)),
        Stop::Refused("closed"),
    );
    let cases = [
        ([Refuse(down(900)), Refuse(down(700))], down(700), 0),
        ([Refuse(down(900)), Refuse(closed)], closed, 0),
        ([Refuse(down(900)), Wait(secs(100))], Stop::Deadline, 0),
        ([Refuse(down(900)), Refuse(down(0))], down(0), 2),
    ];
    for (answers, stop, after) in cases {
        let world = World::of(answers.map(|answer| target("a").with_gate(Says(answer))));
        let policy = POLICY.deadline(secs(100)).max_retry_after(secs(2));
        assert_eq!(world.call(policy).await.unwrap_err().stop(), stop);
        assert_eq!(world.start.elapsed(), secs(after));
    }
}

#[tokio::test(start_paused = true)]
async fn call_waits_for_exactly_as_long_as_it_would_for_a_hint() {
    let world = World::new([Some(Spent)]);
    assert!(world.call(POLICY).await.is_err());
    world.set(0, None);
    assert!(world.call(POLICY.max_retry_after(secs(30))).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn retry_that_waits_for_a_resting_target_sees_it_come_back() {
    for fault in [TooLong, Busy(100)] {
        let world = rested().await;
        world.set(0, None);
        world.set(1, Some(fault));
        let call = world.spawn(POLICY.max_retry_after(secs(60)));
        sleep(ms(900)).await;
        world.target(0).end_rest();
        call.await.unwrap().unwrap();
        assert_eq!(world.attempts(), "b@0 a@1", "{fault:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn failure_is_permanent_once_every_target_has_turned_the_call_away() {
    let world = World::new([Some(Spent), Some(TooLong)]);
    let stopped = world.call(POLICY.max_attempts(3)).await.unwrap_err();
    assert_eq!((stopped.stop(), stopped.reason()), (Stop::Permanent, None));
    assert_eq!(stopped.attempts(), 2);
}
