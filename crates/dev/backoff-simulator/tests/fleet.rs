//! Fleets on a store in memory, held to the targets that `cargo xtask redis` has for real ones.

use std::time::Duration;

use backoff_simulator::limit::Limit;
use backoff_simulator::load::{Client, Demand, Fleet, Load, Outage, Run};
use backoff_throttle::Throttle;

const SEED: u64 = 1;

fn crowd(processes: usize, seconds: f64) -> Load {
    let workers = Demand::Workers {
        workers: 4 * processes,
        jobs: usize::MAX,
    };
    Load {
        throttles: processes,
        ..Load::of(workers, seconds)
    }
}

fn forty_a_second() -> Throttle {
    Throttle::new().max_requests(40, Duration::from_secs(1))
}

/// The most attempts that began within so many seconds of each other.
fn peak(run: &Run, seconds: f64) -> usize {
    let all = &run.accepted;
    let from = |at: usize| all[at..].partition_point(|it| it.0 < all[at].0 + seconds);
    (0..all.len()).map(from).max().unwrap()
}

#[test]
fn twelve_processes_learn_a_limit_about_as_well_as_one_throttle() {
    let (load, settled) = (crowd(12, 120.0).at(Limit::bucket(30.0)), 30.0..120.0);
    let fleet = Fleet::NEAR.run(&load, SEED);
    let (rate, rejections) = fleet.run.during(settled.clone());
    let alone = Load {
        throttles: 1,
        ..load
    }
    .run(Client::Throttled, SEED);
    assert!(
        rejections <= 3 * alone.during(settled.clone()).1,
        "{rejections}"
    );
    let (least, most) = fleet.run.shares(12, settled);
    assert!(
        rate >= 0.95 * 30.0 && least >= 0.9 && most <= 1.1,
        "{rate}: {least} to {most}"
    );
    assert!(fleet.scripts < 120 * 12 * 15, "{}", fleet.scripts);
}

#[test]
fn known_rate_is_never_passed_and_is_used_however_far_off_the_store_is() {
    for (round_trip, used) in [(0.001, 0.95), (0.02, 0.95), (0.15, 0.6)] {
        let fleet = Fleet {
            throttle: forty_a_second,
            round_trip,
            outage: None,
        };
        let run = fleet.run(&crowd(6, 30.0), SEED).run;
        let (rate, peak) = (run.during(0.0..30.0).0, peak(&run, 1.0));
        assert!(
            peak <= 40 && rate >= used * 40.0,
            "{round_trip}: {peak}, {rate}"
        );
    }
}

#[test]
fn known_slots_are_never_passed_and_go_round_however_few_they_are() {
    let [two, nine]: [fn() -> Throttle; 2] = [
        || Throttle::new().max_running(2),
        || Throttle::new().max_running(9),
    ];
    for (throttle, slots) in [(two, 2), (nine, 9)] {
        let load = Load {
            running: Some(slots),
            call: 0.3,
            ..crowd(6, 60.0)
        };
        let run = Fleet {
            throttle,
            ..Fleet::NEAR
        }
        .run(&load, SEED)
        .run;
        let (used, shares) = (
            run.during(0.0..60.0).0 * 0.3 / slots as f64,
            run.shares(6, 0.0..60.0),
        );
        assert!(
            run.rejected.is_empty() && used >= 0.95 && shares.0 > 0.7,
            "{used}, {shares:?}"
        );
    }
}

#[test]
fn without_the_store_each_keeps_to_its_share_and_they_rejoin() {
    let hundred = || Throttle::new().max_requests(100, Duration::from_secs(20));
    for empties in [false, true] {
        let outage = Some(Outage {
            from: 3.0,
            until: 9.0,
            empties,
        });
        let slow = Load {
            call: 1.0,
            ..crowd(4, 19.0)
        };
        let run = Fleet {
            throttle: hundred,
            outage,
            ..Fleet::NEAR
        }
        .run(&slow, SEED)
        .run;
        assert!(
            (90..=105).contains(&peak(&run, 20.0)),
            "{}",
            peak(&run, 20.0)
        );

        let fleet = Fleet {
            throttle: forty_a_second,
            outage,
            ..Fleet::NEAR
        };
        let run = fleet.run(&crowd(4, 15.0), SEED).run;
        assert!(
            peak(&run, 1.0) <= 48 && run.during(0.0..15.0).0 >= 36.0,
            "{}",
            peak(&run, 1.0)
        );

        let load = crowd(4, 30.0).at(Limit::bucket(30.0));
        let alone = load.run(Client::Throttled, SEED).during(3.0..30.0).1;
        let (rate, rejections) = Fleet {
            outage,
            ..Fleet::NEAR
        }
        .run(&load, SEED)
        .run
        .during(3.0..30.0);
        assert!(
            rate >= 0.9 * 30.0 && rejections < 2 * alone,
            "{rate}, {rejections}"
        );
    }
}
