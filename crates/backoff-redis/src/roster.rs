//! What a fleet's handles share with its thread.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Wake;

use backoff_throttle::Throttle;
use backoff_throttle::fleet::Member;

use crate::status::Status;

/// Its locks are never held during an exchange, so nothing that takes one waits on Redis.
#[derive(Debug, Default)]
pub(crate) struct Roster {
    shared: Mutex<HashMap<Arc<str>, Shared>>,
    status: Mutex<Status>,
    /// Whether the status has been read since Redis was last heard from.
    pub(crate) is_watched: AtomicBool,
}

/// One throttle. The program's handle keeps the fleet, so this must not keep that handle.
#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) member: Arc<Member>,
    pub(crate) handle: Weak<Throttle>,
}

/// What wakes the thread.
#[derive(Debug)]
pub(crate) enum Signal {
    /// This throttle is due sooner than it was.
    Due(Arc<str>),
    Watched,
    /// Nothing holds the fleet any more. The thread drops this when it has ended.
    Close(#[expect(dead_code, reason = "its drop is the answer")] Sender<()>),
}

/// A throttle's way to call the thread.
pub(crate) struct Bell(pub(crate) Arc<str>, pub(crate) Sender<Signal>);

impl Roster {
    pub(crate) fn shared(&self) -> MutexGuard<'_, HashMap<Arc<str>, Shared>> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.1.send(Signal::Due(Arc::clone(&self.0)));
    }
}
