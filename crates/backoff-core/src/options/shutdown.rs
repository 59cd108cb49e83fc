use core::sync::atomic::{AtomicBool, Ordering::SeqCst};
use core::task::{Context, Waker};
use std::sync::Arc;

use super::stack::Additive;
use super::wake::WakeSignal;
use super::wakeup::Wakeup;
use crate::call::{CallOption, Limits};

/// Drains the calls that have it as their `.drain_on`: attempts in flight finish, and nothing waits or
/// is retried. Clones share one state, and it works from any thread.
///
/// ```
/// use backoff_core::{ManualClock, Policy, Reason, Shutdown, Stop, blocking::retry_on};
///
/// let shutdown = Shutdown::new();
/// let call = retry_on(ManualClock::new(), &Policy::DEFAULT, |_| {
///     shutdown.begin();
///     Err::<(), _>(Reason::Network)
/// });
/// let stopped = call.drain_on(&shutdown).call().unwrap_err();
/// assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Draining, 1));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Shutdown {
    has_begun: Arc<AtomicBool>,
    waiting: Wakeup,
}

impl Shutdown {
    /// One that has not begun.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends every wait now, for good.
    pub fn begin(&self) {
        self.has_begun.store(true, SeqCst);
        self.waiting.wake();
    }

    /// Whether [`begin`](Self::begin) was called.
    #[must_use]
    pub fn has_begun(&self) -> bool {
        self.has_begun.load(SeqCst)
    }
}

impl Additive for Shutdown {}

impl<E> CallOption<E> for Shutdown {
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        limits.is_wakeable = true;
    }

    fn is_draining(&mut self, waker: Option<&dyn Fn() -> Waker>) -> bool {
        // It listens before it looks, so that it cannot miss the moment.
        if let Some(waker) = waker {
            _ = self.waiting.poll_signal(&mut Context::from_waker(&waker()));
        }
        self.has_begun()
    }
}
