//! Each feature must build without the others, which `--all-features` cannot show.
//! The default features of the pure crates must bring in no client or runtime.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

/// These give meaning to replies, for any client on any runtime.
const PURE: [&str; 2] = ["backoff-http", "backoff-llm"];

/// Clients, runtimes, and the crates that others of their kind are built on.
#[rustfmt::skip]
const IMPURE: [&str; 17] = [
    "async-executor", "async-io", "async-std", "curl", "embassy-executor", "embassy-time",
    "futures-executor", "futures-timer", "hyper", "mio", "polling", "reqwest", "smol", "socket2",
    "tokio", "tower", "ureq",
];

pub fn run(sh: &Shell) -> Result<()> {
    for name in PURE {
        ensure_pure(sh, name)?;
    }
    for package in workspace::published(sh)? {
        let name = &package.name;
        for feature in std::iter::once("").chain(package.features.iter().map(String::as_str)) {
            cmd!(sh, "cargo clippy --quiet --locked --package {name}")
                .args(["--no-default-features", "--features", feature])
                .args(["--", "-D", "warnings"])
                .run()?;
        }
    }
    Ok(())
}

fn ensure_pure(sh: &Shell, name: &str) -> Result<()> {
    let tree = cmd!(sh, "cargo tree --locked --package {name}")
        .args(["--edges=normal", "--target=all", "--prefix=none"])
        .read()?;
    let uses = |other: &&str| tree.lines().any(|l| l.split(' ').next() == Some(other));
    let impure: Vec<&str> = IMPURE.into_iter().filter(uses).collect();
    ensure!(
        impure.is_empty(),
        "by default, {name} depends on {}",
        impure.join(", ")
    );
    Ok(())
}
