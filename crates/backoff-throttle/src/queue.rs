//! Whose turn is next: first come, first served.
//!
//! The head sleeps until its turn, and is woken if that comes sooner, so a turn wakes few callers
//! however many wait.
//!
//! A future can stop being polled without being dropped, as in a buffered stream whose consumer is
//! busy. If that consumer is waiting here too, a strict queue would deadlock. So the others look in,
//! and pass those who leave a turn untaken. The second and the last in the queue do so within seconds
//! of each turn. The rest do so by their own expected turn, and sooner while they are new, since
//! that is when they know least.

use std::collections::BTreeMap;
use std::task::Waker;
use std::time::Duration;

use crate::usage::Usage;

/// How long the head may leave its turn untaken.
const GRACE: Duration = Duration::from_secs(1);
/// Nobody looks in sooner than this after the next turn.
const LOOK_IN: Duration = Duration::from_secs(3);
/// This many at the front are told of every delay.
const FRONT: usize = 256;
/// The rest are told once the queue's wait has grown by one part in this many.
const NOTICEABLE: u32 = 8;

/// Earlier callers have lower places. One that was passed keeps its place for when it returns.
pub(crate) type Place = u64;

#[derive(Debug, Default)]
pub(crate) struct Queue {
    waiting: BTreeMap<Place, Waiter>,
    places_given: Place,
    /// What all the waiters cost.
    cost: u128,
    watched: usize,
    /// When the queue was expected to end, the last time that all of it was told.
    foretold: Duration,
    /// When a turn was first seen untaken, if the head has not been heard from since.
    untaken_since: Option<Duration>,
}

#[derive(Debug)]
pub(crate) struct Waiter {
    pub(crate) waker: Waker,
    pub(crate) cost: u64,
    pub(crate) deadline: Option<Duration>,
    pub(crate) is_watched: bool,
    /// When it will ask again by itself. `None` once it has been woken.
    pub(crate) due: Option<Duration>,
}

/// Waking or dropping a waker runs an executor's code, which may come back to the throttle, so
/// both are put off until the lock is released.
#[derive(Default)]
pub(crate) struct Wakers {
    front: [Option<Waker>; 2],
    others: Vec<Waker>,
    replaced: Option<Waker>,
}

impl Wakers {
    pub(crate) fn add(&mut self, waker: Option<Waker>) {
        self.others.extend(waker);
    }

    /// A waker is another caller's, so its panic is not this one's to suffer.
    pub(crate) fn wake(self) {
        for waker in self
            .others
            .into_iter()
            .chain(self.front.into_iter().flatten())
        {
            _ = std::panic::catch_unwind(|| waker.wake());
        }
    }
}

impl Waiter {
    /// Its waker, unless it will ask again by `time` anyway.
    fn needed_by(&mut self, time: Duration) -> Option<Waker> {
        self.due.take_if(|due| *due > time)?;
        Some(self.waker.clone())
    }

    /// A cost that no limit could hold waits for nothing.
    fn weight(&self) -> u128 {
        u32::try_from(self.cost).unwrap_or(0).into()
    }
}

impl Queue {
    pub(crate) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(crate) fn next_place(&mut self) -> Place {
        self.places_given += 1;
        self.places_given
    }

    pub(crate) fn head_cost(&self) -> Option<u64> {
        self.waiting.values().next().map(|head| head.cost)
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

    /// How many are before `place`. It is exact for the first two and the last. For the others it
    /// takes the places that were given up to be spread evenly.
    fn ahead_of(&self, place: Place) -> usize {
        let mut before = self.waiting.range(..place).map(|(place, _)| *place);
        let (Some(head), Some(_)) = (before.next(), before.next()) else {
            return self.waiting.range(..place).take(1).count();
        };
        let others = self.len() - usize::from(self.waiting.contains_key(&place));
        let last = self
            .waiting
            .keys()
            .next_back()
            .map_or(place, |last| place.max(*last));
        let estimate = others as f64 * (place - head) as f64 / (last - head) as f64;
        (estimate.round() as usize).max(2)
    }

    /// Whether somebody other than `place` could use a turn that ends at `end`. The likeliest are
    /// the last, who came latest, and the next.
    pub(crate) fn has_other_who_can(&self, place: Place, end: Duration) -> bool {
        let mut others = self.waiting.iter().filter(|(other, _)| **other != place);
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
        let is_second = self.waiting.range(..place).nth(1).is_none();
        match self.waiting.keys().next_back() {
            Some(last) if place < *last && !is_second => {
                rest.min(waited.saturating_mul(3)).max(LOOK_IN)
            }
            _ => LOOK_IN,
        }
    }

    pub(crate) fn stand(&mut self, place: Place, waiter: Waiter, wakers: &mut Wakers) {
        if self.waiting.is_empty() {
            self.foretold = Duration::ZERO;
        }
        self.cost += waiter.weight();
        self.watched += usize::from(waiter.is_watched);
        wakers.replaced = self
            .waiting
            .insert(place, waiter)
            .map(|old| self.forget(old));
    }

    pub(crate) fn leave(&mut self, place: Place, wakers: &mut Wakers) {
        wakers.replaced = self.waiting.remove(&place).map(|old| self.forget(old));
        if let Some(mut head) = self
            .waiting
            .first_entry()
            .filter(|head| *head.key() > place)
        {
            wakers.front[0] = head.get_mut().needed_by(Duration::ZERO);
            self.untaken_since = None;
        } else if self.waiting.is_empty() {
            self.untaken_since = None;
        }
    }

    /// They are woken, so those that are still polled ask again at once.
    fn pass_those_before(&mut self, place: Place, wakers: &mut Wakers) {
        let rest = self.waiting.split_off(&place);
        let passed = std::mem::replace(&mut self.waiting, rest);
        wakers
            .others
            .extend(passed.into_values().map(|old| self.forget(old)));
    }

    /// Wakes the head if it would sleep through the next turn or `recheck`, and the second if it would not
    /// notice that the head has left it untaken.
    pub(crate) fn wake_front(&mut self, turn: Duration, recheck: Duration, wakers: &mut Wakers) {
        let times = [turn.min(recheck), turn.saturating_add(LOOK_IN)];
        for ((waiter, time), woken) in self.waiting.values_mut().zip(times).zip(&mut wakers.front) {
            if woken.is_none() {
                *woken = waiter.needed_by(time);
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
        let front = self.waiting.values_mut().take(told);
        let unwoken = front
            .filter(|waiter| waiter.is_watched)
            .take(self.watched)
            .filter_map(|it| it.needed_by(Duration::ZERO));
        wakers.others.extend(unwoken);
    }

    fn forget(&mut self, waiter: Waiter) -> Waker {
        self.cost -= waiter.weight();
        self.watched -= usize::from(waiter.is_watched);
        waiter.waker
    }
}
