//! Twelve processes at a limit that they must learn, and what they achieve together.

use anyhow::{Result, ensure};

use crate::api::Api;
use crate::server::Server;
use crate::sleep;
use crate::worker::Plan;

const LIMIT: f64 = 100.0;
/// The seconds in which a hold must reach every process.
const REACH: f64 = 0.25;

/// They are not told the limit. Beside them, one process with as many threads has its own service.
pub fn run(program: &str) -> Result<String> {
    let (server, api, own_api) = (
        Server::running(program, &[])?,
        Api::start(LIMIT)?,
        Api::start(LIMIT)?,
    );
    let url = server.url();
    let mut workers = Plan::new(&url, &api, 4, "").start(12)?;
    let one = Plan::new("", &own_api, 48, "").start(1)?;
    let [ahead, behind] = [1, 2].map(|at| anyhow::Ok(workers[at].ask("time")?.parse::<i64>()?));
    let apart = ahead? - behind?;
    ensure!(
        apart > 7000,
        "the clocks are {apart} s apart: FAKETIME_LIBRARY must name libfaketime.so.1"
    );

    sleep(15.0);
    let scripts = server.scripts_run()?;
    let mut span = api.watch(45.0);
    // One throttle draws few in that time, so a ratio that looks bad gets a larger sample.
    if api.rejections(&span) > 3 * own_api.rejections(&span) {
        span.end = api.watch(75.0).end;
    }
    let scripts = (server.scripts_run()? - scripts) as f64 / (span.end - span.start);
    let (rejections, alone) = (api.rejections(&span), own_api.rejections(&span));
    let (used, (least, most)) = (api.rate(&span) / LIMIT, api.shares(&span, 0..12));
    drop(one);
    let mut figures = format!(
        "{rejections} rejections against {alone} for one throttle, {:.1}% used, \
         shares {least:.2} to {most:.2}, {scripts:.0} scripts a second",
        100.0 * used
    );
    ensure!(rejections <= 3 * alone && used >= 0.95, "{figures}");
    ensure!(least >= 0.9 && most <= 1.1, "{figures}");

    // Four go idle, and four die with no word.
    for worker in &mut workers[4..8] {
        worker.ask("idle")?;
    }
    workers.truncate(8);
    sleep(4.0);
    let span = api.watch(10.0);
    let (used, (least, most)) = (api.rate(&span) / LIMIT, api.shares(&span, 0..4));
    figures += &format!("; 4 s after eight stop, {:.1}% used", 100.0 * used);
    ensure!(
        used >= 0.9 && least >= 0.9 && most <= 1.1,
        "{figures}, shares {least:.2} to {most:.2}"
    );

    // From a process whose clock is an hour out, and from one that is idle.
    for holder in [1, 7] {
        workers[holder].ask("hold")?;
        let from = api.now();
        let last = last_request(&api, from, 1.8);
        figures += &format!("; a hold reached all in {:.0} ms", 1000.0 * last);
        ensure!(last <= REACH, "{figures}");
        sleep(2.0);
        ensure!(
            api.rate(&(from + 2.0..api.now())) > 0.0,
            "the hold did not end"
        );
    }

    api.close_until(api.now() + 3.0);
    let from = api.now();
    let last = last_request(&api, from, 2.5);
    figures += &format!(
        "; a closed service was left alone after {:.0} ms",
        1000.0 * last
    );
    // It takes a few answers to tell that from a stray rejection, and then the hold must spread.
    ensure!(last <= 2.0 * REACH, "{figures}");
    Ok(figures)
}

/// The seconds from `from` to the last request, in the next `seconds`.
fn last_request(api: &Api, from: f64, seconds: f64) -> f64 {
    sleep(seconds);
    let requests = api.requests(&(from..from + seconds));
    requests.last().map_or(0.0, |last| last.at - from)
}

/// `cargo xtask redis` has built it.
pub fn example(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let example = std::env::current_exe()?.with_file_name("examples/workers");
    let output = std::process::Command::new(example)
        .arg(server.url())
        .output()?;
    let text = String::from_utf8(output.stdout)?;
    ensure!(
        output.status.success() && text.matches("was connected").count() == 4,
        "{text}"
    );
    Ok(text
        .lines()
        .rfind(|line| line.starts_with("14 s"))
        .unwrap_or_default()
        .to_owned())
}
