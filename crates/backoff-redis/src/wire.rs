//! The script's key, arguments and reply.

use backoff_throttle::share::{Digest, Note, Post};
use redis::{Value, from_redis_value};
use serde_json::json;

/// Merges a post into a key.
pub(crate) const SCRIPT: &str = include_str!("exchange.lua");

/// A key is sent ten times a second, so a longer name is cut here, and its hash is added.
const MAX_NAME_BYTES: usize = 256;
/// The most counts, levels or notes in a reply.
const MAX_ITEMS: usize = 256;

/// The script's answer.
#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) digest: Digest,
    /// The key held something that no fleet wrote, which is now gone.
    pub(crate) replaced_rubbish: bool,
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

/// `epoch` is for a key that is new.
pub(crate) fn arguments(post: &Post, epoch: u32) -> [String; 3] {
    let notes = post.notes.iter().map(|it| (it.topic, it.millis, &it.body));
    let json = json!({
        "sequence": post.sequence,
        "counts": post.counts,
        "levels": post.levels,
        "notes": notes.collect::<Vec<_>>(),
    });
    let field = format!("{:016x}", post.member);
    [field, json.to_string(), epoch.to_string()]
}

/// `None` unless it has the script's form, and is within the limits.
pub(crate) fn read(value: Value) -> Option<Reply> {
    let [found, epoch, seat, counts, levels, notes] = items(value)?.try_into().ok()?;
    let mut digest = Digest::default();
    digest.epoch = number(epoch)?;
    digest.seat = number(seat)?;
    digest.counts = list(counts, number)?;
    digest.levels = list(levels, number)?;
    digest.notes = list(notes, note)?;
    Some(Reply {
        digest,
        replaced_rubbish: number::<u8>(found)? == 1,
    })
}

fn note(value: Value) -> Option<Note> {
    let [topic, millis, body] = items(value)?.try_into().ok()?;
    let body: String = from_redis_value(body).ok()?;
    (body.len() <= Note::MAX_BODY_BYTES).then_some(Note::new(number(topic)?, number(millis)?, body))
}

fn list<T>(value: Value, read: fn(Value) -> Option<T>) -> Option<Vec<T>> {
    items(value)?.into_iter().map(read).collect()
}

fn items(value: Value) -> Option<Vec<Value>> {
    match value {
        Value::Array(items) if items.len() <= MAX_ITEMS => Some(items),
        _ => None,
    }
}

fn number<T: TryFrom<i64>>(value: Value) -> Option<T> {
    match value {
        Value::Int(number) => number.try_into().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ints(numbers: &[i64]) -> Value {
        Value::Array(numbers.iter().copied().map(Value::Int).collect())
    }

    /// A reply of epoch 7 for seat 2, with one note on topic 3 from 250 ms ago.
    fn digest(counts: &[i64], body: &str) -> Option<Digest> {
        let note = vec![
            Value::Int(3),
            Value::Int(-250),
            Value::BulkString(body.into()),
        ];
        let notes = Value::Array(vec![Value::Array(note)]);
        let head = [0, 7, 2].map(Value::Int).into_iter();
        let reply = head.chain([ints(counts), ints(&[30]), notes]);
        read(Value::Array(reply.collect())).map(|it| it.digest)
    }

    #[test]
    fn each_part_of_a_reply_is_read() {
        let digest = digest(&[10, 20], "news").unwrap();
        assert_eq!((digest.epoch, digest.seat), (7, 2));
        assert_eq!((digest.counts, digest.levels), (vec![10, 20], vec![30]));
        assert_eq!(digest.notes, [Note::new(3, -250, "news".to_owned())]);
    }

    #[test]
    fn reply_has_at_most_256_items_in_a_list_and_256_bytes_in_a_note() {
        for (size, is_read) in [(256, true), (257, false)] {
            assert_eq!(digest(&vec![0; size], "").is_some(), is_read);
            assert_eq!(digest(&[], &"x".repeat(size)).is_some(), is_read);
        }
    }

    #[test]
    fn names_that_differ_only_after_256_bytes_have_keys_of_their_own() {
        let stem = "x".repeat(256);
        assert_eq!(key("", &stem), stem.as_bytes());
        assert_ne!(key("", &format!("{stem}a")), key("", &format!("{stem}b")));
    }
}
