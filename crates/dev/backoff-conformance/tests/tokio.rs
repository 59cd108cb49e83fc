//! backoff-tokio, on its own timer under tokio's paused time.

#[macro_use]
mod suite;

mod asynchronous;
mod real_time;

use std::time::Duration;

use asynchronous::{INTERRUPTS, World, clockless, finish, items};
use backoff_tokio as adapter;
use tokio::runtime::{Builder, Runtime};
use tokio::time::Instant;

struct VirtualTime(Runtime, Instant);

impl VirtualTime {
    fn new() -> Self {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap();
        let start = runtime.block_on(async { Instant::now() });
        Self(runtime, start)
    }

    fn timer(&self) -> Entered {
        Entered(self.0.handle().clone())
    }

    fn now(&self) -> Duration {
        let _entered = self.0.enter();
        self.1.elapsed()
    }

    fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.0.block_on(future)
    }
}

/// tokio's timer, which the suite also uses between one `block_on` and the next.
struct Entered(tokio::runtime::Handle);

impl adapter::Clock for Entered {
    fn now(&self) -> Duration {
        let _entered = self.0.enter();
        adapter::TokioTimer.now()
    }
}

impl adapter::Timer for Entered {
    type Sleep = tokio::time::Sleep;

    fn sleep(&mut self, wait: Duration) -> Self::Sleep {
        let _entered = self.0.enter();
        adapter::TokioTimer.sleep(wait)
    }
}

fn on_real_time<F: Future>(future: F) -> F::Output {
    Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap()
        .block_on(future)
}
