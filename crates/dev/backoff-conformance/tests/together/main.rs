//! Gates, options and clients used together, through the public API.
//!
//! Run with `--nocapture` to see what each test measured.

mod answers;
mod bodies;
mod breakers;
mod composed;
mod ending;
mod failover;
mod fleet;
mod forms;
mod gate_files;
mod grpc_repeats;
mod hedged_clients;
mod hedged_streams;
mod hedging;
mod layers;
mod limits;
mod log;
mod options;
mod per_request;
mod readiness;
mod repeats;
mod secrets;
mod stalls;
mod steering;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use backoff_failover::{Failover, Target};
use backoff_mock::{Reply, Server};
use backoff_reqwest::reqwest::Client;
use backoff_tokio::{Jitter, Policy, Schedule};
use futures::future::join_all;
use tokio::time::{sleep, timeout};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// Three attempts, exactly `wait` apart.
const fn three_attempts(wait: Duration) -> Policy {
    let schedule = Schedule::constant(wait).jitter(Jitter::None);
    schedule.max_attempts(3).retry_after_jitter(0.0)
}

/// For tests that may be on real time.
const QUICK: Policy = three_attempts(ms(1));

/// For tests on paused time.
const SLOW: Policy = three_attempts(secs(1));

/// Runs a test that needs no socket, on tokio's paused clock.
fn paused<F: Future<Output = ()>>(test: impl FnOnce() -> F + Send + 'static) {
    run(true, test);
}

/// Runs a test on real time.
fn live<F: Future<Output = ()>>(test: impl FnOnce() -> F + Send + 'static) {
    run(false, test);
}

/// A task that spins stops a paused clock, and so every timeout. Another thread has to keep time.
fn run<F: Future<Output = ()>>(is_paused: bool, test: impl FnOnce() -> F + Send + 'static) {
    let (running, ended) = channel::<()>();
    let thread = std::thread::spawn(move || {
        let _running = running;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().start_paused(is_paused).build();
        let bounded = async { timeout(secs(3600), test()).await };
        runtime.unwrap().block_on(bounded).expect("the test hangs");
    });
    let waited = ended.recv_timeout(secs(60));
    assert_ne!(waited, Err(RecvTimeoutError::Timeout), "it hangs or spins");
    thread
        .join()
        .unwrap_or_else(|it| std::panic::resume_unwind(it));
}

/// Begins `count` calls `gap` apart, whether or not the earlier ones have ended.
async fn paced<F: Future>(count: u32, gap: Duration, call: impl Fn(u32) -> F) -> Vec<F::Output> {
    let call = &call;
    join_all((0..count).map(|index| async move {
        sleep(gap * index).await;
        call(index).await
    }))
    .await
}

/// Polls `call`, which must not end, until `condition` holds.
async fn poll_until(call: &mut (impl Future + Unpin), condition: impl Fn() -> bool) {
    while !condition() {
        assert!(timeout(ms(5), &mut *call).await.is_err(), "the call ended");
    }
}

/// When each request reached a server.
#[derive(Clone, Default)]
struct Arrivals(Arc<Mutex<Vec<Instant>>>);

impl Arrivals {
    fn at(server: &Server) -> Self {
        let times = server.received().iter().map(|it| it.at).collect();
        Self(Arc::new(Mutex::new(times)))
    }

    /// Returns how many there were before.
    fn add(&self) -> usize {
        let mut times = self.0.lock().unwrap();
        times.push(tokio::time::Instant::now().into_std());
        times.len() - 1
    }

    fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    /// The most in any `span`. If each runs for that long, it is the most that ran at once.
    fn most_within(&self, span: Duration) -> usize {
        let times = self.0.lock().unwrap();
        let from = |start: &Instant| {
            let window = *start..*start + span;
            times.iter().filter(|it| window.contains(it)).count()
        };
        times.iter().map(from).max().unwrap_or(0)
    }
}

/// It keeps no connections, since each test has a runtime of its own.
fn client() -> &'static Client {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        let builder = Client::builder().no_proxy().pool_max_idle_per_host(0);
        builder.build().unwrap()
    });
    &CLIENT
}

fn two_targets<T>(first: T, second: T) -> Failover<T> {
    Failover::new([Target::new("first", first), Target::new("second", second)]).unwrap()
}

fn two_servers(first: Reply, second: Reply) -> Failover<Server> {
    two_targets(Server::script([first]), Server::script([second]))
}

fn calls_at(failover: &Failover<Server>) -> Vec<usize> {
    failover.targets().map(|target| target.calls()).collect()
}
