//! The background thread: which throttles are exchanged when, and with which server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use backoff_core::{Clock, StdClock};
use backoff_throttle::share::{Member, Post};

use crate::error::{Error, ErrorKind};
use crate::link::{Address, Answer, Link};
use crate::roster::{Roster, Stage};
use crate::wire;

const TICK: Duration = Duration::from_millis(100);
/// Posts that are due within this go in the same round trip.
const EARLY: Duration = Duration::from_millis(5);
/// How many idle throttles are exchanged in a tick, each in its turn.
const IDLE_PER_TICK: usize = 4;
/// The most posts in one round trip.
const BATCH: usize = 64;
/// How often a fleet with no throttles looks whether Redis is there.
const CHECK: Duration = Duration::from_secs(1);
/// A key lives for a minute, so one that is gone after a longer silence may just have expired.
const SURELY_ALIVE: Duration = Duration::from_secs(50);

pub(crate) struct Worker {
    roster: Arc<Roster>,
    prefix: String,
    /// The URL's server.
    first: Link,
    /// The other nodes of a cluster, for as long as they hold one of the keys.
    others: BTreeMap<Address, Link>,
    entries: Vec<Entry>,
    /// Where the idle throttles' turns have got to.
    cursor: usize,
}

struct Entry {
    name: String,
    key: Vec<u8>,
    member: Member,
    node: Option<Address>,
    /// The epoch of the latest digest, and when it came.
    heard: Option<(u64, Duration)>,
    has_failed: bool,
}

type Compose = fn(&mut Member, Duration) -> Post;

impl Worker {
    pub(crate) fn new(roster: Arc<Roster>, prefix: String, first: Link) -> Self {
        Self {
            roster,
            prefix,
            first,
            others: BTreeMap::new(),
            entries: Vec::new(),
            cursor: 0,
        }
    }

    pub(crate) fn run(mut self) {
        let (mut wake, mut tick) = (Duration::ZERO, Duration::ZERO);
        while self.wait_until(wake) == Stage::Open {
            let now = StdClock.now();
            if self.entries.is_empty() {
                let error = self.first.check().err();
                self.publish(error.is_none(), error);
                wake = now + CHECK;
                continue;
            }
            let is_tick = now + EARLY >= tick;
            if is_tick {
                tick = now + TICK;
                self.forget_unused(now);
            }
            let due = self.due(now, is_tick);
            if !due.is_empty() {
                let error = self.exchange(&due, Member::post);
                self.publish(!self.entries.iter().any(|it| it.has_failed), error);
            }
            let times = self.entries.iter().filter_map(|it| it.member.due(now));
            wake = times.fold(tick, Duration::min);
        }
        // The last news goes out, and the others get this process's share at once.
        let everyone: Vec<usize> = (0..self.entries.len()).collect();
        self.exchange(&everyone, Member::leave);
        for entry in &mut self.entries {
            entry.member.leave(StdClock.now());
        }
        let roster = Arc::clone(&self.roster);
        drop(self);
        roster.change(|state| state.stage = Stage::Closed);
    }

    fn wait_until(&mut self, time: Duration) -> Stage {
        let wait = time.saturating_sub(StdClock.now());
        let mut state = (self.roster).wait(wait, |it| it.has_news || it.stage != Stage::Open);
        state.has_news = false;
        for (name, member) in state.joining.drain(..) {
            self.entries.push(Entry {
                key: wire::key(&self.prefix, &name),
                name,
                member,
                node: None,
                heard: None,
                has_failed: false,
            });
        }
        state.stage
    }

    /// Only the roster hands out throttles, so under its lock one that nobody holds stays so.
    fn forget_unused(&mut self, now: Duration) {
        self.entries.retain_mut(|entry| {
            if entry.is_held() || !entry.member.is_spent(now) {
                return true;
            }
            let mut state = self.roster.lock();
            entry.is_held() || state.throttles.remove(&entry.name).is_none()
        });
        (self.others)
            .retain(|node, _| self.entries.iter().any(|it| it.node.as_ref() == Some(node)));
    }

