use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

use crate::CancelSignal;

/// Cancels blocking calls from another thread. Clones share one state, and it stays cancelled.
///
/// ```
/// use backoff_blocking::{CancelToken, Stop, sleep};
/// use std::time::Duration;
///
/// let token = CancelToken::new();
/// let clone = token.clone();
/// std::thread::spawn(move || clone.cancel());
/// assert_eq!(sleep(Duration::MAX, &token), Err(Stop::Cancelled));
/// ```
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    waiting: Mutex<Vec<Thread>>,
}

impl CancelToken {
    /// A token that is not cancelled.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends every wait on this token at once, and every later one before it begins.
    pub fn cancel(&self) {
        // A thread that joins the list after this store sees it before it parks.
        self.0.cancelled.store(true, Ordering::Release);
        self.waiting().iter().for_each(Thread::unpark);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    #[must_use]
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Acquire)
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<Thread>> {
        self.0
            .waiting
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl CancelSignal for CancelToken {
    fn is_cancelled(&self) -> bool {
        Self::is_cancelled(self)
    }

    fn while_waiting<R>(&self, wait: impl FnOnce() -> R) -> R {
        let me = thread::current();
        let id = me.id();
        self.waiting().push(me);
        let result = wait();
        self.waiting().retain(|thread| thread.id() != id);
        result
    }
}
