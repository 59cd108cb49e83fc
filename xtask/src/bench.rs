//! `cargo xtask bench`: this workspace beside its peers, in one run.

use anyhow::Result;
use xshell::{Shell, cmd};

pub fn run(sh: &Shell, args: &[String]) -> Result<()> {
    // The package is built alone, so that no other's tokio features change what is measured.
    Ok(cmd!(
        sh,
        "cargo run --quiet --profile peers --package backoff-bench -- {args...}"
    )
    .run()?)
}
