//! Redis as a fleet's store: which server has each key, and what its answers mean.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use backoff_throttle::fleet::{Checkpoint, Entry, Log, Store};
use redis::Value;

use crate::error::{Error, ErrorKind};
use crate::link::{Address, Answer, Link};
use crate::wire::{self, Arguments, Reply};

/// A key lives for a minute, so one that is gone after a longer silence may just have expired.
const SURELY_ALIVE: Duration = Duration::from_secs(50);

pub(crate) struct Redis {
    prefix: String,
    /// The URL's server.
    pub(crate) first: Link,
    /// The other nodes of a cluster, for as long as they hold one of the keys.
    others: BTreeMap<Address, Link>,
    keys: HashMap<String, Key>,
    /// A loss of data that the fleet has got over, but should be told of.
    pub(crate) loss: Option<Error>,
}

#[derive(Default)]
struct Key {
    node: Option<Address>,
    /// The epoch of its latest log, and when that came.
    heard: Option<(u64, Instant)>,
}

impl Store for Redis {
    type Error = Error;

    fn append(&mut self, entries: &[(&str, Entry)]) -> Vec<Result<Log, Error>> {
        let calls = entries.iter().map(|(name, it)| (*name, wire::append(it)));
        let values = self.run(&calls.collect::<Vec<_>>());
        let read =
            |((name, _), value): (&(&str, Entry), Result<Value, Error>)| self.read(name, value?);
        entries.iter().zip(values).map(read).collect()
    }

    fn checkpoint(&mut self, name: &str, checkpoint: Checkpoint) {
        self.run(&[(name, wire::checkpoint(&checkpoint))]);
    }
}

impl Redis {
    pub(crate) fn new(prefix: String, first: Link) -> Self {
        Self {
            prefix,
            first,
            others: BTreeMap::new(),
            keys: HashMap::new(),
            loss: None,
        }
    }

    /// Whether the URL's server would run a script on one of the fleet's keys.
    pub(crate) fn check(&mut self) -> Result<(), Error> {
        self.first.check(self.prefix.as_bytes())
    }

    pub(crate) fn forget_unless(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.keys.retain(|name, _| is_kept(name));
        (self.others).retain(|node, _| self.keys.values().any(|it| it.node.as_ref() == Some(node)));
    }

    fn read(&mut self, name: &str, value: Value) -> Result<Log, Error> {
        let lost = |how: &str| Error::new(ErrorKind::DataLost, how);
        match wire::read(value) {
            Some(Reply::Log(log, was_rubbish)) => {
                let (key, epoch) = (
                    self.keys.entry(name.to_owned()).or_default(),
                    log.checkpoint.epoch,
                );
                let last = key.heard.replace((epoch, Instant::now()));
                if was_rubbish {
                    self.loss = Some(lost("a key held something else, and was replaced"));
                } else if last.is_some_and(|(old, at)| old != epoch && at.elapsed() < SURELY_ALIVE)
                {
                    self.loss = Some(lost("a key was emptied"));
                }
                Ok(*log)
            }
            Some(Reply::Damaged(epoch)) => {
                self.run(&[(name, wire::reset(epoch))]);
                Err(lost("a key was damaged, and is replaced"))
            }
            None => Err(Error::new(ErrorKind::Unreadable, "it is not the script's")),
        }
    }

    /// Runs the script for each name, in one round trip to each node, and one more if a key has moved.
    fn run(&mut self, calls: &[(&str, Arguments)]) -> Vec<Result<Value, Error>> {
        let moving = Error::new(ErrorKind::Refused, "a key keeps moving in the cluster");
        let mut results = vec![Err(moving); calls.len()];
        let mut pending: Vec<usize> = (0..calls.len()).collect();
        for is_last in [false, true] {
            let mut by_node: BTreeMap<Option<Address>, Vec<usize>> = BTreeMap::new();
            for at in pending.drain(..) {
                let node = self.keys.get(calls[at].0).and_then(|it| it.node.clone());
                by_node.entry(node).or_default().push(at);
            }
            for (node, batch) in by_node {
                let call = |at: &usize| (wire::key(&self.prefix, calls[*at].0), &calls[*at].1);
                let batched: Vec<_> = batch.iter().map(call).collect();
                for (at, answer) in batch.into_iter().zip(self.link(node).run(&batched)) {
                    let key = self.keys.entry(calls[at].0.to_owned()).or_default();
                    match answer {
                        Answer::Value(value) => results[at] = Ok(value),
                        Answer::Failed(error) => (results[at], key.node) = (Err(error), None),
                        Answer::Moved(node) => {
                            key.node = Some(node).filter(|_| !is_last);
                            pending.push(at);
                        }
                    }
                }
            }
        }
        results
    }

    fn link(&mut self, node: Option<Address>) -> &mut Link {
        if let Some(node) = node.as_ref().filter(|it| !self.others.contains_key(it)) {
            (self.others).extend(self.first.to(node).map(|link| (node.clone(), link)));
        }
        (node.and_then(|it| self.others.get_mut(&it))).unwrap_or(&mut self.first)
    }
}
