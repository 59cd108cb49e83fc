//! The pace that a throttle learns. Each figure follows from the curve in `throttle/learn/curve.rs`.

use std::time::Duration;

use backoff_core::ManualClock;
use backoff_throttle::Throttle;

use crate::scene::{LIMITED, ONCE, Scene, ms, secs};

#[track_caller]
fn assert_pace(scene: &Scene, expected: f64) {
    let pace = scene.throttle.pace().expect("it is idle");
    let error = (pace / expected - 1.0).abs();
    assert!(error < 0.001, "the pace is {pace}, not {expected}");
}

/// Lets one caller through after `wait`, so that the pace is brought up to date.
fn pass_after(scene: &Scene, wait: Duration) {
    scene.clock.advance(wait);
    scene.begin();
}

#[test]
fn the_search_doubles_twice_a_second_until_it_sets_no_limit() {
    let scene = Scene::held_until(secs(7));
    scene.begin();
    assert_pace(&scene, 4.0);
    scene.begin();
    assert_eq!(scene.now(), ms(7250));
    for (wait, pace) in [(250, 8.0), (500, 16.0), (1250, 96.0), (6250, 524_288.0)] {
        pass_after(&scene, ms(wait));
        assert_pace(&scene, pace);
    }
    pass_after(&scene, ms(500));
    assert_eq!(scene.throttle.pace(), None);
}

#[test]
fn it_counts_on_for_a_minute_after_the_hold_and_is_then_idle() {
    let scene = Scene::held_until(secs(7));
    scene.begin();
    pass_after(&scene, ms(59_999));
    assert_eq!(scene.throttle.held_until(), Some(secs(7)));
    pass_after(&scene, ms(1));
    assert_eq!(scene.throttle.held_until(), None);
}

#[test]
fn a_longer_hold_sends_the_pace_back_to_the_floor_and_a_repeated_one_does_not() {
    let scene = Scene::held_until(secs(7));
    scene.begin();
    pass_after(&scene, secs(20));
    scene.throttle.hold_until(secs(7));
    assert_eq!(scene.throttle.pace(), None);
    scene.throttle.hold_until(secs(30));
    assert_pace(&scene, 4.0);
}

#[test]
fn turns_missed_by_a_late_timer_are_made_up_for_20_ms_only() {
    let scene = Scene::held_until(Duration::ZERO);
    scene.begin();
    pass_after(&scene, secs(4));
    assert_pace(&scene, 1024.0);
    for _ in 0..20 {
        scene.begin();
    }
    assert_eq!(scene.now(), secs(4));
    scene.begin();
    assert!(scene.now() > secs(4));
}

#[test]
fn no_clock_or_hint_makes_it_panic() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut any = move || match rng.u8(..8) {
        0 => Duration::ZERO,
        1 => Duration::MAX,
        2 => Duration::from_secs(rng.u64(..) >> rng.u32(..64)),
        _ => Duration::from_nanos(rng.u64(..) >> rng.u32(24..64)),
    };
    for _ in 0..2000 {
        let (mut clock, throttle) = (ManualClock::new(), Throttle::new());
        for step in 0..12 {
            // A fresh clock is one that went backwards.
            clock = if step == 8 { ManualClock::new() } else { clock };
            let policy = ONCE.max_retry_after(Duration::MAX).deadline(secs(1 << 30));
            let call = backoff_core::blocking::retry_on(clock.clone(), policy, |_| {
                clock.advance(any());
                (step % 3 == 1).then_some(()).ok_or(LIMITED.after(any()))
            });
            _ = call.throttle(&throttle).call();
            let pace = throttle.pace().unwrap_or(1.0);
            assert!((0.0166..=1e6).contains(&pace), "{pace}");
        }
    }
}
