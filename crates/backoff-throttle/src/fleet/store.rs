//! Where a fleet's logs are kept.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use backoff_core::Clock;

use super::entry::Entry;
use super::ledger::Ledger;

/// Keeps a log for each name, and need not read what is in it.
pub trait Store {
    /// Why an entry could not be appended, or may not have been.
    type Error;

    /// Appends each entry to its name's log, and returns that log as it stood just afterwards.
    fn append(&mut self, entries: &[(&str, Entry)]) -> Vec<Result<Log, Self::Error>>;

    /// Puts a ledger in place of the entries that it sums up, unless the log is a new one or has a
    /// later checkpoint. If that fails, there will be another.
    fn checkpoint(&mut self, name: &str, checkpoint: Checkpoint);
}

/// What a [`Store`] has under one name.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The latest checkpoint.
    pub checkpoint: Checkpoint,
    /// The entries since, each with the store's time when it came. That must never go back.
    pub entries: Vec<(Duration, Entry)>,
}

/// The start of a [`Log`], summed up.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    /// Tells the log from any that the store had under that name before, and lost.
    pub epoch: u64,
    /// How many entries it sums up.
    pub position: u64,
    /// What they add up to.
    pub ledger: Ledger,
}

/// A [`Store`] in this process, for tests and simulations.
#[derive(Debug)]
pub struct MemoryStore<C> {
    clock: C,
    epoch: u64,
    logs: HashMap<String, Log>,
}

impl<C> MemoryStore<C> {
    /// An empty one. If it stands for another that has lost its data, give it another `epoch`.
    pub fn new(clock: C, epoch: u64) -> Self {
        let logs = HashMap::new();
        Self { clock, epoch, logs }
    }
}

impl<C: Clock> Store for MemoryStore<C> {
    type Error = Infallible;

    fn append(&mut self, entries: &[(&str, Entry)]) -> Vec<Result<Log, Infallible>> {
        let append = |(name, entry): &(&str, Entry)| {
            let log = self.logs.entry((*name).to_owned()).or_default();
            log.checkpoint.epoch = self.epoch;
            log.entries.push((self.clock.now(), entry.clone()));
            Ok(log.clone())
        };
        entries.iter().map(append).collect()
    }

    fn checkpoint(&mut self, name: &str, checkpoint: Checkpoint) {
        let log = self.logs.get_mut(name);
        if let Some(log) = log.filter(|_| checkpoint.epoch == self.epoch) {
            if let Some(summed) = checkpoint.position.checked_sub(log.checkpoint.position) {
                log.entries.drain(..summed as usize);
                log.checkpoint = checkpoint;
            }
        }
    }
}
