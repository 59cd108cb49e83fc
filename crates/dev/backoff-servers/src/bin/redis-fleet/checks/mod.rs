//! Each check starts its own server, and returns what it measured.

mod access;
mod faults;
mod first_call;
mod formats;
mod keys;
mod known;
mod learned;
mod load;
mod topology;

use anyhow::{Result, anyhow, ensure};

use crate::until;
use crate::worker::Worker;

/// It takes the server's program.
type Check = fn(&str) -> Result<String>;

/// The checks in a row run one after another.
#[rustfmt::skip]
const ROWS: [&[(&str, Check)]; 3] = [
    &[("learned", learned::run), ("example", learned::example)],
    &[("faults", faults::run), ("waits", load::waits)],
    &[
        ("formats", formats::run), ("acl", access::acl), ("tls", access::tls),
        ("keys", keys::names_and_lives), ("rubbish", keys::rubbish), ("traffic", load::traffic),
        ("cluster", topology::cluster), ("sentinel", topology::sentinel), ("first-call", first_call::run),
        ("brief", known::brief), ("rolling", known::rolling), ("running", known::running),
        ("stream", known::stream), ("large", known::large), ("outage", known::outage),
    ],
];

/// Runs those that are named, or all.
pub fn run(program: &str, names: &[String]) -> Result<()> {
    for name in names {
        let is_known = ROWS.concat().iter().any(|check| check.0 == name);
        ensure!(is_known, "there is no check `{name}`");
    }
    let run_row = |row: &[(&str, Check)]| {
        let chosen = row
            .iter()
            .filter(|it| names.is_empty() || names.iter().any(|name| name == it.0));
        let fails = |(name, check): &&(&str, Check)| {
            let result = check(program);
            match &result {
                Ok(figures) => println!("ok     {program} {name}: {figures}"),
                Err(error) => println!("FAILED {program} {name}: {error:#}"),
            }
            result.is_err()
        };
        chosen.filter(fails).count()
    };
    let failed = std::thread::scope(|scope| {
        let rows = ROWS.map(|row| scope.spawn(move || run_row(row)));
        rows.into_iter()
            .map(|row| row.join())
            .sum::<Result<usize, _>>()
    });
    let failed = failed.map_err(|_| anyhow!("a check panicked"))?;
    ensure!(failed == 0, "{failed} failed on {program}");
    Ok(())
}

/// Waits until each worker's status holds `text`.
fn until_status(workers: &mut [Worker], text: &str) -> Result<()> {
    let what = format!("each status is `{text}`");
    (workers.iter_mut()).try_for_each(|it| until(&what, || Ok(it.ask("status")?.contains(text))))
}

/// Fails unless a hold in one fleet reaches the other, under this name.
fn ensure_shared(fleets: [&backoff_redis::Fleet; 2], name: &str) -> Result<()> {
    use backoff_core::{Clock, StdClock};
    let [first, second] = fleets.map(|fleet| fleet.throttle(name));
    let end = StdClock.now() + std::time::Duration::from_secs(30);
    first.hold_until(end);
    until("the hold has arrived", || {
        Ok(second.held_until() > Some(end - end.min(SLACK)))
    })
    .map_err(|error| error.context(format!("{:?}", fleets.map(backoff_redis::Fleet::status))))
}

/// The store's time is in whole milliseconds at each end.
const SLACK: std::time::Duration = std::time::Duration::from_millis(5);
