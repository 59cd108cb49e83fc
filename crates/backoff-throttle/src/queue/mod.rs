//! Whose turn is next: the highest priority's, and within that as its `line` says.
//!
//! The head sleeps until its turn, and is woken if that comes sooner, so a turn wakes few callers
//! however many wait.
//!
//! A future can stop being polled without being dropped, as in a buffered stream whose consumer is
//! busy. If that consumer is waiting here too, a strict queue would deadlock. So the others look in,
//! and pass those who leave a turn untaken. The second and the last in the queue do so within seconds
//! of each turn. The rest do so by their own expected turn, and sooner while they are new, since
//! that is when they know least.

mod line;
mod waiter;

use std::task::Waker;
use std::time::Duration;

use backoff_core::Priority;
use backoff_core::gate::Ask;
use line::{Key, Line};
use waiter::weight;
pub(crate) use waiter::{Waiter, Wakers, Want};

use crate::usage::Usage;

/// After this many turns in a row, a priority leaves one to those below it.
const STREAK: u8 = 15;
/// A high priority is expected for this long after it last came.
const EXPECTED_FOR: Duration = Duration::from_secs(600);
const LINES: [usize; 3] = [0, 1, 2];
/// How long the head may leave its turn untaken.
const GRACE: Duration = Duration::from_secs(1);
/// Nobody looks in sooner than this after the next turn.
const LOOK_IN: Duration = Duration::from_secs(3);
/// This many are told of every delay: the first, unless there are tenants.
const FRONT: usize = 256;
/// The rest are told once the queue's wait has grown by one part in this many.
const NOTICEABLE: u32 = 8;

/// A call keeps its place through its retries, and if it is passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    /// The highest priority's is 0.
    line: usize,
    key: Key,
}

#[derive(Debug, Default)]
pub(crate) struct Queue {
    lines: [Line; LINES.len()],
    /// How many turns in a row each has had while a lower one waited.
    streaks: [u8; LINES.len()],
    /// Until when a high priority is expected, since one came lately.
    expects_high_until: Duration,
    numbers_given: u64,
    /// What all the waiters cost.
    cost: u128,
    watched: usize,
    /// When the queue was expected to end, the last time that all of it was told.
    foretold: Duration,
    /// When a turn was first seen untaken, if the head has not been heard from since.
    untaken_since: Option<Duration>,
}

impl Queue {
    pub(crate) fn len(&self) -> usize {
        self.lines.iter().map(|it| it.waiting.len()).sum()
    }

    /// A place behind all of the caller's peers.
    pub(crate) fn next_place(&mut self, ask: &Ask<'_>, now: Duration) -> Place {
        self.numbers_given += 1;
        if ask.priority() == Priority::High {
            self.expects_high_until = now.saturating_add(EXPECTED_FOR);
        }
        Place {
            line: Priority::High as usize - ask.priority() as usize,
            key: (ask.tenant(), self.numbers_given),
        }
    }

    /// A queue can order only those who wait. So callers whom a later one may outrank must not
    /// spend a whole period's limit before that one comes.
    pub(crate) fn want_of(&self, ask: &Ask<'_>, now: Duration) -> Want {
        let highest = if now < self.expects_high_until {
            Priority::High
        } else {
            Priority::Normal
        };
        Want {
            cost: ask.cost(),
            is_spread: ask.tenant().is_some() || ask.priority() < highest,
        }
    }

    pub(crate) fn head(&self) -> Option<Want> {
        self.iter().next().map(|(_, head)| head.want)
    }

    /// What all the waiters would use.
    pub(crate) fn usage(&self) -> Usage {
        self.usage_of(self.len())
    }

    /// What those before `place` would use, if each costs the mean.
    pub(crate) fn before(&self, place: Place) -> Usage {
        self.usage_of(self.ahead_of(place))
    }

    fn usage_of(&self, waiters: usize) -> Usage {
        let cost = self.cost * waiters as u128 / self.len().max(1) as u128;
        Usage {
            requests: waiters as u64,
            cost: cost.try_into().unwrap_or(u64::MAX),
        }
    }

    /// Zero is exact.
    fn ahead_of(&self, place: Place) -> usize {
        let own = self.lines[place.line].ahead_of(place.key);
        match self.next_line(Some(place.line)) {
            Some(next) if next == place.line && own == 0 => 0,
            next => {
                let higher = self.lines[..place.line].iter().map(|it| it.waiting.len());
                own + higher.sum::<usize>() + usize::from(next > Some(place.line))
            }
        }
    }

    /// The line whose turn is next, if that of a `newcomer` has a waiter too.
    fn next_line(&self, newcomer: Option<usize>) -> Option<usize> {
        let waits = |line: &usize| newcomer == Some(*line) || !self.lines[*line].waiting.is_empty();
        let mut lines = LINES.into_iter().filter(waits);
        (lines.clone().find(|line| self.streaks[*line] < STREAK)).or(lines.next_back())
    }

    /// Every waiter, beginning with the head.
    fn iter(&self) -> impl DoubleEndedIterator<Item = (Place, &Waiter)> {
        let next = self.next_line(None);
        let others = LINES.into_iter().filter(move |line| Some(*line) != next);
        next.into_iter().chain(others).flat_map(|line| {
            (self.lines[line].iter()).map(move |(&key, waiter)| (Place { line, key }, waiter))
        })
    }

    fn front(&self) -> [Option<Place>; 2] {
        let mut places = self.iter().map(|(place, _)| place);
        [places.next(), places.next()]
    }

