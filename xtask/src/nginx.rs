//! Runs `backoff-reqwest` against nginx's `limit_req` and `limit_conn`, on loopback.

use anyhow::Result;
use xshell::Shell;

pub fn run(sh: &Shell) -> Result<()> {
    let programs = crate::workspace::programs(sh)?;
    for check in ["nginx-retry-after", "nginx-many-callers"] {
        sh.cmd(programs.join(check)).run()?;
    }
    Ok(())
}
