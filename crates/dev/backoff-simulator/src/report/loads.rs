//! The tables of "no harm".

use std::ops::Range;

use anyhow::{Context, Result, bail};
use backoff_simulator::load::{self, Client, Load, Run, Trial};

use super::{SEEDS, in_parallel, quantile, table};

/// Seeds that neither the tests nor the tuning of the law use.
const HELD_OUT: Range<u64> = 1_000_000..1_001_000;

pub fn composed() -> Result<()> {
    report(HELD_OUT, false);
    Ok(())
}

/// `try FIRST COUNT`, for work on the law.
pub fn explore(args: &[String]) -> Result<()> {
    let [first, count] = args else {
        bail!("usage: cargo xtask simulate try FIRST_SEED COUNT");
    };
    let first: u64 = first.parse().context("the first seed")?;
    let count: u64 = count.parse().context("the count")?;
    report(first..first.saturating_add(count), true);
    Ok(())
}

fn report(seeds: Range<u64>, explains: bool) {
    let figures = in_parallel(&seeds.collect::<Vec<_>>(), |seed| {
        let trial = Trial::of(Load::composed(*seed), *seed);
        let harm = trial.harm().inspect(|harm| match explains {
            true => println!("{seed}: {harm}: {:?}", trial.load),
            false => println!("{seed}: {harm}"),
        });
        (harm.is_some(), trial.work(), trial.rejections())
    });
    let harmed = figures.iter().filter(|it| it.0).count();
    let work: Vec<f64> = figures.iter().map(|it| it.1).collect();
    let rejections: Vec<f64> = figures.iter().filter_map(|it| it.2).collect();
    let pair =
        |all: &[f64], other: f64| format!("{:.2}; {:.2}", quantile(all, 0.5), quantile(all, other));
    let limited = format!(
        "Rejections over backon's, on {}: median; 9 in 10",
        rejections.len()
    );
    let rows = [
        [
            "Harmed".to_owned(),
            format!("{harmed} of {}", figures.len()),
        ],
        [
            "Work over the lesser peer's: median; least".to_owned(),
            pair(&work, 0.0),
        ],
        [limited, pair(&rejections, 0.9)],
    ];
    table("Composed loads", ["", "Throttle"], rows);
}

pub fn single_traits() -> Result<()> {
    let summary = |run: &Run| format!("{} / {:.0} s / {}", run.rejected.len(), run.time, run.lost);
    let rows = in_parallel(&load::single_traits(), |(name, load)| {
        let trials: Vec<Trial> = SEEDS.map(|seed| Trial::of(*load, seed)).collect();
        let harms: Vec<String> = trials.iter().filter_map(Trial::harm).collect();
        harms.iter().for_each(|harm| println!("{name}: {harm}"));
        let Trial {
            throttled,
            plain,
            backon,
            ..
        } = &trials[0];
        let [ours, plain, backon] = [throttled, plain, backon].map(summary);
        [
            (*name).to_owned(),
            ours,
            plain,
            backon,
            harms.len().to_string(),
        ]
    });
    let head = ["Load", "Throttle", "No throttle", "backon", "Harmed"];
    table("Rejections / time / calls lost", head, rows);
    Ok(())
}

pub fn crowds() -> Result<()> {
    let figures = in_parallel(&load::crowds(), |load| {
        let [ours, peer] = [Client::Throttled, Client::Backon].map(|it| load.run(it, SEEDS.start));
        let ideal = load.ideal_time().unwrap_or(f64::NAN);
        [
            ours.avoidable() as f64 / peer.avoidable() as f64,
            ours.time / ideal,
            peer.time / ideal,
        ]
    });
    let names = [
        "Rejections after the first wave, over backon's",
        "Time over the ideal",
        "backon's time over the ideal",
    ];
    let row = |(at, name): (usize, &str)| {
        let all: Vec<f64> = figures.iter().map(|it| it[at]).collect();
        let [median, worst] = [0.5, 1.0].map(|it| format!("{:.3}", quantile(&all, it)));
        [name.to_owned(), median, worst]
    };
    let title = format!("{} crowds", figures.len());
    table(
        &title,
        ["", "Median", "Worst"],
        names.into_iter().enumerate().map(row),
    );
    Ok(())
}
