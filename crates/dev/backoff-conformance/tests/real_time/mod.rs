//! The adapter's own timer and clock, on real time.

use std::future::pending;
use std::thread;
use std::time::{Duration, Instant};

use backoff_conformance::*;
use futures::channel::oneshot;

use crate::adapter::{Retrier, Schedule, Stop, retry, sleep};
use crate::on_real_time;

const TICK: Duration = Duration::from_millis(20);

/// A signal that another thread fires after a tick.
fn signal() -> oneshot::Receiver<()> {
    let (sender, receiver) = oneshot::channel();
    thread::spawn(move || {
        thread::sleep(TICK);
        sender.send(())
    });
    receiver
}

#[test]
fn timer_really_waits() {
    let (start, error) = (Instant::now(), limited(1, TICK));
    assert_eq!(
        on_real_time(retry(POLICY, async |_| Err::<(), _>(error))),
        Err(error)
    );
    assert_eq!(on_real_time(sleep(TICK, pending::<()>())), Ok(()));
    assert!(start.elapsed() >= 4 * TICK);
}

#[test]
fn signal_from_another_thread_ends_any_wait() {
    for wait in [secs(30 * 86_400), secs(500 * 365 * 86_400), Duration::MAX] {
        let call = retry(Schedule::constant(wait).max_attempts(2), async |_| {
            Err::<(), _>(network(1))
        });
        assert_eq!(
            outcome(on_real_time(call.cancel_on(signal()))).0,
            Stop::Cancelled
        );
        assert_eq!(on_real_time(sleep(wait, signal())), Err(Stop::Cancelled));
    }
}

#[test]
fn timer_drops_a_hung_attempt() {
    let start = Instant::now();
    let call = retry(POLICY.max_attempts(1), |_| pending::<Result<(), Fault>>());
    assert_eq!(
        outcome(on_real_time(call.attempt_timeout(TICK))),
        (Stop::Exhausted, 1, None)
    );
    assert!(start.elapsed() >= TICK);
}

#[test]
fn deadline_follows_the_clock() {
    let result = on_real_time(async {
        let mut retrier =
            Retrier::new(Schedule::constant(Duration::ZERO).deadline(TICK)).detailed();
        thread::sleep(2 * TICK);
        retrier.wait(network(1)).await
    });
    assert_eq!(outcome(result), (Stop::Deadline, 1, Some(1)));
}
