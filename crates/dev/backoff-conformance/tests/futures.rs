//! backoff-futures, natively. Its wasm tests are in its own crate.

#[macro_use]
mod suite;

mod asynchronous;
mod manual;
mod real_time;

use asynchronous::{INTERRUPTS, World, clockless, finish, items};
use backoff_futures as adapter;
use futures::executor::block_on as on_real_time;
use manual::VirtualTime;

#[test]
fn clock_has_the_origin_that_a_shared_throttle_needs() {
    use adapter::Clock;
    let before = backoff_core::StdClock.now();
    let reading = adapter::FuturesTimer.now();
    assert!((before..=backoff_core::StdClock.now()).contains(&reading));
}
