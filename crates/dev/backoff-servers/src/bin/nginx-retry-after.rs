//! Checks, by nginx's own log, that every request gets through and that none returns early.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backoff_reqwest::reqwest::Client;
use backoff_reqwest::{Policy, RetryExt, Schedule};
use backoff_servers::nginx::{Entry, Limit, Nginx};
use futures_util::future::try_join_all;

const REQUESTS: usize = 40;
const HINT_SECONDS: u32 = 1;

/// Its own waits are far shorter than the hint, so ignoring the hint would show.
const POLICY: Policy = Schedule::constant(Duration::from_millis(10)).max_attempts(50);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let nginx = Nginx::start(Limit {
        rate: 10,
        burst: 9,
        retry_after: Some(HINT_SECONDS),
    })?;
    let client = Client::builder().no_proxy().build()?;
    let requests = (0..REQUESTS).map(|number| {
        let request = client.get(format!("{}/{number}", nginx.url()));
        let request = request.retry(POLICY).timeout(Duration::from_secs(60));
        request.into_future()
    });
    for response in try_join_all(requests).await? {
        ensure!(response.status() == 200, "a request ended in {response:?}");
    }

    let log = nginx.log()?;
    let served = log.iter().filter(|entry| entry.status == 200).count();
    ensure!(served == REQUESTS, "nginx served {served} of {REQUESTS}");
    let gap = shortest_gap(&log).context("nothing was retried, so nothing was checked")?;
    let hint = Duration::from_secs(HINT_SECONDS.into());
    ensure!(gap >= hint, "a retry came after {gap:?}, not {hint:?}");
    let rejected = log.len() - served;
    println!("{served} requests ended in 200 after {rejected} rejections");
    println!("the soonest retry came {gap:?} after a Retry-After of {hint:?}");
    Ok(())
}

/// The least time between two attempts at one request.
fn shortest_gap(log: &[Entry]) -> Option<Duration> {
    let mut latest: HashMap<&str, Duration> = HashMap::new();
    let gaps = log.iter().filter_map(|entry| {
        let previous = latest.insert(&entry.target, entry.at)?;
        Some(entry.at.saturating_sub(previous))
    });
    gaps.min()
}
