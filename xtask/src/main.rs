//! `cargo xtask`: the checks and measurements that people and CI both run.
//!
//! A task is one file with a `run` function, and one row of [`TASKS`].

mod bench;
mod ci;
mod features;
mod firmware;
mod fuzz;
mod grpcio;
mod lint;
mod llama;
mod msrv;
mod mutants;
mod nginx;
mod package;
mod redis;
mod released;
mod sdks;
mod simulate;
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
    /// Takes the arguments after its name, and is part of `cargo xtask ci`, which gives none.
    CheckWith(fn(&Shell, &[String]) -> Result<()>),
    /// Takes the arguments after its name, and runs only when asked for.
    Tool(fn(&Shell, &[String]) -> Result<()>),
}

impl Run {
    fn is_check(self) -> bool {
        !matches!(self, Self::Tool(_))
    }

    fn start(self, sh: &Shell, args: &[String]) -> Result<()> {
        match self {
            Self::Check(check) => {
                ensure!(args.is_empty(), "this task takes no arguments");
                check(sh)
            }
            Self::CheckWith(task) | Self::Tool(task) => task(sh, args),
        }
    }
}

/// Each task's name, start and summary. `ci` runs the checks in this order.
#[rustfmt::skip]
const TASKS: &[(&str, Run, &str)] = &[
    ("ci", Run::Tool(ci::run), "every check marked *; `--skip NAME` leaves one out"),
    ("bench", Run::Tool(bench::run), "instructions, time and memory beside the peers; needs valgrind"),
    ("mutants", Run::Tool(mutants::run), "mutation testing of the crates that hold rules; needs cargo-mutants"),
    ("lint", Run::Check(lint::run), "rustfmt, clippy, rustdoc and actionlint"),
    ("test", Run::Check(test::run), "every test that runs on the host"),
    ("released", Run::Check(released::run), "the Rust blocks of the released README and manual, against today's crates"),
    ("features", Run::Check(features::run), "each feature of each published crate, alone; no client or runtime where none belongs"),
    ("targets", Run::Check(targets::run), "builds for bare metal"),
    ("size", Run::Check(size::run), "flash on a Cortex-M0, beside backon"),
    ("firmware", Run::Check(firmware::run), "the example firmware, under QEMU"),
    ("wasm", Run::Check(wasm::run), "the wasm tests, under Node"),
    ("nginx", Run::Check(nginx::run), "backoff-reqwest against a real rate limiter"),
    ("redis", Run::CheckWith(redis::run), "backoff-redis in real processes, on Redis; takes servers, such as `valkey-server`, or checks"),
    ("msrv", Run::Check(msrv::run), "the published crates on the oldest Rust they support"),
    ("package", Run::Check(package::run), "packaging, licences and banned dependencies"),
    ("simulate", Run::Tool(simulate::run), "the tables and plots of many callers, or the waits of a policy file"),
    ("llama", Run::Tool(llama::run), "backoff-reqwest against a real model server; needs llama.cpp, and a GGUF file or Python"),
    ("grpcio", Run::Tool(grpcio::run), "backoff-tower against Python's gRPC server; needs Python and PyPI"),
    ("sdks", Run::Tool(sdks::run), "the recipes for async-openai, rig and genai; needs OpenSSL's headers"),
    ("fuzz", Run::Tool(fuzz::run), "each fuzz target, or those named, for two minutes; needs cargo-fuzz and nightly"),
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
    run.start(&sh, args)
}

fn usage() -> String {
    let mut usage = String::from("Usage: cargo xtask TASK\n\n");
    for (name, run, summary) in TASKS {
        let mark = if run.is_check() { '*' } else { ' ' };
        usage += &format!("  {mark} {name:<11}{summary}\n");
    }
    usage
}
