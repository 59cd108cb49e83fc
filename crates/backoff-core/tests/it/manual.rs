//! The clocks and sleepers that core ships.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::time::{Duration, Instant};

use backoff_core::blocking::{CancelSignal, Sleeper};
use backoff_core::*;
use futures::FutureExt;

use crate::{NETWORK, ms, secs};

#[test]
fn manual_sleep_ends_when_the_time_is_advanced_to_it() {
    let clock = ManualClock::new();
    let mut sleep = pin!(clock.sleep(secs(2)));
    clock.advance(ms(1999));
    assert_eq!(sleep.as_mut().now_or_never(), None);
    clock.advance(ms(1));
    assert_eq!(sleep.now_or_never(), Some(()));
}

#[test]
fn manual_block_on_wakes_every_sleep_in_order() {
    let (clock, woken) = (ManualClock::new(), RefCell::new(Vec::new()));
    let sleep = async |wait: u64| {
        clock.sleep(secs(wait)).await;
        woken.borrow_mut().push(clock.now());
    };
    let sleeps: futures::stream::FuturesUnordered<_> =
        [3, 1, 3, 2].map(sleep).into_iter().collect();
    clock.block_on(futures::StreamExt::count(sleeps));
    assert_eq!(woken.take(), [1, 2, 3, 3].map(secs));
}

#[test]
#[should_panic(expected = "stuck")]
fn manual_block_on_reports_a_future_that_it_cannot_finish() {
    ManualClock::new().block_on(std::future::pending::<()>());
}

#[test]
fn manual_clock_forgets_a_dropped_sleep() {
    let clock = ManualClock::new();
    assert_eq!(clock.sleep(secs(5)).now_or_never(), None);
    let stuck = std::panic::catch_unwind(|| clock.block_on(std::future::pending::<()>()));
    assert_eq!((stuck.is_err(), clock.now()), (true, Duration::ZERO));
}

#[test]
fn manual_clock_does_not_jump_to_the_end_of_time_for_a_queued_caller() {
    let mut clock = ManualClock::new();
    assert_eq!(
        (clock.park(Duration::MAX), clock.now()),
        (Duration::MAX, Duration::ZERO)
    );
    assert_eq!(
        (clock.park(secs(1)), clock.now()),
        (Duration::ZERO, secs(1))
    );
}

#[test]
fn std_clock_keeps_the_distance_between_instants_before_its_first_reading() {
    let (reading, now) = (StdClock.now(), Instant::now());
    assert!(StdClock::at(now) >= reading && StdClock::at(now) <= StdClock.now());
    let (earlier, later) = (now - secs(500), now + secs(7));
    assert_eq!(StdClock::at(later) - StdClock::at(earlier), secs(507));
}

#[test]
fn sleeper_that_cannot_be_woken_notices_a_signal_within_a_slice() {
    struct After<'a>(&'a Cell<Duration>, Duration);
    impl CancelSignal for After<'_> {
        fn is_cancelled(&self) -> bool {
            self.0.get() >= self.1
        }
    }
    let now = Cell::new(Duration::ZERO);
    let sleeper = || SleepFn::new(|| now.get(), |wait| now.set(now.get() + wait));
    assert_eq!(
        blocking::sleep_on(sleeper(), ms(25), After(&now, secs(1))),
        Ok(())
    );
    assert_eq!(now.get(), ms(25));
    let result = blocking::sleep_on(sleeper(), Duration::MAX, After(&now, ms(1000)));
    assert_eq!((result, now.get()), (Err(Stop::Cancelled), ms(1005)));
}

#[test]
fn closure_serves_as_an_async_timer() {
    let clock = ManualClock::new();
    let timer = SleepFn::new(NoClock, |wait| clock.sleep(wait));
    let policy = Schedule::constant(secs(1))
        .jitter(Jitter::None)
        .deadline(secs(4));
    let call = retry_on(timer, policy.max_attempts(9), async |_| {
        Err::<(), _>(NETWORK)
    });
    assert_eq!(format!("{call:?}"), "Retrying { .. }");
    assert_eq!((clock.block_on(call), clock.now()), (Err(NETWORK), secs(3)));
}

#[test]
fn retrier_and_its_wait_debug_without_their_closures() {
    let mut retrier = Retrier::on(ManualClock::new(), Policy::DEFAULT).when(|_| true);
    assert_eq!(format!("{retrier:?}"), "Retrier { .. }");
    assert_eq!(format!("{:?}", retrier.wait(())), "Wait { .. }");
}
