//! Turns runs into Markdown tables and SVG plots.

pub mod budget;
pub mod failover;
pub mod fleet;
pub mod hedge;
pub mod loads;
mod plot;
pub mod policy;
pub mod throttle;

use std::ops::Range;
use std::sync::Mutex;

use tabled::builder::Builder;
use tabled::settings::Style;

/// Tables cover all of these, and plots show the first.
const SEEDS: Range<u64> = 100..105;

fn table<const N: usize>(
    title: &str,
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) {
    let mut builder = Builder::from_iter(rows);
    builder.insert_record(0, head);
    println!("\n{title}\n\n{}", builder.build().with(Style::markdown()));
}

fn mean<T>(runs: &[T], figure: impl Fn(&T) -> f64) -> f64 {
    runs.iter().map(figure).sum::<f64>() / runs.len() as f64
}

/// The value that so great a share of `values` lies under.
fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let at = (sorted.len().saturating_sub(1) as f64 * share).round();
    sorted.get(at as usize).copied().unwrap_or(f64::NAN)
}

/// Maps `items` on every core, and keeps their order.
fn in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let jobs = Mutex::new(items.iter().zip(&mut results));
    let next = || jobs.lock().ok()?.next();
    let work = || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(map(item)));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    results.into_iter().flatten().collect()
}
