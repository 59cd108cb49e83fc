//! `cargo xtask`: the checks and measurements that people and CI both run.
//!
//! A task is one file with a `run` function, and one row of [`TASKS`].

mod ci;
mod features;
mod firmware;
mod lint;
mod msrv;
mod size;
mod targets;
mod test;
mod toolchain;
mod wasm;
mod workspace;

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use xshell::Shell;

/// How a task is started. The shell is at the workspace's root.
#[derive(Clone, Copy)]
enum Run {
    /// Takes no arguments, and is part of `cargo xtask ci`.
    Check(fn(&Shell) -> Result<()>),
    /// Takes the arguments after its name, and runs only when asked for.
    Tool(fn(&Shell, &[String]) -> Result<()>),
}

/// Each task's name, start and summary. `ci` runs the checks in this order.
#[rustfmt::skip]
const TASKS: &[(&str, Run, &str)] = &[
    ("ci", Run::Tool(ci::run), "every check marked *; `--skip NAME` leaves one out"),
    ("lint", Run::Check(lint::run), "rustfmt, clippy, rustdoc and actionlint"),
    ("test", Run::Check(test::run), "every test that runs on the host"),
    ("features", Run::Check(features::run), "each feature of each published crate, alone"),
    ("targets", Run::Check(targets::run), "builds for bare metal"),
    ("size", Run::Check(size::run), "flash on a Cortex-M0, beside backon"),
    ("firmware", Run::Check(firmware::run), "the example firmware, under QEMU"),
    ("wasm", Run::Check(wasm::run), "the wasm tests, under Node"),
    ("msrv", Run::Check(msrv::run), "the published crates on the oldest Rust they support"),
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(args: &[String]) -> Result<()> {
    let (name, args) = match args.split_first() {
        Some((name, args)) if !matches!(name.as_str(), "help" | "--help" | "-h") => (name, args),
        _ => {
            print!("{}", usage());
            return Ok(());
        }
    };
    let Some((_, run, _)) = TASKS.iter().find(|task| task.0 == name) else {
        bail!("there is no task `{name}`\n\n{}", usage());
    };
    let sh = Shell::new()?;
    sh.change_dir(workspace::root());
    match run {
        Run::Check(check) => {
            ensure!(args.is_empty(), "`{name}` takes no arguments");
            check(&sh)
        }
        Run::Tool(tool) => tool(&sh, args),
    }
}

fn usage() -> String {
    let mut usage = String::from("Usage: cargo xtask TASK\n\n");
    for (name, run, summary) in TASKS {
        let mark = if let Run::Check(_) = run { '*' } else { ' ' };
        usage += &format!("  {mark} {name:<11}{summary}\n");
    }
    usage
}
