//! A quick part of `cargo xtask simulate fleet`, held to its targets.

use std::time::Duration;

use backoff_simulator::limit::Limit;
use backoff_simulator::load::{Fault, Fleet, Load};
use backoff_throttle::Throttle;

const SEED: u64 = 1;

fn crowd(rate: f64) -> Load {
    Load {
        requests: Some(Limit::bucket(rate)),
        ..Load::workers(48, 100_000)
    }
}

#[test]
fn twelve_processes_do_about_as_well_as_one_throttle() {
    let fleet = Fleet {
        settles: 30.0,
        ends: 120.0,
        ..Fleet::of(12)
    };
    let (shared, one) = (
        fleet.run(&crowd(30.0), SEED),
        fleet.run_as_one(&crowd(30.0), SEED),
    );
    let rejections = (shared.settled_rejections, one.settled_rejections);
    assert!(rejections.0 <= 3 * rejections.1, "{rejections:?}");
    assert!(
        shared.rate(30.0, 120.0) >= 0.95 * 30.0,
        "{}",
        shared.rate(30.0, 120.0)
    );
    assert!(
        shared.shares().0 >= 0.9 && shared.shares().1 <= 1.1,
        "{:?}",
        shared.shares()
    );
    assert!(
        shared.exchanges < 120 * (12 * 10 + 40),
        "{}",
        shared.exchanges
    );
}

#[test]
fn limit_is_still_used_without_the_store_or_most_of_the_processes() {
    for fault in [Fault::Outage(20.0, 35.0), Fault::Deaths(9, 20.0)] {
        let run = Fleet {
            fault,
            settles: 20.0,
            ends: 50.0,
            ..Fleet::of(12)
        }
        .run(&crowd(30.0), SEED);
        let (rate, rejections) = (run.rate(24.0, 50.0), run.settled_rejections);
        assert!(
            rate >= 0.85 * 30.0 && rejections < 150,
            "{fault:?}: {rate}, {rejections}"
        );
    }
}

#[test]
fn known_slots_are_never_exceeded_and_change_hands() {
    let throttles: [(usize, fn() -> Throttle); 2] = [
        (5, || Throttle::new().max_running(5)),
        (30, || Throttle::new().max_running(30)),
    ];
    for (slots, throttle) in throttles {
        let fleet = Fleet {
            throttle,
            settles: 2.0,
            ends: 60.0,
            ..Fleet::of(12)
        };
        let run = fleet.run(
            &Load {
                call: 0.5,
                ..Load::workers(48, 100_000)
            },
            SEED,
        );
        assert_eq!(run.most_running, slots);
        assert!(
            run.rate(2.0, 60.0) * 0.5 > 0.85 * slots as f64,
            "{}",
            run.rate(2.0, 60.0)
        );
        assert!(run.shares().0 > 0.3, "{:?}", run.shares());
    }
}

#[test]
fn known_rate_draws_no_rejection_from_the_first_call() {
    let throttle = || Throttle::new().max_requests(30, Duration::from_secs(1));
    let run = Fleet {
        throttle,
        ends: 20.0,
        ..Fleet::of(12)
    }
    .run(&crowd(30.0), SEED);
    assert_eq!(run.run.rejections, 0);
    assert!(run.rate(0.0, 20.0) > 29.0, "{}", run.rate(0.0, 20.0));
}
