//! Runs `backoff-reqwest` against nginx's `limit_req`, on loopback.

use anyhow::Result;
use xshell::{Shell, cmd};

pub fn run(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo run --package backoff-nginx --bin retry_after").run()?)
}
