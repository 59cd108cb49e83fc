//! The script's key, arguments and reply.

use std::time::Duration;

use backoff_throttle::fleet::{Checkpoint, Entry, Ledger, Log};
use redis::{Value, from_redis_value};

use crate::v1;

/// Keeps a log in a key.
pub(crate) const SCRIPT: &str = include_str!("log.lua");

/// A key is sent ten times a second, so a longer name is cut here, and its hash is added.
const MAX_NAME_BYTES: usize = 256;
/// The most that is read of a log. A ledger takes about 60 bytes for each process.
const MAX_LOG_BYTES: usize = 4 << 20;
/// A key outlives what is in it by this, which is how long a learned pace is kept.
const SPARE_LIFE: Duration = Duration::from_secs(60);
const LONGEST_LIFE: Duration = Duration::from_secs(400 * 86_400);

/// The script's arguments.
pub(crate) type Arguments = (&'static str, String, u64, u64);

/// What the script answers to an entry.
#[derive(Debug)]
pub(crate) enum Reply {
    /// The log, and whether it has just replaced something that no fleet wrote.
    Log(Box<Log>, bool),
    /// The log of this epoch cannot be read.
    Damaged(u64),
}

/// No two names share a key, since one that was cut is longer than any that was not.
pub(crate) fn key(prefix: &str, name: &str) -> Vec<u8> {
    let name = name.as_bytes();
    let mut key = [prefix.as_bytes(), &name[..name.len().min(MAX_NAME_BYTES)]].concat();
    if name.len() > MAX_NAME_BYTES {
        key.extend(sha1_smol::Sha1::from(name).digest().to_string().bytes());
    }
    key
}

pub(crate) fn append(entry: &Entry) -> Arguments {
    let life = entry.matters_for().min(LONGEST_LIFE) + SPARE_LIFE;
    let (json, epoch) = (serde_json::to_string(entry), fastrand::u32(..).into());
    (
        "append",
        json.unwrap_or_default(),
        epoch,
        life.as_millis() as u64,
    )
}

pub(crate) fn checkpoint(it: &Checkpoint) -> Arguments {
    let json = serde_json::to_string(&it.ledger).unwrap_or_default();
    ("checkpoint", json, it.epoch, it.position)
}

pub(crate) const fn reset(epoch: u64) -> Arguments {
    ("reset", String::new(), epoch, 0)
}

/// `None` unless it has the script's form.
pub(crate) fn read(value: Value) -> Option<Reply> {
    let (was_rubbish, epoch, position, ledger, old, entries): (
        _,
        _,
        _,
        Vec<u8>,
        Vec<u8>,
        Vec<Value>,
    ) = from_redis_value(value).ok()?;
    let entries: Vec<Vec<u8>> = (entries.into_iter())
        .map(|it| from_redis_value(it).unwrap_or_default())
        .collect();
    let size: usize = entries.iter().chain([&ledger, &old]).map(Vec::len).sum();
    let log = || {
        let ledger = match (&*ledger, &*old) {
            ([], []) => Ledger::default(),
            ([], old) => v1::migrate(old)?,
            (json, _) => serde_json::from_slice(json).ok()?,
        };
        Some(Log {
            checkpoint: Checkpoint {
                epoch,
                position,
                ledger,
            },
            entries: entries.iter().map(|it| dated(it)).collect::<Option<_>>()?,
        })
    };
    let log = (size <= MAX_LOG_BYTES && !entries.is_empty())
        .then(log)
        .flatten();
    Some(log.map_or(Reply::Damaged(epoch), |log| {
        Reply::Log(log.into(), was_rubbish)
    }))
}

fn dated(entry: &[u8]) -> Option<(Duration, Entry)> {
    let (millis, json) = std::str::from_utf8(entry).ok()?.split_once(' ')?;
    let time = Duration::from_millis(millis.parse().ok()?);
    Some((time, serde_json::from_str(json).ok()?))
}
