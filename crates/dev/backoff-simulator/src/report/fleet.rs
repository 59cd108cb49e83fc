//! A fleet's tables.

use std::time::Duration;

use anyhow::Result;
use backoff_simulator::limit::Limit;
use backoff_simulator::load::{Client, Demand, Fleet, Load};
use backoff_throttle::Throttle;

use super::{SEEDS, in_parallel, quantile, table};

/// The seconds in which a fleet settles, and those that a run lasts.
const SETTLES: f64 = 30.0;
const ENDS: f64 = 150.0;

pub fn learned() -> Result<()> {
    #[rustfmt::skip]
    let cases = [
        // Processes, the limit, what its bucket holds, and the round trip.
        (12, 20.0, 20.0, 0.001),
        (12, 100.0, 5.0, 0.001),
        (12, 100.0, 100.0, 0.001),
        (12, 100.0, 100.0, 0.02),
        (12, 1000.0, 1000.0, 0.001),
        (100, 1000.0, 1000.0, 0.001),
        (1000, 200.0, 200.0, 0.001),
    ];
    let rows = in_parallel(&cases, |&(processes, rate, holds, round_trip)| {
        let workers = Demand::Workers {
            workers: 4 * processes.max(48),
            jobs: usize::MAX,
        };
        let one = Load::of(workers, ENDS).at(Limit::Bucket {
            rate,
            burst: holds / rate,
        });
        let load = Load {
            throttles: processes,
            ..one
        };
        let fleet = Fleet {
            round_trip,
            ..Fleet::NEAR
        }
        .run(&load, SEEDS.start);
        let alone = one
            .run(Client::Throttled, SEEDS.start)
            .during(SETTLES..ENDS);
        let shared = fleet.run.during(SETTLES..ENDS);
        let (least, most) = fleet.run.shares(processes, SETTLES..ENDS);
        [
            processes.to_string(),
            format!("{rate}/s, holds {holds}"),
            format!("{} ms", round_trip * 1000.0),
            format!("{} / {}", shared.1, alone.1),
            format!(
                "{:.1}% / {:.1}%",
                100.0 * shared.0 / rate,
                100.0 * alone.0 / rate
            ),
            format!("{least:.2} to {most:.2}"),
            format!("{:.0}", fleet.scripts as f64 / fleet.run.time),
        ]
    });
    let head = [
        "Processes",
        "Bucket",
        "Round trip",
        "Rejections",
        "Limit used",
        "Shares",
        "Scripts a second",
    ];
    table("Once settled: a fleet / one throttle", head, rows);
    Ok(())
}

pub fn waits() -> Result<()> {
    let throttle = || Throttle::new().max_requests(10_000_000, Duration::from_secs(60));
    let rows = in_parallel(&[(1000, 2.0), (1000, 20.0)], |&(throttles, each)| {
        let load = Load {
            throttles,
            ..Load::arrivals(each * throttles as f64, 5.0)
        };
        let fleet = Fleet {
            throttle,
            ..Fleet::NEAR
        }
        .run(&load, SEEDS.start);
        let [median, high] = [0.5, 0.99].map(|it| 1000.0 * quantile(&fleet.run.waits, it));
        [
            throttles.to_string(),
            each.to_string(),
            format!("{:.0}", fleet.scripts as f64 / fleet.run.time),
            format!("{median:.1} ms"),
            format!("{high:.1} ms"),
        ]
    });
    let head = [
        "Processes",
        "Calls a second in each",
        "Scripts a second",
        "Median wait",
        "99th percentile",
    ];
    table("Under a limit that is never reached", head, rows);
    Ok(())
}
