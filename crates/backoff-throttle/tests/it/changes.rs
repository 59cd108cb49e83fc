//! Limits that change while a throttle is in use.

use std::time::Duration;

use backoff_throttle::Throttle;

use crate::scene::{ONCE, Scene, Task, secs};

fn per_minute(requests: u64) -> Throttle {
    Throttle::new().max_requests(requests, secs(60))
}

/// How many of 500 calls go at once.
fn burst(scene: &Scene) -> usize {
    let goes = |_: &u32| {
        scene
            .clock
            .block_on(scene.call(ONCE).timeout(Duration::from_nanos(1)))
            .is_ok()
    };
    (0..500).take_while(goes).count()
}

#[test]
fn what_was_spent_counts_against_the_new_limits() {
    for (new, now, in_a_minute) in [
        (per_minute(50), 0, 50),
        (per_minute(130), 30, 130),
        (Throttle::new().max_requests(120, secs(3600)), 20, 0),
        (Throttle::new().max_requests(120, secs(10)), 120, 120),
        (Throttle::new(), 500, 500),
    ] {
        let scene = Scene {
            throttle: per_minute(100),
            ..Scene::default()
        };
        assert_eq!(burst(&scene), 100);
        scene.clock.advance(secs(20));
        scene.throttle.set_limits(&new);
        let sent = burst(&scene);
        scene.clock.advance(secs(61));
        assert_eq!((sent, burst(&scene)), (now, in_a_minute), "{new:?}");
    }
}

#[test]
fn idle_throttle_takes_a_limit() {
    let scene = Scene::default();
    scene.throttle.set_limits(&per_minute(3));
    assert_eq!(burst(&scene), 3);
}

#[test]
fn raising_a_limit_wakes_the_queue() {
    for limit in [per_minute, |most: u64| {
        Throttle::new().max_running(most as usize)
    }] {
        let scene = Scene {
            throttle: limit(1),
            ..Scene::default()
        };
        let (_running, mut waiting) = (scene.begin(), Task::waiting(scene.call(ONCE)));
        scene.throttle.set_limits(&limit(2));
        assert!(waiting.was_woken());
        assert_eq!(waiting.poll(), Some(Ok(Duration::ZERO)));
    }
}

#[test]
fn each_period_keeps_its_own_spending() {
    let limits = |minute: u64| per_minute(minute).max_requests(130, secs(3600));
    let scene = Scene {
        throttle: limits(100),
        ..Scene::default()
    };
    assert_eq!(burst(&scene), 100);
    scene.clock.advance(secs(61));
    scene.throttle.set_limits(&limits(20));
    assert_eq!(burst(&scene), 20);
    scene.clock.advance(secs(61));
    assert_eq!(burst(&scene), 10);
}
