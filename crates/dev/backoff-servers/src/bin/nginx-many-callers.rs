//! Counts, in nginx's own log, the 429s that 100 tasks draw with a throttle and with backon.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use backoff_reqwest::reqwest::{Client, Response};
use backoff_reqwest::{Policy, RetryExt, Schedule, Throttle};
use backoff_servers::nginx::{Entry, Limit, Nginx};
use backon::{ExponentialBuilder, Retryable};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

const TASKS: usize = 100;
const JOBS: usize = 1500;
const RATE: u32 = 50;
const AT_ONCE: usize = 10;
const CALL: Duration = Duration::from_millis(200);

/// Both clients have this base and cap, and no limit on attempts.
const SCHEDULE: Schedule = Policy::DEFAULT.get_schedule();
const PEER: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(SCHEDULE.get_base())
    .with_max_delay(SCHEDULE.get_cap())
    .with_jitter()
    .without_max_times();

/// Shorter than either client's first wait, so it holds at most one rejection for each task.
const FIRST_WAVE: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(300);

struct Cost {
    rejections: usize,
    after_first_wave: usize,
    time: Duration,
}

struct Crowd {
    client: Client,
    url: String,
    /// `None` for backon.
    throttle: Option<Throttle>,
    jobs_taken: AtomicUsize,
}

#[tokio::main(worker_threads = 4)]
async fn main() -> Result<()> {
    let by_rate = |retry_after: Option<u32>| {
        Nginx::start(Limit {
            rate: RATE,
            burst: RATE - 1,
            retry_after,
        })
    };
    let upstream = slow_server().await?;
    let at_once = || Nginx::start_proxy(AT_ONCE, upstream);
    // Each has an nginx of its own, and they mostly sleep, so they can run together.
    let (peer, hinted, unhinted, crowded_peer, learned, known) = tokio::try_join!(
        run(None, by_rate(Some(1))?),
        run(Some(Throttle::new()), by_rate(Some(1))?),
        run(Some(Throttle::new()), by_rate(None)?),
        run(None, at_once()?),
        run(Some(Throttle::new()), at_once()?),
        run(Some(Throttle::new().max_running(AT_ONCE)), at_once()?),
    )?;
    println!("{TASKS} tasks, {JOBS} jobs, limit_req of {RATE} a second");
    compare(
        &peer,
        [
            ("throttle, Retry-After: 1", hinted),
            ("throttle, no hints", unhinted),
        ],
        10,
    )?;
    println!("The same, limit_conn of {AT_ONCE}, calls of {CALL:?}");
    compare(
        &crowded_peer,
        [("throttle", learned), ("throttle, max_running", known)],
        5,
    )
}

/// Each of ours must draw `times` fewer rejections than the peer, in at most 1.25 of its time.
fn compare(peer: &Cost, ours: [(&str, Cost); 2], times: usize) -> Result<()> {
    let print = |name: &str, cost: &Cost| {
        println!(
            "{name:<26}{:>5} 429s, {:>5} after the first wave, in {:.1?}",
            cost.rejections, cost.after_first_wave, cost.time
        );
    };
    print("backon, jittered backoff", peer);
    ensure!(peer.after_first_wave > 0, "the limit was never met");
    for (name, cost) in ours {
        print(name, &cost);
        ensure!(
            cost.after_first_wave * times <= peer.after_first_wave,
            "too many rejections"
        );
        ensure!(cost.time <= peer.time.mul_f64(1.25), "too slow");
    }
    Ok(())
}

/// Answers each request after [`CALL`], for as long as the program runs.
async fn slow_server() -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let answer = async |mut socket: TcpStream| {
        let mut lines = BufReader::new(&mut socket).lines();
        while lines
            .next_line()
            .await?
            .is_some_and(|line| !line.is_empty())
        {}
        tokio::time::sleep(CALL).await;
        socket
            .write_all(b"HTTP/1.0 200 OK\r\ncontent-length: 0\r\n\r\n")
            .await
    };
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(answer(socket));
        }
    });
    Ok(address)
}

async fn run(throttle: Option<Throttle>, nginx: Nginx) -> Result<Cost> {
    let crowd = Arc::new(Crowd {
        client: Client::builder().no_proxy().build()?,
        url: nginx.url(),
        throttle,
        jobs_taken: AtomicUsize::new(0),
    });
    let start = Instant::now();
    let tasks: JoinSet<Result<()>> = (0..TASKS).map(|_| Arc::clone(&crowd).work()).collect();
    let ends = tokio::time::timeout(PATIENCE, tasks.join_all()).await;
    let ends = ends.context("the jobs were not done in time")?;
    ends.into_iter().collect::<Result<()>>()?;
    let time = start.elapsed();

    let (served, rejected): (Vec<Entry>, Vec<Entry>) = nginx
        .log()?
        .into_iter()
        .partition(|entry| entry.status == 200);
    ensure!(served.len() == JOBS, "nginx served {}", served.len());
    let first = rejected.first().map_or(Duration::ZERO, |entry| entry.at);
    let later = rejected
        .iter()
        .filter(|entry| entry.at >= first + FIRST_WAVE);
    Ok(Cost {
        rejections: rejected.len(),
        after_first_wave: later.count(),
        time,
    })
}

impl Crowd {
    async fn work(self: Arc<Self>) -> Result<()> {
        loop {
            match self.jobs_taken.fetch_add(1, Relaxed) {
                job @ ..JOBS => self.job(job as u64).await?.error_for_status()?,
                _ => return Ok(()),
            };
        }
    }

    async fn job(&self, seed: u64) -> Result<Response> {
        let request = || self.client.get(&self.url);
        Ok(match &self.throttle {
            Some(throttle) => {
                request()
                    .retry(SCHEDULE.forever())
                    .throttle(throttle)
                    .await?
            }
            None => {
                let attempt = || async { request().send().await?.error_for_status() };
                // Without its `std` feature, backon would give every job the same jitter.
                attempt
                    .retry(PEER.with_jitter_seed(seed))
                    .sleep(tokio::time::sleep)
                    .await?
            }
        })
    }
}
