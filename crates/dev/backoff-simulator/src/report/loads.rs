//! The tables of "no harm".

use std::ops::Range;

use anyhow::{Context, Result, bail};
use backoff_simulator::crowd::Hints;
use backoff_simulator::load::{self, Batch, Costs, Family, Run, Target, Trial};

use super::{mean, table};

/// Seeds that no test uses.
const HELD_OUT: Range<u64> = 9000..9050;

fn summary(run: Run) -> String {
    let lost = run.jobs - run.succeeded;
    format!("{} / {:.0} s / {lost}", run.rejections, run.time)
}

pub fn samples() -> Result<()> {
    let row = |(name, load): (&str, load::Load)| {
        let trial = Trial::of(load, HELD_OUT.start);
        for miss in trial.misses() {
            println!("{name} misses: {miss:?}");
        }
        let [ours, plain, peer] = [trial.throttled, trial.plain, trial.peer].map(summary);
        [name.to_owned(), ours, plain, peer]
    };
    let head = ["Load", "Throttle", "No throttle", "backon"];
    table(
        "Rejections / time / calls lost",
        head,
        load::samples().into_iter().map(row),
    );
    Ok(())
}

pub fn tokens() -> Result<()> {
    let row = |(name, costs, hints): (&str, Costs, Hints)| {
        let batches: Vec<Batch> = HELD_OUT
            .take(20)
            .map(|seed| Batch::run(costs, hints, seed))
            .collect();
        let spread = |figure: fn(&Batch) -> f64| {
            let worst = batches.iter().map(figure).fold(0.0, f64::max);
            format!("{:.2} / {worst:.2}", mean(&batches, figure))
        };
        [
            name.to_owned(),
            format!("{hints:?}"),
            batches
                .iter()
                .map(|batch| batch.lost)
                .sum::<usize>()
                .to_string(),
            spread(|batch| 10.0 * batch.rejections),
            spread(|batch| batch.time),
        ]
    };
    let costs = [
        ("even", Costs::Even(100.0, 160_000.0)),
        ("mostly small", Costs::Spread(100.0, 160_000.0)),
    ];
    let rows = costs
        .map(|(name, costs)| [Hints::Seconds, Hints::None].map(|hints| row((name, costs, hints))));
    let head = [
        "Sizes",
        "Hints",
        "Jobs lost",
        "Rejections for ten jobs",
        "Time over the ideal",
    ];
    table(
        "1,000 jobs at 300,000 tokens a minute: mean / worst",
        head,
        rows.concat(),
    );
    Ok(())
}

pub fn families() -> Result<()> {
    report(&Family::ALL, HELD_OUT, false);
    Ok(())
}

/// `try FAMILY FIRST COUNT`, for work on the throttle.
pub fn explore(args: &[String]) -> Result<()> {
    let [name, first, count] = args else {
        bail!("usage: cargo xtask simulate try FAMILY FIRST_SEED COUNT");
    };
    let first: u64 = first.parse().context("the first seed")?;
    let count: u64 = count.parse().context("the count")?;
    let is_named = |family: &Family| name == "all" || name.split(',').any(|n| n == family.name);
    let families: Vec<Family> = Family::ALL.into_iter().filter(is_named).collect();
    if families.is_empty() {
        bail!(
            "the families are all, {}",
            Family::ALL.map(|family| family.name).join(", ")
        );
    }
    report(&families, first..first.saturating_add(count), true);
    Ok(())
}

fn report(families: &[Family], seeds: Range<u64>, explains: bool) {
    let row = |family: &Family| {
        let trial = |seed: u64| {
            let trial = Trial::of(family.draw(seed), seed);
            for miss in trial.misses() {
                let figure = trial.figure(miss).unwrap_or_default();
                println!("{} {seed} misses: {miss:?} {figure:.2}", family.name);
                if explains {
                    println!("{trial:?}");
                }
            }
            trial
        };
        let trials: Vec<Trial> = seeds.clone().map(trial).collect();
        let spread = |target: Target| {
            let mut figures: Vec<f64> = trials.iter().filter_map(|it| it.figure(target)).collect();
            figures.sort_by(f64::total_cmp);
            if target == Target::Successes {
                figures.reverse();
            }
            let both = figures.get(figures.len() / 2).zip(figures.last());
            both.map_or_else(String::new, |(median, worst)| {
                format!("{median:.2} / {worst:.2}")
            })
        };
        let met = trials
            .iter()
            .filter(|trial| trial.misses().is_empty())
            .count();
        [
            family.name.to_owned(),
            spread(Target::Successes),
            spread(Target::Time),
            spread(Target::Rejections),
            spread(Target::Wait),
            format!("{met} of {}", trials.len()),
        ]
    };
    let head = [
        "Family",
        "Successes",
        "Time",
        "Rejections",
        "Added wait, s",
        "On target",
    ];
    let rows: Vec<_> = families.iter().map(row).collect();
    table("Beside backon: median / worst", head, rows);
}
