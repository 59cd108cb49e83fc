//! What a throttle makes of rejections: a limit, a limit on calls at once, or nothing.

use std::cell::Cell;
use std::iter::repeat_n;

use backoff_core::{Policy, Stop, Verdict, retry_on};
use futures::future::join_all;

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
    for (imposed, resumes) in [(0, 0.0..0.2), (9, 9.0..9.2)] {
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
        let at = crowd.log.borrow()[10].0.at;
        assert!(resumes.contains(&at), "{at}");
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
    assert!(crowd.count(20.0..60.0, false) <= 40);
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
    assert!(crowd.count(100.0..125.0, false) <= 50);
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
fn hint_that_never_changes_holds_everyone_only_the_first_time() {
    for (second_hint, waits) in [(30, 0.0..2.0), (29, 29.0..30.0)] {
        let scene = Scene::default();
        let crowd = Crowd::new(&scene, 4);
        crowd.run(repeat_n(1, 2000), |it| match it.at {
            ..1.0 => Err(LIMITED.after(secs(30))),
            40.0..41.0 => Err(LIMITED.after(secs(second_hint))),
            _ => Ok(()),
        });
        assert_eq!(
            crowd.count(0.01..30.0, false) + crowd.count(0.01..30.0, true),
            0
        );
        let held = scene.throttle.held_until().unwrap().as_secs_f64() - 40.0;
        assert!(waits.contains(&held.max(0.0)), "{held}");
    }
}

#[test]
fn hint_holds_though_a_burst_reaches_the_server_out_of_order() {
    let scene = Scene::default();
    let crowd = Crowd::new(&scene, 20);
    crowd.run(repeat_n(1, 40), |it| {
        let is_accepted = it.at > 1.0 || (it.at == 0.0 && it.job < 12 && it.job % 2 == 0);
        is_accepted.then_some(()).ok_or(LIMITED.after(secs(5)))
    });
    assert_eq!(
        crowd.count(0.06..5.0, false) + crowd.count(0.06..5.0, true),
        0
    );
}

#[test]
fn at_a_server_that_rejects_everything_calls_with_a_count_end_within_minutes() {
    for (hint, minutes) in [(0, 4), (1, 4), (20, 4), (60, 8)] {
        let (scene, sent) = (Scene::default(), Cell::new(0));
        let attempt = async |_| {
            sent.set(sent.get() + 1);
            scene.clock.sleep(ms(50)).await;
            Err::<(), _>(LIMITED.after(secs(hint)))
        };
        let call = |_| {
            retry_on(scene.clock.clone(), Policy::MODEL_CALL, &attempt).throttle(&scene.throttle)
        };
        let ends = scene.clock.block_on(join_all((0..200).map(call)));
        assert!(ends.iter().all(|end| matches!(
            end.as_ref().unwrap_err().stop(),
            Stop::Unavailable(_) | Stop::Exhausted
        )));
        assert!(
            scene.now() <= secs(60 * minutes) && sent.get() < 300,
            "{:?}, {sent:?}",
            scene.now()
        );
    }
}

#[test]
fn a_call_with_no_count_or_with_a_timeout_outlasts_an_outage() {
    let hour = secs(3600);
    for (policy, timeout) in [
        (Policy::MODEL_CALL.forever(), None),
        (Policy::MODEL_CALL, Some(hour)),
    ] {
        let scene = Scene::default();
        let attempt = async |_| (scene.now() > secs(900)).then_some(()).ok_or(LIMITED);
        let call = |_| {
            retry_on(scene.clock.clone(), policy, &attempt)
                .throttle(&scene.throttle)
                .timeout(timeout)
        };
        let ends = scene.clock.block_on(join_all((0..200).map(call)));
        assert!(ends.iter().all(Result::is_ok) && scene.now() < secs(960));
    }
}

#[test]
fn an_outage_is_probed_by_one_call_at_a_time_and_the_limit_is_used_again_after_it() {
    let (scene, mut limit) = (Scene::default(), bucket(20.0, 20.0));
    let crowd = Crowd::new(&scene, 50);
    let outage = 40.0..340.0;
    let server = |it: Try| match outage.contains(&it.at) {
        true => Err::<(), Verdict>(LIMITED),
        false => limit(it.at, 1),
    };
    assert_eq!(crowd.run(repeat_n(1, 3000), server), []);
    assert!(crowd.count(outage.clone(), false) <= 100);
    assert!(crowd.count(375.0..435.0, true) >= 1100);
}
