//! Formatting, lints and documentation, with warnings denied.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::fuzz;

pub fn run(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --locked --workspace --all-features")
        .args(["--all-targets", "--", "-D", "warnings"])
        .run()?;
    fuzz::lint(sh)?;
    cmd!(sh, "cargo doc --locked --workspace --all-features")
        .args(["--lib", "--no-deps"])
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    cmd!(sh, "actionlint .github/workflows/ci.yml").run()?;
    Ok(())
}
