//! Limits on what attempts cost.

use backoff_core::Stop;

use crate::crowd::{Crowd, bucket};
use crate::scene::Scene;

fn mixed(jobs: usize) -> Vec<u64> {
    let mut rng = fastrand::Rng::with_seed(2);
    (0..jobs).map(|_| rng.u64(10..3000)).collect()
}

/// At 1,000 a second, after a first minute's worth.
fn ideal(costs: &[u64]) -> f64 {
    costs.iter().filter(|cost| **cost < 60_000).sum::<u64>() as f64 / 1000.0 - 60.0
}

#[test]
fn a_limit_on_cost_is_learned() {
    let (scene, costs, mut limit) = (Scene::default(), mixed(800), bucket(1000.0, 60_000.0));
    let crowd = Crowd::new(&scene, 20);
    assert_eq!(crowd.run(costs.clone(), |it| limit(it.at, it.cost)), []);
    assert!(crowd.seconds() < 1.02 * ideal(&costs));
    assert!(crowd.count(100.0.., false) < costs.len() / 5);
    let pace = scene.throttle.cost_pace().unwrap();
    assert!((900.0..1300.0).contains(&pace), "{pace}");
}

#[test]
fn requests_bind_the_small_jobs_and_cost_the_large_ones() {
    let scene = Scene::default();
    let (mut requests, mut tokens) = (bucket(5.0, 5.0), bucket(1000.0, 20_000.0));
    let (large, crowd) = (mixed(200), Crowd::new(&scene, 20));
    let small = mixed(1000).into_iter().map(|cost| cost / 100);
    let costs = large.iter().copied().chain(small).chain(large.clone());
    let failed = crowd.run(costs, |it| {
        requests(it.at, 1).and_then(|()| tokens(it.at, it.cost))
    });
    let ideal = 2.0 * (ideal(&large) + 40.0) + 200.0;
    assert!(
        failed.is_empty() && crowd.seconds() < 1.2 * ideal,
        "{}",
        crowd.seconds() / ideal
    );
    assert!(crowd.count(.., false) < crowd.count(.., true) / 4);
}

#[test]
fn a_job_larger_than_the_whole_limit_fails_by_itself() {
    for huge in [100_000, 1 << 39, u64::MAX] {
        for place in [0, 200] {
            let (scene, mut limit) = (Scene::default(), bucket(1000.0, 60_000.0));
            let (crowd, mut costs) = (Crowd::new(&scene, 20), mixed(500));
            costs[place] = huge;
            let failed = crowd.run(costs.clone(), |it| limit(it.at, it.cost));
            assert_eq!(failed, [(place, Stop::Exhausted)]);
            assert_eq!(
                crowd.count(1.1 * ideal(&costs).., true),
                0,
                "{huge} at {place}"
            );
        }
    }
}

#[test]
fn costs_of_nothing_and_of_everything_that_the_server_ignores_are_harmless() {
    let (scene, mut limit) = (Scene::default(), bucket(20.0, 20.0));
    let crowd = Crowd::new(&scene, 50);
    let costs = [0, u64::MAX, 1].into_iter().cycle().take(2000);
    assert_eq!(crowd.run(costs, |it| limit(it.at, 1)), []);
    assert!(crowd.seconds() < 110.0, "{}", crowd.seconds());
}
