//! The background thread: it exchanges each throttle when that is due, and keeps the status.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use backoff_core::{Clock, StdClock};
use backoff_throttle::fleet::{Checkpoint, Entry, Log, Member, Store, exchange};

use crate::error::{Error, ErrorKind};
use crate::roster::{Roster, Signal};
use crate::store::Redis;

/// The most entries in one round trip.
const BATCH: usize = 64;
/// With nothing to exchange, it looks this often whether Redis is there, and forgets unused throttles.
const IDLE: Duration = Duration::from_secs(5);
/// It looks this often if Redis was not there, or somebody reads the status.
const WATCHED: Duration = Duration::from_secs(1);

pub(crate) struct Worker {
    roster: Arc<Roster>,
    redis: Redis,
    /// The throttles that will need an exchange, though nothing more happens to them.
    active: HashMap<Arc<str>, Arc<Member>>,
    /// Those whose last exchange failed.
    failing: HashSet<Arc<str>>,
    asked_at: Duration,
    swept_at: Duration,
}

/// The status is kept here, so that it is up to date before any caller is let through.
impl Store for Worker {
    type Error = Error;

    fn append(&mut self, entries: &[(&str, Entry)]) -> Vec<Result<Log, Error>> {
        let (began, logs) = (StdClock.now(), self.redis.append(entries));
        let slow = (StdClock.now() - began > Member::PATIENCE)
            .then(|| Error::new(ErrorKind::Unreachable, "it answers too slowly"));
        for ((name, _), log) in entries.iter().zip(&logs) {
            match log {
                Ok(_) if slow.is_none() => self.failing.remove(*name),
                _ => self.failing.insert((*name).into()),
            };
        }
        let (error, loss) = (
            logs.iter().find_map(|it| it.as_ref().err()),
            self.redis.loss.take(),
        );
        self.publish(true, error.cloned().or(slow).or(loss));
        logs
    }

    fn checkpoint(&mut self, name: &str, checkpoint: Checkpoint) {
        self.redis.checkpoint(name, checkpoint);
    }
}

impl Worker {
    pub(crate) fn new(roster: Arc<Roster>, redis: Redis) -> Self {
        Self {
            roster,
            redis,
            active: HashMap::new(),
            failing: HashSet::new(),
            asked_at: Duration::ZERO,
            swept_at: Duration::ZERO,
        }
    }

    pub(crate) fn run(mut self, signals: &Receiver<Signal>) {
        let mut wake = Duration::ZERO;
        loop {
            let first = signals.recv_timeout(wake.saturating_sub(StdClock.now()));
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Due(name) => {
                        let member = self.roster.shared().get(&name).map(|it| it.member.clone());
                        self.active.extend(member.map(|member| (name, member)));
                    }
                    Signal::Watched => {}
                    Signal::Close(_) => return self.close(),
                }
            }
            wake = self.work();
        }
    }

    /// Does what is due, and returns when to look again.
    fn work(&mut self) -> Duration {
        let (now, mut due) = (StdClock.now(), Vec::new());
        if now >= self.swept_at + IDLE {
            self.forget_unused(now);
        }
        let is_watched =
            self.roster.is_watched.load(Relaxed) || !self.roster.status().is_connected();
        let check = self.asked_at + if is_watched { WATCHED } else { IDLE };
        let mut wake = check;
        self.active.retain(|name, member| {
            let time = member.due();
            wake = wake.min(time.unwrap_or(wake));
            due.extend(
                time.filter(|it| *it <= now)
                    .map(|_| (name.clone(), member.clone())),
            );
            time.is_some()
        });
        if !due.is_empty() {
            due.chunks(BATCH).for_each(|batch| self.exchange(batch));
        } else if now >= check {
            let error = self.redis.check().err();
            self.publish(error.is_none(), error);
        }
        wake
    }

    fn exchange(&mut self, due: &[(Arc<str>, Arc<Member>)]) {
        // First, so that the entries' times are fresh. If it fails, so will they.
        self.redis.first.connect();
        let members: Vec<(&str, &Member)> = due.iter().map(|it| (&*it.0, &*it.1)).collect();
        exchange(self, &members, &StdClock);
    }

    /// The last news goes out, and the others get what this process held at once.
    fn close(mut self) {
        let active: Vec<_> = self.active.drain().collect();
        active.iter().for_each(|(_, member)| member.leave());
        active.chunks(BATCH).for_each(|batch| self.exchange(batch));
    }

    /// Only the roster hands out throttles, so under its lock one that nobody holds stays so.
    fn forget_unused(&mut self, now: Duration) {
        let mut shared = self.roster.shared();
        shared.retain(|_, it| it.handle.strong_count() > 0 || !it.member.is_blank(now));
        self.active.retain(|name, _| shared.contains_key(name));
        self.failing.retain(|name| shared.contains_key(name));
        self.redis.forget_unless(|name| shared.contains_key(name));
        self.swept_at = now;
    }

    fn publish(&mut self, is_up: bool, error: Option<Error>) {
        self.asked_at = StdClock.now();
        self.roster.is_watched.store(false, Relaxed);
        let is_connected = is_up && self.failing.is_empty();
        let change = (self.roster.status()).update(is_connected, error, self.asked_at);
        change.inspect(|change| change.log());
    }
}
