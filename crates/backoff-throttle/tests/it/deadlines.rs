//! Callers who cannot finish in time.

use std::time::Duration;

use backoff_core::{NoClock, SleepFn, Stop, Verdict, blocking, retry_on};
use backoff_throttle::Throttle;
use futures::future::join_all;

use crate::scene::{ONCE, Scene, Task, ms, secs};

/// One call in 10 s, and calls are known to take 2 s. It is 2 s, and the next turn is at 10 s.
fn slow() -> Scene {
    let (clock, throttle) = (
        Default::default(),
        Throttle::new().max_requests(1, secs(10)),
    );
    let scene = Scene { clock, throttle };
    scene.clock.block_on(call(&scene, secs(60))).unwrap();
    scene
}

/// When it ended, whether in success or not.
async fn call(scene: &Scene, timeout: Duration) -> Result<u64, (Stop, u32, u64)> {
    let attempt = async |_| {
        scene.clock.sleep(secs(2)).await;
        Ok::<_, Verdict>(scene.now().as_secs())
    };
    let call = retry_on(scene.clock.clone(), ONCE, &attempt).throttle(&scene.throttle);
    (call.timeout(timeout).await).map_err(|it| (it.stop(), it.attempts(), scene.now().as_secs()))
}

#[test]
fn one_who_cannot_finish_leaves_its_turn_to_one_who_can() {
    let scene = slow();
    let ends = scene
        .clock
        .block_on(join_all([9, 60].map(|left| call(&scene, secs(left)))));
    assert_eq!(ends, [Err((Stop::Deadline, 0, 9)), Ok(12)]);
}

#[test]
fn but_takes_it_if_nobody_else_would() {
    let scene = slow();
    let end = scene.clock.block_on(call(&scene, secs(9)));
    assert_eq!(end, Err((Stop::Deadline, 1, 11)));
}

#[test]
fn one_who_would_not_reach_the_head_in_time_is_told_at_once() {
    let scene = slow();
    let ends = scene
        .clock
        .block_on(join_all([60, 19, 21].map(|left| call(&scene, secs(left)))));
    assert_eq!(ends, [Ok(12), Err((Stop::Deadline, 0, 2)), Ok(22)]);
}

#[test]
fn a_worker_that_comes_straight_back_does_not_lose_all_its_jobs_at_once() {
    let scene = slow();
    let _head = Task::waiting(call(&scene, secs(60)));
    for _ in 0..8 {
        assert_eq!(
            scene.clock.block_on(call(&scene, secs(15))),
            Err((Stop::Deadline, 0, 2))
        );
    }
    Task::waiting(call(&scene, secs(15)));
}

#[test]
fn calls_with_no_clock_wait_each_gap_once() {
    let throttle = Throttle::new().max_requests(1, ms(100));
    let mut slept = Duration::ZERO;
    for _ in 0..50 {
        let sleeper = SleepFn::new(NoClock, |wait| slept += wait);
        let call = blocking::retry_on(sleeper, ONCE, |_| Ok::<_, Verdict>(()));
        call.throttle(&throttle).call().unwrap();
    }
    assert_eq!(slept, ms(4900));
}
