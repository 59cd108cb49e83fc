//! The throttle's tables and plots.

use anyhow::Result;
use backoff_simulator::limit::Limit;
use backoff_simulator::load::{Client, Demand, Hints, Load, Run};
use plotters::chart::SeriesLabelPosition::{LowerRight, UpperRight};

use super::plot::{self, Chart, OTHER, OURS, PEER, Points, REFERENCE, per_second, running_total};
use super::{SEEDS, mean, table};

fn runs(load: &Load, client: Client) -> Vec<Run> {
    SEEDS.map(|seed| load.run(client, seed)).collect()
}

fn accepted(run: &Run) -> Vec<f64> {
    run.accepted.iter().map(|(time, _)| *time).collect()
}

pub fn headline() -> Result<()> {
    let crowd = Load::workers(200, 2000).at(Limit::bucket(20.0));
    let ideal = crowd.ideal_time().unwrap_or(f64::NAN);
    let clients = [
        ("no throttle, obeying Retry-After", OTHER, Client::Plain),
        ("backon, jittered backoff", PEER, Client::Backon),
        ("throttle", OURS, Client::Throttled),
    ]
    .map(|(name, colour, client)| (name, colour, runs(&crowd, client)));
    table(
        "200 workers, 2,000 jobs, a limit of 20 a second",
        [
            "Client",
            "Rejections",
            "After the first wave",
            "Time, s",
            "Over the ideal",
        ],
        clients.iter().map(|(name, _, runs)| {
            [
                name.to_string(),
                format!("{:.0}", mean(runs, |run| run.rejected.len() as f64)),
                format!("{:.0}", mean(runs, |run| run.avoidable() as f64)),
                format!("{:.0}", mean(runs, |run| run.time)),
                format!("{:.2}", mean(runs, |run| run.time) / ideal),
            ]
        }),
    );
    let chart = |title, legend, times: fn(&Run) -> Vec<f64>| Chart {
        title,
        x: "seconds",
        lines: (clients.iter())
            .map(|(name, colour, runs)| {
                (
                    *name,
                    *colour,
                    running_total(&times(&runs[0]), runs[0].time),
                )
            })
            .collect(),
        legend,
    };
    let rejections = chart("Rejections", None, |run| run.rejected.clone());
    let jobs = chart("Jobs done", Some(LowerRight), accepted);
    plot::draw(&plot::in_docs("throttle.svg"), vec![rejections, jobs])
}

pub fn changing_limit() -> Result<()> {
    let crowd = Load {
        hints: Hints::None,
        steps: [Some((30.0, 0.5)), Some((60.0, 1.0))],
        ..Load::workers(200, 10_000).at(Limit::bucket(100.0))
    };
    let sent = |client: Client| -> Points {
        let run = crowd.run(client, SEEDS.start);
        let mut times = [accepted(&run), run.rejected].concat();
        times.sort_by(f64::total_cmp);
        per_second(&times, 110.0, 1)
    };
    let limit = (0..=440).map(|quarter| f64::from(quarter) / 4.0);
    let limit = limit
        .map(|time| (time, 100.0 * crowd.scale_at(time)))
        .collect();
    let chart = Chart {
        title: "Attempts a second, under a limit that halves and then doubles",
        x: "seconds",
        lines: vec![
            ("limit", REFERENCE, limit),
            ("backon", PEER, sent(Client::Backon)),
            ("throttle", OURS, sent(Client::Throttled)),
        ],
        legend: Some(UpperRight),
    };
    plot::draw(&plot::in_docs("changing-limit.svg"), vec![chart])
}

pub fn processes() -> Result<()> {
    let (workers, settled) = (
        Demand::Workers {
            workers: 200,
            jobs: usize::MAX,
        },
        120.0..600.0,
    );
    let row = |rate: f64, (name, throttles, client): (&str, usize, Client)| {
        let load = Load {
            throttles,
            ..Load::of(workers, settled.end).at(Limit::bucket(rate))
        };
        let runs = runs(&load, client);
        let shares = |run: &Run| run.shares(throttles, settled.clone());
        [
            rate.to_string(),
            name.to_owned(),
            format!("{:.0}", mean(&runs, |run| run.avoidable() as f64)),
            format!(
                "{:.1}%",
                100.0 * mean(&runs, |run| run.during(settled.clone()).0) / rate
            ),
            format!(
                "{:.2} to {:.2}",
                mean(&runs, |run| shares(run).0),
                mean(&runs, |run| shares(run).1)
            ),
        ]
    };
    let clients = [
        ("one throttle", 1, Client::Throttled),
        ("ten throttles", 10, Client::Throttled),
        ("backon", 10, Client::Backon),
    ];
    let rows = [20.0, 200.0].map(|rate| clients.map(|client| row(rate, client)));
    let head = [
        "Limit a second",
        "Client",
        "Rejections",
        "Limit used",
        "Shares",
    ];
    table("Ten processes of 20 workers", head, rows.concat());
    Ok(())
}
