//! The handle that a program keeps.

mod builder;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use backoff_throttle::Throttle;
use backoff_throttle::share::Member;
pub use builder::Builder;
use redis::Client;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, dispatcher};

use crate::error::{Error, ErrorKind};
use crate::link::Link;
use crate::roster::{Bell, Roster, Stage};
use crate::status::Status;
use crate::worker::Worker;

/// How long a drop waits for the last exchange, which a process that is ending would cut short.
const FAREWELL: Duration = Duration::from_millis(100);

/// This process's link to the others that use the same Redis.
///
/// Keep it for as long as its throttles are in use. Dropping the last clone waits up to 100 ms for
/// a last exchange, and ends the background thread. A throttle that is used after that goes on
/// alone, with a warning.
#[derive(Clone)]
#[must_use = "its throttles stop being shared when it is dropped"]
pub struct Fleet(Arc<Handle>);

struct Handle {
    roster: Arc<Roster>,
    processes: u32,
}

impl Fleet {
    /// The throttle that every process shares under this name, which may be any text.
    ///
    /// The same name gives the same throttle. One that is idle, and that nobody holds, is forgotten.
    #[must_use]
    pub fn throttle(&self, name: impl AsRef<str>) -> Arc<Throttle> {
        self.throttle_with(name, Throttle::new())
    }

    /// As [`throttle`](Self::throttle), with known limits, which are those of the whole fleet.
    ///
    /// Give them in every process. `throttle` is dropped if this process has the name already. The
    /// limits are forgotten with it, so keep the result, or give them each time.
    #[must_use]
    pub fn throttle_with(&self, name: impl AsRef<str>, throttle: Throttle) -> Arc<Throttle> {
        let Handle { roster, processes } = &*self.0;
        let name = name.as_ref();
        let mut state = roster.lock();
        if let Some(throttle) = state.throttles.get(name) {
            return Arc::clone(throttle);
        }
        let bell = Bell::of(roster);
        let member = Member::new(throttle, fastrand::u64(..), *processes, bell.clone());
        let throttle = Arc::clone(member.throttle());
        (state.throttles).insert(name.to_owned(), Arc::clone(&throttle));
        state.joining.push((name.to_owned(), member));
        drop(state);
        bell.wake();
        throttle
    }

    /// How the link stands, for a health check or a dashboard.
    #[must_use]
    pub fn status(&self) -> Status {
        self.0.roster.lock().status.clone()
    }

    fn start(client: Client, prefix: String, processes: u32) -> Result<Self, Error> {
        let roster = Arc::<Roster>::default();
        let worker = Worker::new(Arc::clone(&roster), prefix, Link::new(client));
        // It logs where its opener does. With no subscriber yet, that is the global one to come.
        let logger = dispatcher::get_default(Dispatch::clone);
        let thread = std::thread::Builder::new().name("backoff-redis".to_owned());
        let spawned = thread.spawn(move || {
            let _scope = (!logger.is::<NoSubscriber>()).then(|| dispatcher::set_default(&logger));
            worker.run();
        });
        spawned.map_err(|error| Error::new(ErrorKind::Setup, &error.to_string()))?;
        Ok(Self(Arc::new(Handle { roster, processes })))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.roster.change(|state| state.stage = Stage::Closing);
        drop((self.roster).wait(FAREWELL, |state| state.stage == Stage::Closed));
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet")
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
