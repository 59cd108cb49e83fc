//! A caller in the queue, and how it is woken.

use std::task::Waker;
use std::time::Duration;

/// What a caller needs of the limiter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Want {
    pub(crate) cost: u64,
    /// Whether it must leave room in the known limits for callers who may yet go before it.
    pub(crate) is_spread: bool,
}

#[derive(Debug)]
pub(crate) struct Waiter {
    pub(crate) waker: Waker,
    pub(crate) want: Want,
    pub(crate) deadline: Option<Duration>,
    pub(crate) is_watched: bool,
    /// When it will ask again by itself. `None` once it has been woken.
    pub(crate) due: Option<Duration>,
}

impl Waiter {
    /// Its waker, unless it will ask again by `time` anyway.
    pub(super) fn needed_by(&mut self, time: Duration) -> Option<Waker> {
        self.due.take_if(|due| *due > time)?;
        Some(self.waker.clone())
    }
}

/// A cost that no limit could hold waits for nothing.
pub(super) fn weight(cost: u64) -> u32 {
    cost.try_into().unwrap_or(0)
}

/// Waking or dropping a waker runs an executor's code, which may come back to the throttle, so
/// both are put off until the lock is released.
#[derive(Default)]
pub(crate) struct Wakers {
    pub(super) front: [Option<Waker>; 2],
    pub(super) others: Vec<Waker>,
    pub(super) replaced: Option<Waker>,
}

impl Wakers {
    pub(crate) fn add(&mut self, waker: Option<Waker>) {
        self.others.extend(waker);
    }

    /// A waker is another caller's, so its panic is not this one's to suffer.
    pub(crate) fn wake(self) {
        for waker in (self.others.into_iter()).chain(self.front.into_iter().flatten()) {
            _ = std::panic::catch_unwind(|| waker.wake());
        }
    }
}
