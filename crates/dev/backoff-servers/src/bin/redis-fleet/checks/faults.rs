//! Four processes keep calling while one thing after another happens to the server.

use anyhow::{Context, Result, ensure};

use super::until_status;
use crate::api::Api;
use crate::server::Server;
use crate::sleep;
use crate::worker::{KEY, Plan, Worker};

const LIMIT: f64 = 50.0;
const PASSWORD: &str = "correct-horse-battery";
const USER: [&str; 6] = [
    "--user",
    "worker",
    "on",
    ">correct-horse-battery",
    "~*",
    "+@all",
];

type Step = fn(&mut Server) -> Result<()>;

/// Its name, what begins it, the status meanwhile, and what ends it.
#[rustfmt::skip]
const FAULTS: [(&str, Step, &str, Step); 6] = [
    ("killed and restarted empty", |it| { it.kill(); Ok(()) }, "cannot reach", |it| it.start(&USER)),
    ("frozen", |it| it.signal("STOP"), "timed out", |it| it.signal("CONT")),
    ("full", |it| it.tell(&["CONFIG", "SET", "maxmemory", "1"]), "OOM", |it| it.tell(&["CONFIG", "SET", "maxmemory", "0"])),
    ("flushed", |it| it.tell(&["FLUSHALL"]).and_then(|()| it.tell(&["SCRIPT", "FLUSH"])), "connected", |_| Ok(())),
    ("rubbish", |it| it.tell(&["SET", KEY, "rubbish"]), "connected", |_| Ok(())),
    ("refusing the password", refuse, "denied", |it| it.tell(&["ACL", "SETUSER", "worker", USER[3]])),
];

fn refuse(server: &mut Server) -> Result<()> {
    server.tell(&["ACL", "SETUSER", "worker", "resetpass", ">another"])?;
    server.tell(&["CLIENT", "KILL", "USER", "worker"])
}

pub fn run(program: &str) -> Result<String> {
    let (mut server, api) = (Server::absent(program)?, Api::start(LIMIT)?);
    let url = server.url_as(&format!("worker:{PASSWORD}"));
    let mut workers = Plan::new(&url, &api, 4, "").start(4)?;
    until_status(&mut workers, "cannot reach")?;
    sleep(6.0);
    let alone = api.rate(&api.watch(4.0)) / LIMIT;
    let mut figures = format!("absent at the start, {:.0}% used", 100.0 * alone);
    ensure!(alone > 0.5, "{figures}");
    server.start(&USER)?;
    recover(&mut workers, 1).context("absent at the start")?;
    sleep(5.0);

    for (count, (name, begin, status, end)) in (2..).zip(FAULTS) {
        let from = api.now();
        begin(&mut server)?;
        until_status(&mut workers, status).context(name)?;
        sleep(4.0);
        end(&mut server)?;
        recover(&mut workers, count).context(name)?;
        let span = from..api.now();
        let (used, peak, rejections) = (
            api.rate(&span) / LIMIT,
            api.peak(&span, 1.0),
            api.rejections(&span),
        );
        figures += &format!(
            "; {name}, {:.0}% used, {rejections} rejections, peak {peak}",
            100.0 * used
        );
        // The bucket takes twice the limit in a second, and a probe goes until it is empty. Processes
        // that each took the whole limit would send four times it. Alone, each also obeys its own
        // hints, so less is used. `known::outage` has the exact bounds.
        ensure!(used > 0.8 && peak as f64 <= 3.0 * LIMIT, "{figures}");
    }

    // They are one fleet again.
    workers[0].ask("hold")?;
    sleep(0.5);
    ensure!(
        api.requests(&api.watch(1.0)).is_empty(),
        "a hold did not spread"
    );
    for worker in &workers {
        let log = worker.log()?;
        ensure!(
            !log.contains(PASSWORD) && !log.contains("panicked"),
            "{log}"
        );
    }
    Ok(figures)
}

/// Each rejoins by itself, and has warned once for each fault so far.
fn recover(workers: &mut [Worker], faults: usize) -> Result<()> {
    until_status(workers, "connected")?;
    // A fault that came sooner would be taken for the same one.
    sleep(4.5);
    for worker in workers {
        ensure!(
            worker.warnings()? == faults,
            "not {faults} warnings:\n{}",
            worker.log()?
        );
    }
    Ok(())
}
