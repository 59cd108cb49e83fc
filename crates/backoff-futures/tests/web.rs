//! JavaScript's timer and clock, which `cargo xtask wasm` tests under Node.
//! Real times are checked from below only, so a slow machine passes.

#![cfg(target_arch = "wasm32")]

use std::future::{pending, ready};
use std::time::Duration;

use backoff_futures::*;
use wasm_bindgen_test::{console_log, wasm_bindgen_test};

const MS: Duration = Duration::from_millis(1);
const MONTH: Duration = Duration::from_secs(30 * 86_400);

fn js(source: &str) -> f64 {
    let value = js_sys::eval(source).expect("the script runs");
    value.as_f64().expect("the script gives a number")
}

/// The time, read without the code under test.
fn now() -> Duration {
    Duration::from_secs_f64(js("performance.now()") / 1000.0)
}

fn after(wait: Duration) -> FuturesSleep {
    FuturesTimer.sleep(wait)
}

/// `cargo xtask wasm` runs this twice, and checks that the printed waits differ.
#[wasm_bindgen_test]
async fn a_retry_waits_for_its_jittered_delays() {
    let policy = Schedule::exponential(MS * 20, MS * 100).max_attempts(4);
    let (start, mut waits) = (now(), Vec::new());
    let result = retry(policy, |attempt| match attempt.number() {
        3 => ready(Ok("third")),
        _ => ready(Err(Reason::Network)),
    })
    .on_retry(|_, retry| waits.push(retry.delay()))
    .await;
    assert_eq!((result, waits.len()), (Ok("third"), 2));
    assert!(now() - start >= waits.iter().sum());
    console_log!("drawn waits: {waits:?}");
}

#[wasm_bindgen_test]
async fn a_wait_is_not_rounded_down_to_milliseconds() {
    for micros in (100..3000).step_by(100) {
        let (start, wait) = (now(), Duration::from_micros(micros));
        after(wait).await;
        assert!(now() - start >= wait, "{wait:?} ended early");
    }
}

#[wasm_bindgen_test]
async fn a_deadline_counts_the_time_that_attempts_take() {
    let policy = Schedule::constant(MS).max_attempts(20).deadline(MS * 50);
    let call = retry(policy, |_| async {
        after(MS * 60).await;
        Err::<(), _>(Reason::Network)
    });
    let stopped = call.detailed().await.unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Deadline, 1));
}

#[wasm_bindgen_test]
async fn a_hung_attempt_is_timed_out_and_retried() {
    let start = now();
    let policy = Schedule::constant(MS).max_attempts(2);
    let call = retry(policy, |_| pending::<Result<(), Reason>>());
    let stopped = call.attempt_timeout(MS * 20).await.unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Exhausted, 2));
    assert!(now() - start >= MS * 40);
}

#[wasm_bindgen_test]
async fn long_waits_do_not_fire_early_and_can_be_cancelled() {
    for wait in [MS * (1 << 31), MONTH, MS * u32::MAX + MS, Duration::MAX] {
        assert_eq!(sleep(wait, after(MS * 30)).await, Err(Stop::Cancelled));
    }
}

#[wasm_bindgen_test]
async fn a_month_long_wait_ends_after_a_month_in_few_steps() {
    // Each timer fires at once, and moves the clock on by what JavaScript would have waited.
    js(
        "globalThis.real = { setTimeout, now: performance.now.bind(performance) };
        globalThis.skipped = globalThis.timers = 0;
        performance.now = () => real.now() + skipped;
        globalThis.setTimeout = (run, ms) => {
            if (++timers > 100) throw new Error('the wait is spinning');
            skipped += ms >= 0 && ms < 2 ** 31 ? ms : 0;
            return real.setTimeout.call(globalThis, run, 0);
        };
        0",
    );
    let start = now();
    after(MONTH).await;
    let elapsed = now() - start;
    js("globalThis.setTimeout = real.setTimeout; skipped = 0");
    assert!(
        (MONTH..MONTH + MS * 60_000).contains(&elapsed),
        "{elapsed:?}"
    );
}

#[wasm_bindgen_test]
async fn the_exported_clock_ticks_and_serves_a_throttle() {
    let (start, throttle) = (StdClock.now(), Throttle::new());
    let call = retry(&Policy::DEFAULT, |attempt| match attempt.number() {
        1 => ready(Err(Verdict::retry(Reason::RateLimited).after(MS * 20))),
        number => ready(Ok(number)),
    });
    assert_eq!(call.throttle(&throttle).await.ok(), Some(2));
    assert!(StdClock.now() - start >= MS * 20);
}
