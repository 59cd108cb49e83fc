//! The handle that a program keeps.

mod builder;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use backoff_throttle::Throttle;
use backoff_throttle::fleet::Member;
pub use builder::Builder;
use redis::Client;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, dispatcher};

use crate::error::{Error, ErrorKind};
use crate::link::Link;
use crate::roster::{Bell, Roster, Shared, Signal};
use crate::status::Status;
use crate::store::Redis;
use crate::worker::Worker;

/// How long a drop waits for the last exchange, which a process that is ending would cut short.
const FAREWELL: Duration = Duration::from_millis(100);

/// This process's link to the others that use the same Redis.
///
/// It lasts as long as any clone of it, or any of its throttles. Dropping the last of them waits up
/// to 100 ms for a last exchange, and ends the background thread.
#[derive(Clone)]
pub struct Fleet(Arc<Handle>);

struct Handle {
    roster: Arc<Roster>,
    signals: Sender<Signal>,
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
    /// If this process has the name already, they are added to its limits, each in place of any for the
    /// same period.
    #[must_use]
    pub fn throttle_with(&self, name: impl AsRef<str>, throttle: Throttle) -> Arc<Throttle> {
        let (name, mut all) = (name.as_ref(), self.0.roster.shared());
        let shared = match all.get_mut(name) {
            Some(shared) => {
                shared.member.add_limits(&throttle);
                shared
            }
            None => {
                let bell = Arc::new(Bell(name.into(), self.0.signals.clone()));
                // 48 bits keep the stored ledger short, and two processes apart, whatever they seed.
                let id = RandomState::new().hash_one(std::process::id()) >> 16;
                let member = Arc::new(Member::new(throttle, id, self.0.processes, bell.into()));
                let handle = Weak::new();
                all.entry(name.into()).or_insert(Shared { member, handle })
            }
        };
        shared.handle.upgrade().unwrap_or_else(|| {
            let handle = Arc::new(shared.member.throttle(self.clone()));
            shared.handle = Arc::downgrade(&handle);
            handle
        })
    }

    /// How the link stands, for a health check or a dashboard. An idle fleet's is up to 5 s old.
    #[must_use]
    pub fn status(&self) -> Status {
        if !self.0.roster.is_watched.swap(true, Relaxed) {
            _ = self.0.signals.send(Signal::Watched);
        }
        self.0.roster.status().clone()
    }

    fn start(client: Client, prefix: String, processes: u32) -> Result<Self, Error> {
        let (roster, (signals, received)) = (Arc::<Roster>::default(), mpsc::channel());
        let worker = Worker::new(Arc::clone(&roster), Redis::new(prefix, Link::new(client)));
        // It logs where its opener does. With no subscriber yet, that is the global one to come.
        let logger = dispatcher::get_default(Dispatch::clone);
        let thread = std::thread::Builder::new().name("backoff-redis".to_owned());
        let spawned = thread.spawn(move || {
            let _scope = (!logger.is::<NoSubscriber>()).then(|| dispatcher::set_default(&logger));
            worker.run(&received);
        });
        spawned.map_err(|error| Error::new(ErrorKind::Setup, &error.to_string()))?;
        Ok(Self(Arc::new(Handle {
            roster,
            signals,
            processes,
        })))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let (closing, closed) = mpsc::channel();
        _ = self.signals.send(Signal::Close(closing));
        _ = closed.recv_timeout(FAREWELL);
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.0.roster.status().clone();
        (f.debug_struct("Fleet").field("status", &status)).finish_non_exhaustive()
    }
}
