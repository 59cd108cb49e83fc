//! What the counts, levels and notes mean.
//!
//! Releases meet in a rolling upgrade, so this may only grow: a number at the end of a list, or a
//! topic. A reader takes a missing count or level for zero, and ignores what it does not know.
//! Nothing here depends on how a throttle learns.

use std::format;
use std::time::Duration;

use super::message::{Note, Post, risen};
use backoff_core::gate::Quota;

/// A level that is a fraction counts in these parts.
pub(super) const WHOLE: u64 = 1_000_000;
/// The seats that [`Levels::full_seats`] tells apart.
pub(super) const SEATS: u64 = 128;

/// Its time is the end of a `hold_until`. The body only tells one from the next.
pub(super) const HOLD: u8 = 0;
/// Its time is when the [`Orders`] were given.
pub(super) const ORDERS: u8 = 1;
/// Its time is when the [`Rejection`] came back.
pub(super) const REJECTION: u8 = 2;
/// Their times are when each quota was heard. By requests, then cost; steady, then with a reset.
pub(super) const QUOTAS: [u8; 4] = [3, 4, 5, 6];

/// Its time is when the last attempt to succeed began. The body is empty.
pub(super) const SUCCESS: u8 = 7;

/// Slower or faster paces than these make no sense.
const PACES: (f64, f64) = (1e-6, 1e30);
/// In seconds.
const LONGEST: f64 = Note::REACH as f64 / 1000.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub(super) attempts: u64,
    pub(super) cost: u64,
    pub(super) successes: u64,
    pub(super) rejections: u64,
}

/// One member's, or the sum of all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Levels {
    pub(super) members: u64,
    /// Those that have callers now, or had a moment ago.
    pub(super) calling: u64,
    /// The fraction of its share that each is using.
    pub(super) appetite: u64,
    /// Those whose callers wait, and use all of their share.
    pub(super) hungry: u64,
    pub(super) running: u64,
    /// The slots for running attempts that they may fill.
    pub(super) claimed: u64,
    /// Those that want a slot, and have less than an equal part.
    pub(super) short: u64,
    /// The fraction of the known limit that was spent in its last period: of requests, and of cost.
    pub(super) spent: [u64; 2],
    /// A bit for the seat of each that uses all of its share, in four levels.
    pub(super) full_seats: u128,
    /// For each of those, 1 plus the cosine and the sine of how far it is from its place.
    pub(super) drift: [u64; 2],
}

/// What the leader has decided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Orders {
    /// Of two leaders, the one with the higher term and then the higher id stays.
    pub(super) term: u64,
    pub(super) leader: u64,
    /// The leader gives no more after these.
    pub(super) are_last: bool,
    /// It changes with each slowdown.
    pub(super) slowdowns: u64,
    /// The seconds until the hold ends. Negative if it has.
    pub(super) hold: Option<f64>,
    /// Of requests, and of cost.
    pub(super) paces: [Option<f64>; 2],
    /// All that those paces have allowed under this leader.
    pub(super) dealt: [f64; 2],
    pub(super) slots: Option<u64>,
    /// The paces are measured ones, by which waits can be foretold.
    pub(super) are_settled: bool,
}

/// A member's latest rejection. The counts have them all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rejection {
    /// The same for each attempt of one call.
    pub(super) call: u64,
    /// [`Orders::slowdowns`] as its member knew them when the attempt began.
    pub(super) slowdowns: Option<u64>,
    /// The seconds that it took to come back.
    pub(super) lag: f64,
    pub(super) hint: Option<Duration>,
    pub(super) cost: u64,
}

impl Counts {
    pub(super) fn write(self) -> Vec<u64> {
        let counts = [self.attempts, self.cost, self.successes, self.rejections];
        counts.map(|count| count % Post::WRAP).into()
    }

    /// How far they have risen between two digests.
    pub(super) fn between(from: &[u64], to: &[u64]) -> Self {
        let rise = |at: usize| risen(number(from, at), number(to, at));
        Self {
            attempts: rise(0),
            cost: rise(1),
            successes: rise(2),
            rejections: rise(3),
        }
    }
}

impl Levels {
    pub(super) fn write(self) -> Vec<u32> {
        let levels = [
            self.members,
            self.calling,
            self.appetite,
            self.hungry,
            self.running,
            self.claimed,
            self.short,
            self.spent[0],
            self.spent[1],
        ];
        let levels = levels.map(|level| u32::try_from(level).unwrap_or(u32::MAX));
        let seats = [0, 32, 64, 96].map(|shift| (self.full_seats >> shift) as u32);
        let drift = self.drift.map(|level| level as u32);
        levels.into_iter().chain(seats).chain(drift).collect()
    }

    /// The sums of all but one member, whose levels were `own`.
    pub(super) fn of_others(sums: &[u64], own: &[u32]) -> Self {
        let own = |at: usize| own.get(at).copied().map_or(0, u64::from);
        let level = |at: usize| number(sums, at).saturating_sub(own(at)).min(Post::WRAP);
        let seats = |word: usize| u128::from(level(9 + word) as u32) << (32 * word);
        Self {
            members: level(0),
            calling: level(1),
            appetite: level(2),
            hungry: level(3),
            running: level(4),
            claimed: level(5),
            short: level(6),
            spent: [level(7), level(8)],
            full_seats: (0..4).map(seats).sum(),
            drift: [level(13), level(14)],
        }
    }
}