    /// The waker of the caller at `place`, unless it will ask again by `time` anyway.
    fn needed_by(&mut self, place: Option<Place>, time: Duration) -> Option<Waker> {
        let Place { line, key } = place?;
        self.lines[line].waiting.get_mut(&key)?.needed_by(time)
    }

    /// Whether somebody other than `place` could use a turn that ends at `end`. The likeliest are
    /// the last, who came latest, and the next.
    pub(crate) fn has_other_who_can(&self, place: Place, end: Duration) -> bool {
        let mut others = self.iter().filter(|(other, _)| *other != place);
        let likeliest = [others.next(), others.next_back()].into_iter().flatten();
        { likeliest }.any(|(_, other)| other.deadline.is_none_or(|deadline| deadline > end))
    }

    pub(crate) fn head_asked(&mut self) {
        self.untaken_since = None;
    }

    /// The head has not taken a turn that is due. Returns how much longer it has, or `None` once
    /// those before `place` have been passed.
    pub(crate) fn grace(
        &mut self,
        place: Place,
        now: Duration,
        wakers: &mut Wakers,
    ) -> Option<Duration> {
        // It counts from here, not from the turn: the clock may have only just leapt.
        let since = *self.untaken_since.get_or_insert(now);
        let left = GRACE
            .checked_sub(now.saturating_sub(since))
            .filter(|left| !left.is_zero());
        if left.is_none() {
            self.pass_those_before(place, wakers);
        }
        left
    }

    /// How long after the next turn the caller at `place` looks in. It expects its own turn `rest`
    /// after that one, and has `waited` so far.
    pub(crate) fn look_in(&self, place: Place, rest: Duration, waited: Duration) -> Duration {
        let is_new = !self.lines[place.line].waiting.contains_key(&place.key);
        let is_last = || self.iter().next_back().is_some_and(|it| it.0 == place);
        match is_new || self.front().contains(&Some(place)) || is_last() {
            true => LOOK_IN,
            false => rest.min(waited.saturating_mul(3)).max(LOOK_IN),
        }
    }

    pub(crate) fn stand(&mut self, place: Place, waiter: Waiter, wakers: &mut Wakers) {
        if self.len() == 0 {
            self.foretold = Duration::ZERO;
        }
        self.cost += u128::from(weight(waiter.want.cost));
        self.watched += usize::from(waiter.is_watched);
        let replaced = self.lines[place.line].insert(place.key, waiter);
        wakers.replaced = replaced.map(|old| self.forget(old));
    }

    /// The caller gives up, or takes a turn of this `cost`.
    pub(crate) fn leave(&mut self, place: Place, cost: Option<u64>, wakers: &mut Wakers) {
        if self.len() == 0 {
            return;
        }
        let was_head = self.ahead_of(place) == 0;
        wakers.replaced = self.remove(place);
        let has_new_head = was_head && wakers.replaced.is_some();
        if let Some(cost) = cost {
            self.lines[place.line].charge(place.key, cost);
            let lower = &self.lines[place.line + 1..];
            let passes_over = lower.iter().any(|it| !it.waiting.is_empty());
            let streak = self.streaks[place.line].saturating_add(1);
            self.streaks[..=place.line].fill(0);
            self.streaks[place.line] = if passes_over { streak } else { 0 };
        }
        if has_new_head {
            wakers.front[0] = self.needed_by(self.front()[0], Duration::ZERO);
            self.untaken_since = None;
        }
    }

    /// Counts what the turn that was taken from `place` really cost.
    pub(crate) fn correct(&mut self, place: Place, estimate: u64, actual: u64) {
        self.lines[place.line].correct(place.key, estimate, actual);
    }

    /// They are woken, so those that are still polled ask again at once.
    fn pass_those_before(&mut self, place: Place, wakers: &mut Wakers) {
        while let (1.., [Some(head), _]) = (self.ahead_of(place), self.front()) {
            wakers.add(self.remove(head));
        }
    }

    /// Wakes the head if it would sleep through the next turn or `recheck`, and the second if it would not
    /// notice that the head has left it untaken.
    pub(crate) fn wake_front(&mut self, turn: Duration, recheck: Duration, wakers: &mut Wakers) {
        let times = [turn.min(recheck), turn.saturating_add(LOOK_IN)];
        for ((place, time), woken) in self.front().into_iter().zip(times).zip(&mut wakers.front) {
            if woken.is_none() {
                *woken = self.needed_by(place, time);
            }
        }
    }

    /// Their waits have grown, and they show them. The queue is now expected to `end` then.
    ///
    /// A queue twice as long sees twice the slowdowns, so waking all of it for each would be
    /// quadratic. One who is not woken still asks again by the turn that it was told.
    pub(crate) fn wake_watched(&mut self, end: Duration, now: Duration, wakers: &mut Wakers) {
        let mut told = FRONT;
        if end.saturating_sub(self.foretold) > self.foretold.saturating_sub(now) / NOTICEABLE {
            (self.foretold, told) = (end, self.len());
        }
        let front = (self.lines.iter_mut().flat_map(|it| it.waiting.values_mut())).take(told);
        let unwoken = front
            .filter(|waiter| waiter.is_watched)
            .take(self.watched)
            .filter_map(|it| it.needed_by(Duration::ZERO));
        wakers.others.extend(unwoken);
    }

    fn remove(&mut self, place: Place) -> Option<Waker> {
        let removed = self.lines[place.line].remove(place.key);
        removed.map(|old| self.forget(old))
    }

    fn forget(&mut self, waiter: Waiter) -> Waker {
        self.cost -= u128::from(weight(waiter.want.cost));
        self.watched -= usize::from(waiter.is_watched);
        waiter.waker
    }
}
