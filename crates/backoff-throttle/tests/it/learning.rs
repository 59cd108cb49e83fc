//! What a throttle makes of rejections: a limit, a limit on calls at once, or nothing.

use std::iter::repeat_n;

use backoff_core::{Stop, Verdict};

use crate::crowd::{Crowd, Try, bucket};
use crate::scene::{LIMITED, ONCE, Scene, ms, secs};

fn succeed(scene: &Scene, calls: usize) {
    (0..calls).for_each(|_| _ = scene.clock.block_on(scene.call(ONCE)).unwrap());
}

#[test]
fn a_hint_holds_everyone_until_eight_calls_have_succeeded() {
    for (successes, held) in [(7, Some(secs(5))), (8, None)] {
        let scene = Scene::default();
        succeed(&scene, successes);
        scene.begin().fail(LIMITED.after(secs(5)));
        assert_eq!(scene.throttle.held_until(), held);
    }
}

#[test]
fn after_that_the_third_rejection_in_a_row_holds_them() {
    let scene = Scene::default();
    succeed(&scene, 100);
    for held in [None, None, Some(secs(5))] {
        scene.begin().fail(LIMITED.after(secs(5)));
        assert_eq!(scene.throttle.held_until(), held);
    }
}

#[test]
fn later_successes_lift_a_hint_but_not_an_imposed_hold() {
    for (imposed, resumes) in [(0, 0.05), (9, 9.0)] {
        let scene = Scene::default();
        let crowd = Crowd::new(&scene, 10);
        crowd.run(repeat_n(1, 30), |it| {
            if it.job == 9 && imposed > 0 {
                scene.throttle.hold_until(secs(imposed));
            }
            (it.job > 0 || it.at > 0.0)
                .then_some(())
                .ok_or(LIMITED.after(secs(20)))
        });
        assert_eq!(crowd.log.borrow()[10].0.at, resumes);
    }
}

#[test]
fn one_call_that_is_always_refused_holds_nobody() {
    let scene = Scene::default();
    let crowd = Crowd::new(&scene, 2);
    let failed = crowd.run(repeat_n(1, 1000), |it| {
        (it.job != 20).then_some(()).ok_or(LIMITED.after(secs(2)))
    });
    assert_eq!(failed, [(20, Stop::Exhausted)]);
    assert_eq!(scene.throttle.held_until(), None);
}

#[test]
fn rejections_at_random_cost_hardly_more_than_their_own_waits() {
    for (share, workers) in [(0.01, 50), (0.05, 50), (0.2, 20), (0.05, 4)] {
        let [throttled, plain] = [true, false].map(|is_throttled| {
            let (scene, mut rng) = (Scene::default(), fastrand::Rng::with_seed(1));
            let mut crowd = Crowd::new(&scene, workers);
            crowd.is_throttled = is_throttled;
            let server = |_| (rng.f64() > share).then_some(()).ok_or(LIMITED);
            crowd.run(repeat_n(1, workers * 200), server);
            // The last few jobs' own waits are chance.
            crowd.log.borrow()[workers * 195].0.at
        });
        assert!(throttled < 1.25 * plain, "{share}: {throttled}, {plain}");
    }
}

#[test]
fn a_bucket_is_found_and_once_it_is_gone_full_speed_returns_in_seconds() {
    let (scene, mut limit) = (Scene::default(), bucket(20.0, 20.0));
    let crowd = Crowd::new(&scene, 50);
    crowd.run(repeat_n(1, 20_000), |it| {
        if it.at < 60.0 {
            limit(it.at, 1)
        } else {
            Ok(())
        }
    });
    assert!(crowd.count(20.0..60.0, true) >= 790);
    assert!((3..=8).contains(&crowd.count(20.0..60.0, false)));
    assert_eq!(crowd.count(74.0..75.0, true), 1000);
}

#[test]
fn a_limit_that_falls_is_followed() {
    let scene = Scene::default();
    let (crowd, mut before, mut after) =
        (Crowd::new(&scene, 50), bucket(50.0, 50.0), bucket(5.0, 5.0));
    crowd.run(repeat_n(1, 2000), |it| {
        if it.at < 30.0 {
            before(it.at, 1)
        } else {
            after(it.at, 1)
        }
    });
    assert!(crowd.count(40.0..100.0, true) >= 290);
    assert!(
        crowd.count(30.0..100.0, false) <= 40,
        "{}",
        crowd.count(30.0..100.0, false)
    );
}

#[test]
fn a_limit_on_calls_at_once_is_learned_and_forgotten() {
    let scene = Scene::default();
    let mut crowd = Crowd::new(&scene, 40);
    crowd.call = secs(2);
    let mut limits = Vec::new();
    crowd.run(repeat_n(1, 1000), |it: Try| {
        limits.push((it.at, scene.throttle.running_limit()));
        (it.running < 6 || it.at >= 100.0)
            .then_some(())
            .ok_or(LIMITED)
    });
    assert!(limits.iter().any(|(_, limit)| *limit == Some(6)));
    assert!(crowd.count(20.0..100.0, true) >= 234);
    assert!(crowd.count(20.0..100.0, false) <= 9);
    assert_eq!(crowd.count(120.0..122.0, true), 40);
}

#[test]
fn without_hints_the_pause_is_a_quarter_of_the_time_refused() {
    let scene = Scene::default();
    for _ in 0..40 {
        scene.begin().fail(LIMITED);
        let pause = scene.throttle.held_until().unwrap() - scene.now();
        let expected = (scene.now() / 4).clamp(ms(250), secs(30));
        assert!(pause.abs_diff(expected) < ms(1), "{pause:?}");
    }
}

#[test]
fn an_outage_is_probed_by_one_call_at_a_time_and_leaves_the_pace_as_it_was() {
    let (scene, mut limit) = (Scene::default(), bucket(20.0, 20.0));
    let crowd = Crowd::new(&scene, 50);
    let outage = 40.0..340.0;
    let server = |it: Try| match outage.contains(&it.at) {
        true => Err::<(), Verdict>(LIMITED),
        false => limit(it.at, 1),
    };
    assert_eq!(crowd.run(repeat_n(1, 3000), server), []);
    assert!(crowd.count(outage.clone(), false) <= 40);
    assert!(crowd.count(375.0..435.0, true) >= 1100);
}
