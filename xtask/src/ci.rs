//! Runs every check, and goes on after a failure so that one run reports them all.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use xshell::Shell;

use crate::{Run, TASKS};

pub fn run(sh: &Shell, args: &[String]) -> Result<()> {
    let skipped = skipped(args)?;
    let mut summary = String::new();
    let mut failed = Vec::new();
    for (name, check) in checks().filter(|(name, _)| !skipped.contains(name)) {
        eprintln!("\n== cargo xtask {name}");
        let start = Instant::now();
        let outcome = match check.start(sh, &[]) {
            Ok(()) => String::from("ok"),
            Err(error) => {
                failed.push(name);
                format!("FAILED: {error:#}")
            }
        };
        let seconds = start.elapsed().as_secs();
        summary += &format!("{name:<11}{seconds:>4} s  {outcome}\n");
    }
    eprint!("\n{summary}");
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

fn checks() -> impl Iterator<Item = (&'static str, Run)> {
    TASKS
        .iter()
        .filter_map(|&(name, run, _)| run.is_check().then_some((name, run)))
}

fn skipped(args: &[String]) -> Result<Vec<&str>> {
    args.chunks(2)
        .map(|pair| match pair {
            [flag, name] if flag == "--skip" => {
                let known = checks().any(|check| check.0 == name);
                ensure!(known, "there is no check `{name}` to skip");
                Ok(name.as_str())
            }
            _ => bail!("usage: cargo xtask ci [--skip NAME]..."),
        })
        .collect()
}