    fn due(&mut self, now: Duration, is_tick: bool) -> Vec<usize> {
        let (count, start) = (self.entries.len(), self.cursor);
        let (mut due, mut idle) = (Vec::new(), 0);
        for at in (0..count).map(|step| (start + step) % count) {
            match self.entries[at].member.due(now) {
                Some(time) => due.extend((time <= now + EARLY).then_some(at)),
                None if is_tick && idle < IDLE_PER_TICK => {
                    (idle, self.cursor) = (idle + 1, at + 1);
                    due.push(at);
                }
                None => {}
            }
        }
        due
    }

    /// Returns one of the errors, if there were any.
    fn exchange(&mut self, due: &[usize], compose: Compose) -> Option<Error> {
        let mut by_node: BTreeMap<Option<Address>, Vec<usize>> = BTreeMap::new();
        for &at in due {
            let node = self.entries[at].node.clone();
            by_node.entry(node).or_default().push(at);
        }
        let mut error = None;
        for (node, all) in by_node {
            for batch in all.chunks(BATCH) {
                let answers = self.send(node.as_ref(), batch, compose);
                let fail = |it: Error| batch.iter().map(|_| Answer::Failed(it.clone())).collect();
                let now = StdClock.now();
                for (&at, answer) in batch.iter().zip(answers.unwrap_or_else(fail)) {
                    error = self.entries[at].take(answer, now).err().or(error);
                }
            }
        }
        error
    }

    fn send(
        &mut self,
        node: Option<&Address>,
        batch: &[usize],
        compose: Compose,
    ) -> Result<Vec<Answer>, Error> {
        if let Some(node) = node.filter(|it| !self.others.contains_key(it)) {
            (self.others).extend(self.first.to(node).map(|link| (node.clone(), link)));
        }
        let link = node.and_then(|it| self.others.get_mut(it));
        let link = link.unwrap_or(&mut self.first);
        link.connect()?;
        let now = StdClock.now();
        let posts = (batch.iter()).map(|&at| compose(&mut self.entries[at].member, now));
        let posts: Vec<Post> = posts.collect();
        let keys = batch.iter().map(|&at| &*self.entries[at].key);
        link.exchange(&keys.zip(posts).collect::<Vec<_>>())
    }

    fn publish(&self, is_connected: bool, error: Option<Error>) {
        let change = (self.roster.lock().status).update(is_connected, error, StdClock.now());
        change.inspect(|change| change.log());
    }
}

impl Entry {
    /// Whether the program holds the throttle. The roster and the member hold one count each.
    fn is_held(&self) -> bool {
        Arc::strong_count(self.member.throttle()) > 2
    }

    fn take(&mut self, answer: Answer, now: Duration) -> Result<(), Error> {
        let error = match answer {
            Answer::Heard(reply) => {
                self.member.hear(&reply.digest, now);
                self.has_failed = false;
                let epoch = reply.digest.epoch;
                let was_emptied = (self.heard.replace((epoch, now)))
                    .is_some_and(|(old, at)| old != epoch && now - at < SURELY_ALIVE);
                let lost = |how: &str| Err(Error::new(ErrorKind::DataLost, how));
                return match (reply.replaced_rubbish, was_emptied) {
                    (true, _) => lost("a key held something else, and was replaced"),
                    (_, true) => lost("a key was emptied"),
                    _ => Ok(()),
                };
            }
            // It is no fault for the URL's server to name another, which is asked in the next tick.
            Answer::Moved(node) if self.node.is_none() => {
                self.node = Some(node);
                return Ok(());
            }
            Answer::Moved(_) => Error::new(ErrorKind::Refused, "a key has moved in the cluster"),
            Answer::Failed(error) => error,
        };
        self.member.miss(now);
        (self.node, self.has_failed) = (None, true);
        Err(error)
    }
}

#[cfg(test)]
mod tests;
