//! `cargo xtask simulate`.

mod report;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use report::{budget, failover, fleet, hedge, loads, policy, throttle};

/// Each report's name and start. With no argument, all are run in this order.
const REPORTS: [(&str, fn() -> Result<()>); 15] = [
    ("composed", loads::composed),
    ("single", loads::single_traits),
    ("crowds", loads::crowds),
    ("headline", throttle::headline),
    ("changing-limit", throttle::changing_limit),
    ("processes", throttle::processes),
    ("fleet", fleet::learned),
    ("fleet-waits", fleet::waits),
    ("outage", budget::outage),
    ("overload", budget::overload),
    ("breaker", failover::breaker),
    ("background", failover::background),
    ("keys", failover::keys),
    ("hedging", hedge::tails),
    ("jitter", policy::jitter),
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match run(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[String]) -> Result<()> {
    match args {
        [] => REPORTS.iter().try_for_each(|(_, report)| report()),
        [file] if file.ends_with(".toml") => policy::waits(Path::new(file)),
        [name, rest @ ..] if name == "try" => loads::explore(rest),
        _ => match REPORTS.iter().find(|(name, _)| args == [*name]) {
            Some((_, report)) => report(),
            None => {
                let names = REPORTS.map(|(name, _)| name).join(" | ");
                bail!("usage: cargo xtask simulate [{names} | try SEED COUNT | POLICY.toml]")
            }
        },
    }
}
