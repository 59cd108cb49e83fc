//! What can be shown with no Redis. `cargo xtask redis` has the rest.

mod cluster;
mod faults;
mod format;
mod open;
mod stand_in;

use std::time::{Duration, Instant};

use backoff_blocking::{Policy, Reason, Throttle, retry};

fn call(throttle: &Throttle) {
    let call = retry(Policy::DEFAULT, |_| Ok::<_, Reason>(()));
    call.throttle(throttle).call().unwrap();
}

/// Waits for something that should take a moment, for as long as a loaded machine may need.
#[track_caller]
fn until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain");
        std::thread::sleep(Duration::from_millis(5));
    }
}
