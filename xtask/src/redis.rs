//! Runs `backoff-redis` in real processes, against Redis or Valkey on loopback.

use anyhow::{Result, anyhow};
use xshell::{Shell, cmd};

/// `args` are servers, or none for `redis-server`, and checks, or none for all.
pub fn run(sh: &Shell, args: &[String]) -> Result<()> {
    let (named, checks): (Vec<&str>, Vec<&str>) =
        (args.iter().map(String::as_str)).partition(|arg| arg.ends_with("-server"));
    let servers = if named.is_empty() {
        &["redis-server"][..]
    } else {
        &named
    };
    let program = &crate::workspace::programs(sh)?.join("redis-fleet");

    let check = |server: &str, sh: Shell| {
        let run = cmd!(sh, "{program} {server}");
        run.args(&checks).run()
    };
    std::thread::scope(|scope| {
        let start = |server: &&'_ str| {
            let (sh, server) = (sh.clone(), server.to_string());
            scope.spawn(move || check(&server, sh))
        };
        for run in servers.iter().map(start).collect::<Vec<_>>() {
            run.join().map_err(|_| anyhow!("a check panicked"))??;
        }
        Ok(())
    })
}
