//! What a fleet costs Redis, and its callers.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use backoff_blocking::{Policy, Reason, Throttle, retry};
use backoff_redis::Fleet;

use super::until_status;
use crate::api::Api;
use crate::server::Server;
use crate::worker::Plan;
use crate::{sleep, until};

pub fn traffic(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let fleet = Fleet::open(server.url())?;
    let limits = Throttle::new().max_requests(10_000_000, Duration::from_secs(60));
    let throttle = fleet.throttle_with("busy", limits);
    let measure = |calls_in_10_ms: usize| {
        let (start, before) = (Instant::now(), server.scripts_run()?);
        while start.elapsed() < Duration::from_secs(2) {
            for _ in 0..calls_in_10_ms {
                let call = retry(Policy::DEFAULT, |_| Ok::<_, Reason>(()));
                _ = call.throttle(&*throttle).call();
            }
            sleep(0.01);
        }
        anyhow::Ok((server.scripts_run()? - before) as f64 / start.elapsed().as_secs_f64())
    };
    // A lease grows to fit in the first run of each.
    let (_, few, _, many) = (measure(1)?, measure(1)?, measure(100)?, measure(100)?);
    let _idle: Vec<_> = (0..1000).map(|it| fleet.throttle(it.to_string())).collect();
    until("each has been exchanged", || {
        Ok(server.ask::<usize>(&["DBSIZE"])? == 1001)
    })?;
    let idle = measure(0)?;
    let figures = format!(
        "scripts a second: {few:.0} at 100 calls, {many:.0} at up to 10,000, {idle:.1} with 1,001 idle throttles"
    );
    ensure!(
        few > 3.0 && few.max(many) <= 20.0 && idle <= 2.0,
        "{figures}"
    );
    Ok(figures)
}

/// Twelve processes are under a limit that they never reach, so all that they wait is for Redis.
pub fn waits(program: &str) -> Result<String> {
    let measure = |name: &str, threads: u8, job: &str| {
        let (server, api) = (Server::running(program, &[])?, Api::start(1e6)?);
        let mut workers = Plan::new(&server.url(), &api, threads, job).start(12)?;
        until_status(&mut workers, "connected")?;
        sleep(2.0);
        let mut take = || {
            workers
                .iter_mut()
                .map(|it| it.ask("waits"))
                .collect::<Result<Vec<_>>>()
        };
        let (_, before) = (take()?, server.scripts_run()?);
        let span = api.watch(5.0);
        let scripts = (server.scripts_run()? - before) as f64 / (span.end - span.start);
        let waits = take()?.join(" ");
        let mut waits = waits
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<Vec<f64>, _>>()?;
        waits.sort_by(f64::total_cmp);
        let [median, high] = [50, 99].map(|it| 1000.0 * waits[waits.len() * it / 100]);
        ensure!(
            scripts <= 12.0 * 20.0,
            "{name}: {scripts:.0} scripts a second"
        );
        Ok(format!(
            "{name}, {:.0} calls and {scripts:.0} scripts a second, waits of {median:.2} ms and {high:.1} ms",
            api.rate(&span)
        ))
    };
    let (busy, quiet) = ("rate=1000000 period=60", "rate=1000000 period=60 pause=500");
    Ok(format!(
        "{}; {}",
        measure("busy", 4, busy)?,
        measure("quiet", 1, quiet)?
    ))
}
