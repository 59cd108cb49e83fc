//! A store in memory, which is also the statement of what any store must do.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::Duration;

use super::message::{Digest, Note, Post, risen};

/// A member's levels count in the second of its latest post, and in the next two.
const ROUNDS: u64 = 3;
/// The seconds of silence after which a member may be forgotten.
const FORGOTTEN: u64 = 10;

/// One throttle's record, in memory. Put it behind a socket or a lock, or copy its rules.
///
/// - **Counts** rise by as much as a member's have since its previous post. Its first adds nothing.
/// - **Levels** are summed over each member's latest post, if that is under two to three seconds old.
/// - **A note** replaces the one on its topic, unless that has a later time. The answer has the
///   notes from before the post, and the counts and levels from after it.
/// - A post changes nothing unless its sequence is higher than the member's previous one.
#[derive(Clone, Debug)]
pub struct Ledger {
    epoch: u64,
    seats: u64,
    counts: Vec<u64>,
    /// By second, the summed levels of the members whose latest post fell in it. So the dead drop
    /// out with their second, and no exchange need look at another member.
    rounds: BTreeMap<u64, Vec<u64>>,
    /// Their times are on the ledger's clock.
    notes: BTreeMap<u8, Note>,
    members: BTreeMap<u64, Record>,
}

#[derive(Clone, Debug)]
struct Record {
    seat: u64,
    round: u64,
    sequence: u64,
    counts: Vec<u64>,
    levels: Vec<u32>,
}

impl Ledger {
    /// An empty ledger. Give each a different [`epoch`](Digest::epoch).
    #[must_use]
    pub const fn new(epoch: u64) -> Self {
        Self {
            epoch,
            seats: 0,
            counts: Vec::new(),
            rounds: BTreeMap::new(),
            notes: BTreeMap::new(),
            members: BTreeMap::new(),
        }
    }

    /// Takes in a post, and answers it. `now` is on the store's own monotonic clock.
    pub fn exchange(&mut self, post: &Post, now: Duration) -> Digest {
        let round = now.as_secs();
        let millis = i64::try_from(now.as_millis()).unwrap_or(i64::MAX);
        if let Entry::Vacant(new) = self.rounds.entry(round) {
            new.insert(Vec::new());
            self.rounds.retain(|&it, _| round.abs_diff(it) < ROUNDS);
            (self.members).retain(|_, it| round.abs_diff(it.round) < FORGOTTEN);
        }
        (self.notes).retain(|_, note| millis.saturating_sub(note.millis) <= Note::REACH);
        let from_now = |note: &Note| Note {
            millis: note.millis.saturating_sub(millis),
            ..note.clone()
        };
        let notes = self.notes.values().map(from_now).collect();
        let seat = match self.members.get(&post.member) {
            Some(record) if record.sequence >= post.sequence => record.seat,
            _ => self.take_in(post, round, millis),
        };
        let mut levels = Vec::new();
        for sums in self.rounds.values() {
            merge(&mut levels, sums.iter().copied(), u64::saturating_add);
        }
        Digest {
            epoch: self.epoch,
            seat,
            counts: self.counts.clone(),
            levels,
            notes,
        }
    }

    fn take_in(&mut self, post: &Post, round: u64, millis: i64) -> u64 {
        let previous = self.members.remove(&post.member);
        let before = previous.as_ref().map_or(&post.counts, |it| &it.counts);
        let rises = (before.iter().zip(&post.counts)).map(|(&from, &to)| risen(from, to));
        merge(&mut self.counts, rises, |sum, it| (sum + it) % Post::WRAP);

        if let Some(previous) = &previous {
            if let Some(sums) = self.rounds.get_mut(&previous.round) {
                merge(sums, previous.levels.iter().copied(), u64::saturating_sub);
            }
        }
        let sums = self.rounds.entry(round).or_default();
        merge(sums, post.levels.iter().copied(), u64::saturating_add);

        for note in &post.notes {
            let millis = millis.saturating_add(note.millis);
            if (self.notes.get(&note.topic)).is_none_or(|kept| kept.millis <= millis) {
                let note = Note::new(note.topic, millis, note.body.clone());
                self.notes.insert(note.topic, note);
            }
        }

        let seat = previous.map_or(self.seats, |it| it.seat);
        self.seats = self.seats.max(seat + 1);
        let record = Record {
            seat,
            round,
            sequence: post.sequence,
            counts: post.counts.clone(),
            levels: post.levels.clone(),
        };
        self.members.insert(post.member, record);
        seat
    }
}

/// A later release may post more numbers, so the sums grow to fit.
fn merge(sums: &mut Vec<u64>, values: impl Iterator<Item: Into<u64>>, by: fn(u64, u64) -> u64) {
    for (at, value) in values.enumerate() {
        if at == sums.len() {
            sums.push(0);
        }
        sums[at] = by(sums[at], value.into());
    }
}
