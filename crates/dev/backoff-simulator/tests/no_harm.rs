//! A quick part of the throttle's measurements, held to their targets. The seeds are not the manual's.

use backoff_simulator::limit::Limit;
use backoff_simulator::load::{self, Client, Demand, Load, Trial};

/// Whether it runs in a moment, unoptimized.
fn is_small(load: &Load) -> bool {
    let rate = load.requests[0].map_or(f64::MAX, |limit| limit.size().0);
    let jobs = match load.demand {
        Demand::Workers { jobs, .. } => (jobs as f64).min(rate * load.seconds),
        Demand::Arrivals(rate) => rate * load.seconds,
        Demand::Batches { size, every } => size as f64 * load.seconds / every,
    };
    jobs <= 5000.0
}

#[test]
fn composed_loads_seldom_come_to_harm_and_never_to_much() {
    let loads = (0..).map(|seed| (Load::composed(seed), seed));
    let small = loads.filter(|(load, _)| is_small(load)).take(20);
    let trials: Vec<Trial> = small.map(|(load, seed)| Trial::of(load, seed)).collect();
    let harms: Vec<String> = trials.iter().filter_map(Trial::harm).collect();
    assert!(
        harms.len() <= 1 && trials.iter().all(|it| it.work() >= 0.8),
        "{harms:?}"
    );
}

#[test]
fn single_traits_come_to_no_harm_and_draw_half_of_backons_rejections() {
    for (name, load) in load::single_traits()
        .into_iter()
        .filter(|it| is_small(&it.1))
    {
        let trial = Trial::of(load, 7);
        assert_eq!(trial.harm(), None, "{name}");
        let rejections = trial.rejections().filter(|_| trial.backon.limited > 1000);
        assert!(rejections <= Some(0.5), "{name}: {rejections:?}");
    }
}

#[test]
fn crowds_draw_a_tenth_of_backons_rejections_in_nearly_the_ideal_time() {
    let large = Load::workers(500, 10_000).at(Limit::bucket(250.0));
    for load in load::crowds().into_iter().filter(is_small).chain([large]) {
        let [ours, peer] = [Client::Throttled, Client::Backon].map(|it| load.run(it, 7));
        assert!(
            ours.avoidable() * 10 <= peer.avoidable(),
            "{}: {load:?}",
            ours.avoidable()
        );
        assert!(
            Some(ours.time / 1.15) <= load.ideal_time(),
            "{}: {load:?}",
            ours.time
        );
    }
}

#[test]
fn separate_throttles_at_one_limit_come_to_roughly_equal_shares() {
    let workers = Demand::Workers {
        workers: 200,
        jobs: usize::MAX,
    };
    let load = Load {
        throttles: 10,
        ..Load::of(workers, 600.0).at(Limit::bucket(20.0))
    };
    let trial = Trial::of(load, 7);
    let (least, most) = trial.throttled.shares(10, 120.0..600.0);
    assert!(least > 0.5 && most < 1.6, "{least} to {most}");
    assert!(
        trial.harm().is_none() && trial.rejections() <= Some(0.5),
        "{:?}",
        trial.rejections()
    );
}

#[test]
fn first_wave_is_the_workers_that_the_burst_cannot_cover() {
    let load = Load::workers(200, 2000).at(Limit::bucket(20.0));
    let run = load.run(Client::Throttled, 7);
    assert_eq!((run.first_wave, run.accepted.len()), (180, 2000));
    assert_eq!(run.rejected, load.run(Client::Throttled, 7).rejected);
}
