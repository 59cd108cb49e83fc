//! What goes to a store, and what comes back. A store need not know what any of it means.

/// What a [`Member`](super::Member) tells the store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Post {
    /// Whose it is.
    pub member: u64,
    /// It rises with each of a member's posts, so that one which was overtaken can be ignored.
    pub sequence: u64,
    /// Totals since the member began, such as its attempts. They wrap at [`Post::WRAP`].
    pub counts: Vec<u64>,
    /// How things stand with the member now, such as whether callers wait.
    pub levels: Vec<u32>,
    /// What it has learned that the store may not have.
    pub notes: Vec<Note>,
}

impl Post {
    /// Counts are kept modulo this, which leaves them exact in a double and in 14 digits.
    pub const WRAP: u64 = 1 << 46;
}

/// What the store answers: the fleet as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Digest {
    /// Any number that changes when the store has lost its data.
    pub epoch: u64,
    /// How many members the store had met before this one.
    pub seat: u64,
    /// How far each count has risen, over all members, modulo [`Post::WRAP`].
    pub counts: Vec<u64>,
    /// The sum of each level, over the members that were heard from lately.
    pub levels: Vec<u64>,
    /// The latest note on each topic, before those of this post. So two members that keep writing
    /// on one topic see each other.
    pub notes: Vec<Note>,
}

/// Something that one member learned, and all should know.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// A store keeps one note for each topic: the one with the latest time.
    pub topic: u8,
    /// Its time, in milliseconds from now, so that no two clocks need agree. It is negative for
    /// the past, and never beyond [`Note::REACH`] either way.
    pub millis: i64,
    /// At most [`Note::MAX_BODY_BYTES`] of ASCII.
    pub body: String,
}

impl Note {
    /// A day in milliseconds. A store may forget a note that is older.
    pub const REACH: i64 = 86_400_000;
    /// A member ignores a longer body.
    pub const MAX_BODY_BYTES: usize = 256;

    /// A note, for a store that reads one back.
    #[must_use]
    pub const fn new(topic: u8, millis: i64, body: String) -> Self {
        Self {
            topic,
            millis,
            body,
        }
    }
}

/// How far a count has risen. One that fell, as when a replica takes over, has not risen at all.
pub(super) fn risen(from: u64, to: u64) -> u64 {
    let rise = to.wrapping_sub(from) % Post::WRAP;
    if rise < Post::WRAP / 2 { rise } else { 0 }
}

#[cfg(test)]
mod tests;
