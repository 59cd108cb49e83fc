//! Each feature must build without the others, which `--all-features` cannot show.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::workspace;

pub fn run(sh: &Shell) -> Result<()> {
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
