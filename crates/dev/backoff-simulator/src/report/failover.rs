//! The tables and plot of breakers and keys.

use anyhow::Result;
use backoff_core::Policy;
use backoff_simulator::breaker::{OUTAGE_BEGINS, Outcome, Scene};
use backoff_simulator::keys;
use backoff_simulator::limit::Limit;
use plotters::chart::SeriesLabelPosition::UpperMiddle;

use super::plot::{self, Chart, OURS, PEER, per_second};
use super::{SEEDS, mean, table};

fn runs(scene: &Scene, has_breaker: bool) -> Vec<Outcome> {
    SEEDS.map(|seed| scene.run(has_breaker, seed)).collect()
}

fn worst(runs: &[Outcome], figure: impl Fn(&Outcome) -> f64) -> f64 {
    runs.iter().map(figure).fold(0.0, f64::max)
}

pub fn breaker() -> Result<()> {
    let (usual, hour) = (Scene::outage(40.0), 3600.0);
    let length = OUTAGE_BEGINS + 2.0 * hour;
    let scenes = [
        (
            "1 a minute, down for an hour",
            Scene {
                outage: hour,
                length,
                ..Scene::outage(1.0 / 60.0)
            },
        ),
        ("1 a second", Scene::outage(1.0)),
        ("40 a second", usual),
        (
            "40 a second, `MODEL_CALL`",
            Scene {
                policy: Policy::MODEL_CALL,
                ..usual
            },
        ),
        (
            "40 a second, attempts take 1 s",
            Scene {
                success_takes: 1.0,
                failure_takes: 1.0,
                ..usual
            },
        ),
        (
            "40 a second, attempts take 2 s",
            Scene {
                success_takes: 2.0,
                failure_takes: 2.0,
                ..usual
            },
        ),
        (
            "40 a second, answers take 10 s",
            Scene {
                success_takes: 10.0,
                length: 120.0,
                ..usual
            },
        ),
        (
            "40 a second, failures take 10 s",
            Scene {
                failure_takes: 10.0,
                ..usual
            },
        ),
        (
            "40 a second, 90% failing",
            Scene {
                failing: 0.9,
                ..usual
            },
        ),
        ("2,000 a second", Scene::outage(2000.0)),
    ];
    let row = |(name, scene): (&str, Scene)| {
        let (with, without) = (runs(&scene, true), runs(&scene, false));
        let attempts = |run: &Outcome| scene.attempts_in_outage(run) as f64;
        [
            name.to_owned(),
            format!("{:.0}", worst(&without, attempts)),
            format!("{:.0}", worst(&with, attempts)),
            format!("{:.1} s", worst(&with, |run| scene.recovery(run))),
        ]
    };
    let head = [
        "Calls",
        "Attempts, no breaker",
        "With one",
        "Refusals end after",
    ];
    table("An outage, worst of five runs", head, scenes.map(row));

    let (with, without) = (usual.run(true, SEEDS.start), usual.run(false, SEEDS.start));
    let chart = |title, times: fn(&Outcome) -> &Vec<f64>, legend| Chart {
        title,
        x: "seconds",
        lines: vec![
            (
                "no breaker",
                PEER,
                per_second(times(&without), usual.length, 2),
            ),
            ("breaker", OURS, per_second(times(&with), usual.length, 2)),
        ],
        legend,
    };
    let charts = vec![
        chart("Attempts a second", |run| &run.attempts, None),
        chart(
            "Successful calls a second",
            |run| &run.successes,
            Some(UpperMiddle),
        ),
    ];
    plot::draw(&plot::in_docs("breaker.svg"), charts)
}

pub fn background() -> Result<()> {
    let row = |(name, rate, success_takes): (&str, f64, f64)| {
        let [a, b, c] = [0.05, 0.3, 0.5].map(|failing| {
            let scene = Scene {
                success_takes,
                ..Scene::background(rate, 50_000, failing)
            };
            (runs(&scene, true)
                .iter()
                .map(|run| run.openings)
                .sum::<u64>())
            .to_string()
        });
        [name.to_owned(), a, b, c]
    };
    let loads = [
        ("1 a minute", 1.0 / 60.0, 0.2),
        ("40 a second", 40.0, 0.2),
        ("40 a second, answers take 10 s", 40.0, 10.0),
        ("2,000 a second", 2000.0, 0.2),
        ("2,000 a second, answers take 10 s", 2000.0, 10.0),
    ];
    let head = ["Calls", "5% failing", "30%", "50%"];
    table("Openings in 250,000 calls", head, loads.map(row));
    Ok(())
}

pub fn keys() -> Result<()> {
    let (rate, length) = (10.0, 60.0);
    let cases = [
        ("Bucket of 10 a second", Limit::bucket(10.0), 100, true),
        ("The same, no hints", Limit::bucket(10.0), 100, false),
        ("Bucket of 1 a second", Limit::bucket(1.0), 20, true),
        ("Bucket of 200 a second", Limit::bucket(200.0), 1000, true),
        (
            "Window of 600 a minute",
            Limit::Window { rate, length },
            100,
            true,
        ),
    ];
    let row = |(name, limit, workers, hints): (&str, Limit, usize, bool)| {
        let [one, three] = [1, 3].map(|count| {
            let run = |seed| keys::run(&vec![limit; count], workers, hints, seed);
            SEEDS.map(run).collect::<Vec<_>>()
        });
        let [alone, shared] = [&one, &three].map(|runs| mean(runs, |run| run.throughput));
        [
            name.to_owned(),
            workers.to_string(),
            format!("{alone:.2}"),
            format!("{shared:.2}"),
            format!("{:.2}", shared / alone),
            format!(
                "{:.1}%",
                mean(&three, |run| 100.0 * run.rejections / run.throughput)
            ),
            three.iter().map(|run| run.lost).sum::<u32>().to_string(),
        ]
    };
    let head = [
        "Each key's limit",
        "Workers",
        "One key",
        "Three",
        "Ratio",
        "Rejections",
        "Lost",
    ];
    table("Calls a second", head, cases.map(row));
    Ok(())
}
