//! Quotas that the server tells of.

use std::iter::repeat_n;
use std::time::Duration;

use backoff_core::{Gate, Quota};

use crate::crowd::Crowd;
use crate::scene::{LIMITED, ONCE, Scene, ms, secs};

fn wait_after(quota: Quota, cost: u64) -> Duration {
    let scene = Scene::default();
    scene.throttle.hear_quota(&quota, &scene.clock);
    scene.clock.block_on(scene.call(ONCE).cost(cost)).unwrap()
}

#[test]
fn an_attempt_waits_until_it_fits() {
    let tokens = Quota::cost().with_limit(1000).with_remaining(400);
    // 100 a second, of which a tenth of a second's worth is kept back.
    for tokens in [tokens.with_full_in(secs(6)), tokens.with_window(secs(10))] {
        let waits = [390, 590, 1000, 1001].map(|cost| wait_after(tokens, cost));
        assert_eq!(waits, [0, 2, 6, 0].map(secs));
    }
    let spent = |left: u64| Quota::requests().with_remaining(left).with_reset(secs(30));
    assert_eq!(
        [1, 0].map(|left| wait_after(spent(left), 7)),
        [0, 30].map(secs)
    );
}

#[test]
fn calls_between_replies_use_up_the_quota_and_then_the_next_window() {
    let scene = Scene::default();
    let quota = Quota::requests()
        .with_limit(3)
        .with_remaining(2)
        .with_window(secs(10));
    scene
        .throttle
        .hear_quota(&quota.with_reset(secs(4)), &scene.clock);
    let times = [(); 6].map(|()| scene.clock.block_on(scene.call(ONCE)).unwrap().as_secs());
    assert_eq!(times, [0, 0, 4, 4, 4, 14]);
}

#[test]
fn a_quota_that_makes_no_sense_or_asks_for_over_a_day_is_ignored() {
    let spent = Quota::requests().with_remaining(0);
    for quota in [
        spent,
        spent.with_limit(5),
        spent.with_limit(0).with_reset(secs(5)),
        spent.with_limit(5).with_full_in(Duration::ZERO),
        spent.with_limit(5).with_window(Duration::MAX),
        spent.with_reset(secs(86_401)),
        spent.with_reset(Duration::MAX),
        Quota::cost()
            .with_limit(5)
            .with_remaining(6)
            .with_reset(secs(5)),
    ] {
        assert_eq!(wait_after(quota, 5), Duration::ZERO, "{quota:?}");
    }
}

#[test]
fn true_quotas_leave_no_rejection_after_the_first_wave_and_little_unused() {
    for (call, sizes) in [(ms(50), 10..4000), (secs(3), 10..4000), (secs(3), 200..201)] {
        let (scene, mut rng) = (Scene::default(), fastrand::Rng::with_seed(3));
        let (mut crowd, mut level, mut updated) = (Crowd::new(&scene, 48), 60_000.0_f64, 0.0);
        crowd.call = call;
        let costs: Vec<u64> = (0..500).map(|_| rng.u64(sizes.clone())).collect();
        let ideal = costs.iter().sum::<u64>() as f64 / 1000.0 - 60.0;
        crowd.run(costs, |it| {
            (level, updated) = ((level + (it.at - updated) * 1000.0).min(60_000.0), it.at);
            let fits = it.cost as f64 <= level;
            level -= if fits { it.cost as f64 } else { 0.0 };
            let quota = Quota::cost()
                .with_limit(60_000)
                .with_remaining(level as u64);
            let quota = quota.with_full_in(Duration::from_secs_f64(60.0 - level / 1000.0));
            scene.throttle.hear_quota(&quota, &scene.clock);
            fits.then_some(()).ok_or(LIMITED.after(secs(1)))
        });
        assert_eq!(crowd.count(0.01.., false), 0);
        assert!(crowd.seconds() < 1.02 * ideal + 3.5);
        assert!((scene.throttle.cost_pace().unwrap() - 1000.0).abs() < 1.0);
    }
}

#[test]
fn a_quota_that_never_changes_does_not_stall_it() {
    let requests = Quota::requests().with_limit(100);
    for stale in [
        requests.with_remaining(0).with_full_in(secs(60)),
        requests.with_remaining(1).with_full_in(secs(6)),
        requests.with_remaining(5).with_full_in(secs(60)),
        requests.with_remaining(0).with_reset(secs(2)),
        requests.with_remaining(3).with_reset(secs(2)),
    ] {
        let scene = Scene::default();
        let crowd = Crowd::new(&scene, 10);
        crowd.run(repeat_n(1, 1000), |_| {
            scene.throttle.hear_quota(&stale, &scene.clock);
            Ok(())
        });
        assert!(crowd.seconds() < 10.0, "{stale:?}: {}", crowd.seconds());
    }
}

#[test]
fn it_keeps_sixteen_quotas_and_forgets_them_after_a_minute() {
    let scene = Scene::default();
    for (limit, slowest) in (1..=16).map(|limit| (limit, 1.0)).chain([(17, 2.0)]) {
        let quota = Quota::requests().with_limit(limit).with_remaining(limit);
        scene
            .throttle
            .hear_quota(&quota.with_window(secs(1)), &scene.clock);
        assert_eq!(scene.throttle.pace(), Some(slowest));
    }
    scene.clock.advance(secs(66));
    scene.begin();
    assert_eq!(scene.throttle.pace(), None);
}
