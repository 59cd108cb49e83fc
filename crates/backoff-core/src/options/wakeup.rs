use core::task::{Context, Poll, Waker};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::wake::WakeSignal;

/// Tells calls to retry now, as when the network is back. Give each call's `.wake_on` a clone.
///
/// It works from any thread, for async and blocking calls alike.
///
/// ```
/// use backoff_core::{Clock, ManualClock, Policy, Reason, Wakeup, retry_on};
///
/// let (clock, online) = (ManualClock::new(), Wakeup::new());
/// let call = retry_on(clock.clone(), &Policy::DEFAULT, async |_| {
///     online.wake();
///     Err::<(), _>(Reason::Network)
/// });
/// assert!(clock.block_on(call.wake_on(online.clone())).is_err());
/// assert!(clock.now().is_zero());
/// ```
#[derive(Debug, Default)]
pub struct Wakeup {
    shared: Arc<Mutex<Listeners>>,
    id: u64,
    /// How many signals this clone has taken.
    seen: u64,
}

#[derive(Debug, Default)]
struct Listeners {
    signals: u64,
    clones: u64,
    waiting: BTreeMap<u64, Waker>,
}

impl Wakeup {
    /// A signal that has not fired.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends the schedule's wait in every call that has a clone. A call that is in an attempt skips
    /// the wait that follows it.
    pub fn wake(&self) {
        let mut listeners = self.lock();
        listeners.signals += 1;
        let waiting = core::mem::take(&mut listeners.waiting);
        drop(listeners);
        waiting.into_values().for_each(Waker::wake);
    }

    fn lock(&self) -> MutexGuard<'_, Listeners> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

// Dropping a waker runs an executor's code, so each is dropped after the lock is released.

impl WakeSignal for Wakeup {
    fn poll_signal(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>> {
        let mut listeners = self.lock();
        let signals = listeners.signals;
        let _replaced = listeners.waiting.insert(self.id, cx.waker().clone());
        drop(listeners);
        if core::mem::replace(&mut self.seen, signals) == signals {
            return Poll::Pending;
        }
        Poll::Ready(Some(()))
    }
}

impl Clone for Wakeup {
    fn clone(&self) -> Self {
        let mut listeners = self.lock();
        listeners.clones += 1;
        Self {
            shared: Arc::clone(&self.shared),
            id: listeners.clones,
            seen: listeners.signals,
        }
    }
}

impl Drop for Wakeup {
    fn drop(&mut self) {
        let _waker = self.lock().waiting.remove(&self.id);
    }
}
