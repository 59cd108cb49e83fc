//! Runs `backoff-reqwest` against nginx's `limit_req` and `limit_conn`, on loopback.

use anyhow::Result;
use xshell::{Shell, cmd};

pub fn run(sh: &Shell) -> Result<()> {
    for check in ["nginx-retry-after", "nginx-many-callers"] {
        cmd!(sh, "cargo run --package backoff-servers --bin {check}").run()?;
    }
    Ok(())
}
