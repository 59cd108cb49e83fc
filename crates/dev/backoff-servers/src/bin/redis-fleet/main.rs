//! `cargo xtask redis`: real processes share a throttle through a real server, on loopback.
//!
//! `redis-fleet PROGRAM [CHECK...]` starts `PROGRAM`, such as `redis-server`, once for each check.
//! The checks mostly wait, so they run side by side.

mod api;
mod checks;
mod server;
mod worker;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.split_first() {
        Some((first, rest)) if first == "--worker" => worker::run(rest),
        Some((program, names)) => checks::run(program, names),
        None => bail!("usage: redis-fleet SERVER_PROGRAM [CHECK...]"),
    }
}

fn sleep(seconds: f64) {
    std::thread::sleep(Duration::from_secs_f64(seconds));
}

/// Waits for something that should take a moment, for as long as a loaded machine may need.
fn until(what: &str, mut is_so: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_so()? {
        ensure!(
            start.elapsed().as_secs() < 15,
            "waited in vain until {what}"
        );
        sleep(0.02);
    }
    Ok(())
}
