//! What a long queue at a throttle costs, on virtual time.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use backoff_tokio::{Clock, ManualClock, Policy, Reason, Throttle, retry};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use xshell::Shell;

const RATE: f64 = 1000.0;
const SIZES: [u32; 3] = [10_000, 100_000, 1_000_000];

#[derive(Clone, Copy)]
enum Callers {
    Plain,
    Watched,
    Tenants,
}

pub fn print(_: &Shell) -> Result<()> {
    println!(
        "\n| Callers at 1,000 a second | 10,000 | 100,000 | 1,000,000 |\n|{}",
        " --- |".repeat(4)
    );
    let known = || Throttle::new().max_requests(RATE as u64, Duration::from_secs(1));
    for (name, throttle, kind) in [
        ("A known limit", known as fn() -> Throttle, Callers::Plain),
        ("A learned limit", Throttle::new, Callers::Plain),
        (
            "The same, with `.timeout` and `.on_wait`",
            Throttle::new,
            Callers::Watched,
        ),
        (
            "The same, each its own `.tenant`",
            Throttle::new,
            Callers::Tenants,
        ),
    ] {
        let cells = SIZES.map(|callers| format!("{:.1} µs", run(&throttle(), callers, kind)));
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// The microseconds for each caller. They come during a hold, and then meet a bucket.
fn run(throttle: &Throttle, callers: u32, kind: Callers) -> f64 {
    let (clock, bucket) = (ManualClock::new(), Cell::new((RATE, 0.0)));
    let attempt = async |_| {
        let ((tokens, then), now) = (bucket.get(), clock.now().as_secs_f64());
        let tokens = RATE.min(tokens + (now - then) * RATE);
        bucket.set((tokens - f64::from(tokens >= 1.0), now));
        clock.sleep(Duration::from_millis(50)).await;
        (tokens >= 1.0).then_some(()).ok_or(Reason::RateLimited)
    };
    let call = async |number: u32| {
        let call = retry(Policy::DEFAULT.forever(), &attempt)
            .timer(clock.clone())
            .throttle(throttle);
        let result = match kind {
            Callers::Watched => {
                call.timeout(Duration::from_secs(3600))
                    .on_wait(|_| ())
                    .await
            }
            Callers::Tenants => call.tenant(number).await,
            Callers::Plain => call.await,
        };
        assert!(result.is_ok());
    };
    throttle.hold_until(Duration::from_secs(1));
    let start = Instant::now();
    clock.block_on(
        (0..callers)
            .map(&call)
            .collect::<FuturesUnordered<_>>()
            .count(),
    );
    start.elapsed().as_secs_f64() * 1e6 / f64::from(callers)
}
