use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::{Clock, Sleeper, StdClock};

/// The system's clock, and the current thread's sleep.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadSleeper;

impl Clock for ThreadSleeper {
    fn now(&self) -> Duration {
        StdClock.now()
    }
}

impl Sleeper for ThreadSleeper {
    fn sleep(&mut self, wait: Duration) {
        if wait.is_zero() {
            thread::yield_now();
        } else {
            thread::sleep(wait);
        }
    }

    fn park(&mut self, wait: Duration) -> Duration {
        if wait.is_zero() {
            self.sleep(wait);
            return wait;
        }
        let start = Instant::now();
        thread::park_timeout(wait);
        wait.saturating_sub(start.elapsed())
    }

    fn waker(&self) -> Waker {
        Arc::new(Unpark(thread::current())).into()
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
