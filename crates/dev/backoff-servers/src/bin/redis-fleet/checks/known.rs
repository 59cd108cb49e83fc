//! Limits that the processes are given. The service would take far more, so only the fleet keeps to them.

use anyhow::{Context, Result, ensure};

use super::until_status;
use crate::api::Api;
use crate::server::Server;
use crate::worker::Plan;
use crate::{sleep, until};

fn start(program: &str) -> Result<(Server, String, Api)> {
    let server = Server::running(program, &[])?;
    let url = server.url();
    Ok((server, url, Api::start(1e6)?))
}

/// One process after another is killed, a moment after it began to call.
pub fn brief(program: &str) -> Result<String> {
    let (_server, url, api) = start(program)?;
    for number in 0..40 {
        let mut worker = Plan::new(&url, &api, 1, "rate=100 period=60").start_one(number)?;
        until_status(std::slice::from_mut(&mut worker), "connected")?;
        // A kill loses the permit that is on its way from Redis. So the kills are spread evenly over a
        // call's 30 ms: with one delay, they all land in that round trip or all miss it.
        sleep(0.1 + 0.001 * f64::from(u32::from(number) * 11 % 30));
    }
    let sent = api.requests(&(0.0..api.now())).len();
    let figures = format!("40 processes sent {sent} of 100 a minute");
    ensure!((95..=100).contains(&sent), "{figures}");
    Ok(figures)
}

/// Of six processes, one is killed and replaced every 0.7 s.
pub fn rolling(program: &str) -> Result<String> {
    let (_server, url, api) = start(program)?;
    let plan = Plan::new(&url, &api, 2, "rate=200 period=2");
    let mut workers = plan.start(6)?;
    for number in 6..36 {
        sleep(0.7);
        workers[usize::from(number % 6)] = plan.start_one(number)?;
    }
    let all = 0.0..api.now();
    // Each period's requests come in a burst, so whole periods are timed.
    let requests = api.requests(&all);
    let periods = (requests.len() - 1) / 200;
    let used = 2.0 * periods as f64 / (requests[200 * periods].at - requests[0].at);
    let peak = api.peak(&all, 2.0);
    let figures = format!("at most {peak} of 200 in 2 s, {:.1}% used", 100.0 * used);
    ensure!(peak <= 200 && used >= 0.95, "{figures}");
    Ok(figures)
}

/// There are fewer slots than processes, which start 200 ms apart.
pub fn running(program: &str) -> Result<String> {
    let (_server, url, api) = start(program)?;
    let start = |number: u8| {
        sleep(0.2);
        Plan::new(&url, &api, 2, "running=2 tenths=2").start_one(number)
    };
    let _workers = (0..8).map(start).collect::<Result<Vec<_>>>()?;
    let span = api.watch(12.0);
    let all = api.requests(&(0.0..span.end));
    let most = all.iter().map(|it| it.running).max().unwrap_or(0);
    let (used, (least, _)) = (api.rate(&span) / 10.0, api.shares(&span, 0..8));
    let figures = format!(
        "at most {most} of 2 at once, {:.1}% used, and each of 8 processes had {least:.2} of a share",
        100.0 * used
    );
    ensure!(most == 2 && used >= 0.95 && least > 0.3, "{figures}");
    Ok(figures)
}

/// One process has the only slot for a long call, and is then killed.
pub fn stream(program: &str) -> Result<String> {
    let (_server, url, api) = start(program)?;
    let holder = Plan::new(&url, &api, 1, "running=1 tenths=200").start_one(0)?;
    until("the call has begun", || Ok(api.first_of(0, 0.0).is_some()))?;
    let _other = Plan::new(&url, &api, 1, "running=1").start_one(1)?;
    sleep(5.0);
    ensure!(
        api.first_of(1, 0.0).is_none(),
        "a live process lost its slot"
    );
    drop(holder);
    let killed = api.now();
    until("the slot is back", || Ok(api.first_of(1, killed).is_some()))?;
    let took = api.first_of(1, killed).context("it came")? - killed;
    let figures = format!("a slot is kept for 5 s, and is back {took:.1} s after its process died");
    ensure!(took < 4.0, "{figures}");
    Ok(figures)
}

/// One process sends small jobs without pause, and another has a large one.
pub fn large(program: &str) -> Result<String> {
    let (_server, url, api) = start(program)?;
    let _small = Plan::new(&url, &api, 4, "tokens=1000 period=2 cost=10").start_one(0)?;
    let from = api.watch(1.0).end;
    let _large = Plan::new(&url, &api, 1, "tokens=1000 period=2 cost=600").start_one(1)?;
    until("the large job goes", || Ok(api.first_of(1, from).is_some()))?;
    let periods = (api.first_of(1, from).context("it came")? - from) / 2.0;
    let figures = format!("a job of 600 in 1,000 went after {periods:.1} periods");
    ensure!(periods <= 2.0, "{figures}");
    Ok(figures)
}

/// Redis is killed, and comes back empty, within one long period and over several short ones.
pub fn outage(program: &str) -> Result<String> {
    let (mut server, url, api) = start(program)?;
    let (other, other_api) = (url.clone() + "/1", Api::start(1e6)?);
    let mut workers = Plan::new(&url, &api, 1, "rate=100 period=20 pause=200").start(4)?;
    workers.extend(Plan::new(&other, &other_api, 2, "rate=60").start(6)?);
    until_status(&mut workers, "connected")?;
    let from = other_api.watch(3.0).start;
    server.kill();
    sleep(4.0);
    server.start(&[])?;
    until_status(&mut workers, "connected")?;
    let span = from..other_api.watch(4.0).end;
    let sent = api.requests(&(0.0..api.now().min(20.0))).len();
    let (rate, peak) = (other_api.rate(&span), other_api.peak(&span, 1.0));
    let figures =
        format!("{sent} of 100 in 20 s; {rate:.1} of 60 a second, and at most {peak} in one");
    // A process knows what the others spent only up to its last exchange.
    ensure!(
        (90..=105).contains(&sent) && rate >= 54.0 && peak <= 72,
        "{figures}"
    );
    Ok(figures)
}
