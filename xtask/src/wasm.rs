//! Runs `backoff-futures` on wasm under Node. Needs `wasm-bindgen-cli`, at the lock file's version.

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use crate::toolchain;

const WASM: &str = "wasm32-unknown-unknown";
const PACKAGE: [&str; 3] = ["--package", "backoff-futures", "--all-features"];

pub fn run(sh: &Shell) -> Result<()> {
    toolchain::cross(sh, "clippy", WASM)?
        .args(PACKAGE)
        .args(["--tests", "--", "-D", "warnings"])
        .run()?;
    let (first, second) = (test(sh)?, test(sh)?);
    ensure!(first != second, "two runs drew the same jitter: {first}");
    Ok(())
}

/// Runs the tests, and returns the waits that one of them drew.
fn test(sh: &Shell) -> Result<String> {
    let output = toolchain::cross(sh, "test", WASM)?
        .args(PACKAGE)
        .args(["--test", "web", "--", "--nocapture"])
        .ignore_status()
        .output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    print!("{stdout}");
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the wasm tests failed:\n{stderr}");
    let waits = stdout.lines().find(|line| line.contains("drawn waits:"));
    Ok(waits.context("no test printed its waits")?.to_owned())
}
