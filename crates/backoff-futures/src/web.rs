use std::sync::LazyLock;
use std::time::Duration;

use web_time::Instant;

use crate::Clock;

/// JavaScript's monotonic clock, `performance.now()`, with one origin for the whole module.
#[derive(Clone, Copy, Debug, Default)]
pub struct StdClock;

impl Clock for StdClock {
    fn now(&self) -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }
}
