//! What a fleet's handles share with its thread.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Wake, Waker};
use std::time::Duration;

use backoff_throttle::Throttle;
use backoff_throttle::share::Member;

use crate::status::Status;

/// Its lock is never held during an exchange, so nothing that takes it waits on Redis.
#[derive(Default)]
pub(crate) struct Roster {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) throttles: HashMap<String, Arc<Throttle>>,
    /// Members that the thread has not taken up yet, by name.
    pub(crate) joining: Vec<(String, Member)>,
    pub(crate) status: Status,
    /// Something should not wait for the next tick.
    pub(crate) has_news: bool,
    pub(crate) stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    Open,
    Closing,
    Closed,
}

impl Roster {
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    pub(crate) fn wait(&self, most: Duration, until: fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = (self.changed).wait_timeout_while(self.lock(), most, |state| !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// A throttle's way to call the thread. The roster holds the throttle, so this must not hold it.
pub(crate) struct Bell {
    roster: Weak<Roster>,
    warned: AtomicBool,
}

impl Bell {
    pub(crate) fn of(roster: &Arc<Roster>) -> Waker {
        let (roster, warned) = (Arc::downgrade(roster), AtomicBool::new(false));
        Waker::from(Arc::new(Self { roster, warned }))
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let roster = self.roster.upgrade();
        if let Some(roster) = roster.filter(|it| it.lock().stage == Stage::Open) {
            roster.change(|state| state.has_news = true);
        } else if !self.warned.swap(true, Relaxed) {
            tracing::warn!(
                target: "backoff",
                "a throttle is in use after its fleet was dropped, so it is no longer shared"
            );
        }
    }
}