impl Orders {
    pub(super) fn write(&self) -> String {
        write(&[
            Some(self.term as f64),
            Some(self.leader as f64),
            Some(u8::from(self.are_last).into()),
            Some(self.slowdowns as f64),
            self.hold.map(|hold| hold.clamp(-LONGEST, LONGEST)),
            self.paces[0],
            Some(self.dealt[0]),
            self.paces[1],
            Some(self.dealt[1]),
            self.slots.map(|slots| slots as f64),
            Some(u8::from(self.are_settled).into()),
        ])
    }

    pub(super) fn read(body: &str) -> Option<Self> {
        let [
            term,
            leader,
            last,
            slowdowns,
            hold,
            pace,
            dealt,
            cost_pace,
            cost,
            slots,
            settled,
        ] = read(body)?;
        let is_sane = |pace: &f64| (PACES.0..=PACES.1).contains(pace);
        let is_sound = [pace, cost_pace].iter().flatten().all(is_sane)
            && hold.is_none_or(|hold| hold.abs() <= LONGEST)
            && slots.is_none_or(|slots| slots >= 1.0);
        is_sound.then_some(Self {
            term: term? as u64,
            leader: leader? as u64,
            are_last: last? != 0.0,
            slowdowns: slowdowns? as u64,
            hold,
            paces: [pace, cost_pace],
            dealt: [dealt?.clamp(0.0, PACES.1), cost?.clamp(0.0, PACES.1)],
            slots: slots.map(|slots| slots as u64),
            are_settled: settled? != 0.0,
        })
    }
}

impl Rejection {
    pub(super) fn write(&self) -> String {
        write(&[
            Some(self.call as f64),
            self.slowdowns.map(|count| count as f64),
            Some(self.lag),
            self.hint.map(|hint| hint.as_secs_f64()),
            Some(self.cost as f64),
        ])
    }

    pub(super) fn read(body: &str) -> Option<Self> {
        let [call, slowdowns, lag, hint, cost] = read(body)?;
        Some(Self {
            call: call? as u64,
            slowdowns: slowdowns.map(|count| count as u64),
            lag: lag?.clamp(0.0, LONGEST),
            hint: hint.map(span),
            cost: cost? as u64,
        })
    }
}

pub(super) fn quota_slot(quota: &Quota) -> usize {
    usize::from(quota.is_cost()) + 2 * usize::from(quota.reset().is_some())
}

/// `tag` tells it from an equal one that came before.
pub(super) fn write_quota(quota: &Quota, tag: u64) -> String {
    let seconds = |span: Option<Duration>| span.map(|span| span.as_secs_f64());
    write(&[
        Some(tag as f64),
        Some(u8::from(quota.is_cost()).into()),
        quota.limit().map(|limit| limit as f64),
        quota.remaining().map(|remaining| remaining as f64),
        seconds(quota.window()),
        seconds(quota.full_in()),
        seconds(quota.reset()),
    ])
}

pub(super) fn read_quota(body: &str) -> Option<Quota> {
    let [_, is_cost, limit, remaining, window, full_in, reset] = read(body)?;
    let quota = if is_cost? == 0.0 {
        Quota::requests()
    } else {
        Quota::cost()
    };
    let quota = limit.map_or(quota, |it| quota.with_limit(it as u64));
    let quota = remaining.map_or(quota, |it| quota.with_remaining(it as u64));
    let quota = window.map_or(quota, |it| quota.with_window(span(it)));
    let quota = full_in.map_or(quota, |it| quota.with_full_in(span(it)));
    Some(reset.map_or(quota, |it| quota.with_reset(span(it))))
}

/// A note whose time is `at`. The future is rounded up, so that no hold ends early.
pub(super) fn note(topic: u8, at: Duration, body: String, now: Duration) -> Note {
    let ahead = at.saturating_sub(now).as_nanos().div_ceil(1_000_000);
    let within = |millis: u128| millis.min(Note::REACH as u128) as i64;
    let millis = within(ahead) - within(now.saturating_sub(at).as_millis());
    Note::new(topic, millis, body)
}

/// The time and body of the note on a topic, unless it is out of bounds.
pub(super) fn find(notes: &[Note], topic: u8, now: Duration) -> Option<(Duration, &str)> {
    let note = notes.iter().find(|note| note.topic == topic)?;
    let latest = if topic == HOLD { Note::REACH } else { 0 };
    let is_sound = (-Note::REACH..=latest).contains(&note.millis);
    let at = shifted(now, note.millis as f64 / 1000.0);
    (is_sound && note.body.len() <= Note::MAX_BODY_BYTES).then_some((at, &note.body))
}

pub(super) fn shifted(time: Duration, seconds: f64) -> Duration {
    time.saturating_add(span(seconds))
        .saturating_sub(span(-seconds))
}

fn span(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.clamp(0.0, LONGEST))
}

fn number(numbers: &[u64], at: usize) -> u64 {
    numbers.get(at).copied().unwrap_or(0)
}

/// Numbers with spaces between them, and `-` for one that is absent.
fn write(numbers: &[Option<f64>]) -> String {
    let word = |number: &Option<f64>| number.map_or_else(|| "-".into(), |it| format!("{it:?}"));
    numbers.iter().map(word).collect::<Vec<String>>().join(" ")
}

fn read<const N: usize>(body: &str) -> Option<[Option<f64>; N]> {
    let (mut words, mut numbers) = (body.split(' '), [None; N]);
    for number in &mut numbers {
        *number = match words.next()? {
            "-" => None,
            word => Some(word.parse().ok().filter(|it: &f64| it.is_finite())?),
        };
    }
    Some(numbers)
}

#[cfg(test)]
mod tests;
