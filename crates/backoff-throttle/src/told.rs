//! The quotas that the server has told of.
//!
//! Each is mirrored by a bucket that attempts draw on as they begin. A reply is old by the time it
//! arrives, so it only bounds the mirror: no more is left than it says, and no less than that
//! minus all that it may not have counted.

use std::time::Duration;

use super::seconds::{after, between};
use super::traffic::Traffic;
use backoff_core::gate::Quota;

const MOST: usize = 16;
/// A quota is forgotten after this many seconds without news, unless the server said that it is spent
/// for longer. Only its own word holds callers that long, and never the mirror's reckoning.
const STALE: f64 = 65.0;
/// A quota that claims to be spent for over a day is not believed. If it is right, a rejection says so.
const LONGEST_SPENT: f64 = 86_400.0;
/// Attempts reach the server unevenly, so this many seconds' worth is left unspent.
const RESERVE: f64 = 0.1;
/// A steady user of a bucket always finds the same left in it, as does the reader of a stale
/// header. After this many repeats the mirror keeps more back, to tell them apart.
const REPEATS: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Told(Vec<Mirror>, Rivals);

/// How many other processes draw on the same quotas. Each is taken to spend as much as this one.
type Rivals = f64;

#[derive(Debug)]
struct Mirror {
    quota: Quota,
    heard: Duration,
    rivals: Rivals,
    refill: Refill,
    level: f64,
    at: Duration,
    /// What was let through in about the time of a call, up to `last_taken`.
    recent: f64,
    last_taken: Duration,
    /// How often `remaining` was repeated, and how many repeats the attempts that were running
    /// when it was first heard could explain.
    repeats: usize,
    explained: usize,
    /// Whether the server rejected something while it said that nothing was left, or while it was
    /// not believed.
    confirmed: bool,
}

#[derive(Clone, Copy, Debug)]
enum Refill {
    /// So much a second.
    Steady(f64),
    At(Duration),
}

impl Told {
    pub(super) fn share_with(&mut self, rivals: Rivals) {
        self.1 = rivals;
        self.0.iter_mut().for_each(|mirror| mirror.rivals = rivals);
    }

    pub(super) fn is_empty(&self, now: Duration) -> bool {
        self.0.iter().all(|mirror| mirror.is_stale(now))
    }

    pub(super) fn forget_stale(&mut self, now: Duration) {
        self.0.retain(|mirror| !mirror.is_stale(now));
    }

    pub(super) fn hear(&mut self, quota: &Quota, traffic: &Traffic, now: Duration) {
        let (Some(remaining), Some(refill)) = (quota.remaining(), Refill::of(quota, now)) else {
            return;
        };
        let running = match quota.is_cost() {
            true => traffic.running_cost(),
            false => traffic.running() as f64,
        };
        self.forget_stale(now);
        let known = self.0.iter().position(|it| it.quota.is_same_limit(quota));
        let fresh = Mirror {
            quota: *quota,
            heard: now,
            rivals: self.1,
            refill,
            level: (remaining as f64 - running * (1.0 + self.1)).max(0.0),
            at: now,
            recent: 0.0,
            last_taken: now,
            repeats: 0,
            explained: traffic.running(),
            confirmed: false,
        };
        let mirror = match known.map(|index| self.0.remove(index)) {
            Some(old) => old.updated(fresh),
            None => fresh,
        };
        if self.0.len() == MOST {
            self.0.remove(0);
        }
        self.0.push(mirror);
    }

    pub(super) fn rejected(&mut self) {
        for mirror in &mut self.0 {
            mirror.confirmed |= mirror.quota.remaining() == Some(0) || mirror.is_contradicted();
        }
    }

    pub(super) fn turn(&self, cost: u64) -> Duration {
        let turns = self.0.iter().map(|mirror| mirror.turn(mirror.weight(cost)));
        turns.max().unwrap_or_default()
    }

    /// When there is room again, if the server said that a quota is spent for longer than usual.
    pub(super) fn spent_until(&self, cost: u64) -> Option<Duration> {
        let binding = self
            .0
            .iter()
            .filter(|it| it.weight(cost) > 0.0 && !it.is_contradicted());
        binding.filter_map(Mirror::spent_until).max()
    }

    /// Until when an attempt should wait for the replies to those that are running, if they may have
    /// taken the last of a window.
    pub(super) fn awaits_news(&self, cost: u64) -> Option<Duration> {
        let is_drained = |it: &&Mirror| {
            it.rate().is_none() && it.weight(cost) > it.level && !it.is_contradicted()
        };
        let ends = |it: &Mirror| it.has(it.weight(cost)).min(after(it.heard, STALE));
        self.0.iter().filter(is_drained).map(ends).max()
    }

    pub(super) const fn rivals(&self) -> Rivals {
        self.1
    }

    /// When an attempt of this cost may go, with others `ahead` who cost `before` in all.
    pub(super) fn last_turn(&self, ahead: f64, before: f64, cost: u64, now: Duration) -> Duration {
        let last = |mirror: &Mirror| {
            let weight = match mirror.quota.is_cost() {
                true if mirror.could_hold(cost) => before + cost as f64,
                true => before,
                false => ahead + 1.0,
            };
            mirror.has(weight)
        };
        let obeyed = self
            .0
            .iter()
            .filter(|it| !it.is_stale(now) && !it.is_contradicted());
        obeyed.map(last).max().unwrap_or_default()
    }

    /// The slowest steady refill, of cost or of requests.
    pub(super) fn pace(&self, of_cost: bool) -> Option<f64> {
        let obeyed =
            (self.0.iter()).filter(|it| it.quota.is_cost() == of_cost && !it.is_contradicted());
        obeyed.filter_map(Mirror::rate).reduce(f64::min)
    }

    pub(super) fn take(&mut self, cost: u64, call_time: f64, now: Duration) {
        self.forget_stale(now);
        for mirror in &mut self.0 {
            let weight = mirror.weight(cost);
            mirror.recent *= (-between(mirror.last_taken, now) / call_time.max(RESERVE)).exp();
            mirror.refill_to(now);
            mirror.level = (mirror.level - weight).max(0.0);
            mirror.recent += weight;
            mirror.last_taken = mirror.at;
        }
    }

    pub(super) fn give_back(&mut self, cost: u64) {
        for mirror in &mut self.0 {
            mirror.level += mirror.weight(cost);
        }
    }
}

impl Refill {
    /// `None` if the quota does not say, or makes no sense.
    fn of(quota: &Quota, now: Duration) -> Option<Self> {
        let remaining = quota.remaining()?;
        if quota
            .limit()
            .is_some_and(|limit| limit == 0 || remaining > limit)
        {
            return None;
        }
        if let Some(reset) = quota.reset() {
            return Some(Self::At(now.saturating_add(reset)));
        }
        let limit = quota.limit()?;
        let (amount, time) = match quota.window() {
            Some(window) => (limit, window),
            None => (limit - remaining, quota.full_in()?),
        };
        let rate = amount as f64 / time.as_secs_f64();
        rate.is_normal().then_some(Self::Steady(rate))
    }
}

impl Mirror {
    fn limit(&self) -> f64 {
        self.quota.limit().map_or(f64::MAX, |limit| limit as f64)
    }

    fn rate(&self) -> Option<f64> {
        match self.refill {
            Refill::Steady(rate) => Some(rate),
            Refill::At(_) => None,
        }
    }

    /// One that could never fit is the server's to refuse, and weighs nothing.
    fn could_hold(&self, cost: u64) -> bool {
        cost as f64 <= self.limit()
    }

    fn weight(&self, cost: u64) -> f64 {
        match self.quota.is_cost() {
            true if !self.could_hold(cost) => 0.0,
            true => (cost as f64 * (1.0 + self.rivals)).min(self.limit()),
            false => (1.0 + self.rivals).min(self.limit()),
        }
    }

    fn is_stale(&self, now: Duration) -> bool {
        between(self.heard, now) > STALE && self.spent_until().is_none_or(|end| now > end)
    }

    fn spent_until(&self) -> Option<Duration> {
        let more_in = match self.refill {
            Refill::Steady(rate) => rate.recip(),
            Refill::At(_) => self.quota.reset()?.as_secs_f64(),
        };
        let is_long = self.quota.remaining() == Some(0) && more_in > STALE;
        (is_long && more_in <= LONGEST_SPENT).then(|| after(self.heard, more_in))
    }

    /// Whether `remaining` stands still when it should not: at nothing while calls succeed, while
    /// a window is used up, or while the mirror waits for it to rise.
    fn is_contradicted(&self) -> bool {
        let bearable = match (self.quota.remaining(), self.refill) {
            (Some(0), _) => 0,
            (_, Refill::At(_)) => 1,
            (_, Refill::Steady(_)) => 2 * (REPEATS + self.explained),
        };
        self.repeats > bearable && !self.confirmed
    }

    fn turn(&self, weight: f64) -> Duration {
        if weight == 0.0 || self.is_contradicted() {
            return Duration::ZERO;
        }
        let turn = self.has(weight);
        let reckoned = if self.is_stale(turn) {
            Duration::ZERO
        } else {
            turn
        };
        self.spent_until().unwrap_or(reckoned)
    }

    /// When it has `weight` to spare.
    fn has(&self, weight: f64) -> Duration {
        match self.refill {
            Refill::Steady(rate) => {
                let extra = if self.repeats >= REPEATS {
                    1.5 * weight
                } else {
                    0.0
                };
                let reserve =
                    ((rate * RESERVE).max(1.5) + extra).min((self.limit() - weight) / 2.0);
                match weight + reserve.max(0.0) - self.level {
                    short if short > 0.0 => after(self.at, short / rate),
                    _ => Duration::ZERO,
                }
            }
            Refill::At(reset) if weight > self.level => reset,
            Refill::At(_) => Duration::ZERO,
        }
    }

    fn refill_to(&mut self, now: Duration) {
        match self.refill {
            Refill::Steady(rate) => self.level += rate * between(self.at, now),
            Refill::At(reset) if reset <= now => {
                // The next reply gives the real end of the new window.
                let window = self.quota.window().unwrap_or(Duration::from_secs(1));
                (self.level, self.refill) = (f64::MAX, Refill::At(now.saturating_add(window)));
            }
            Refill::At(_) => {}
        }
        (self.level, self.at) = (self.level.min(self.limit()), self.at.max(now));
    }

    fn updated(mut self, fresh: Self) -> Self {
        self.refill_to(fresh.at);
        let most = fresh.quota.remaining().unwrap_or(0) as f64;
        let level = self.level.min(most).max(fresh.level - self.recent);
        let (repeats, explained) = match self.quota.remaining() == fresh.quota.remaining() {
            true => (self.repeats.saturating_add(1), self.explained),
            false => (0, fresh.explained),
        };
        Self {
            level,
            repeats,
            explained,
            recent: self.recent,
            last_taken: self.last_taken,
            confirmed: self.confirmed,
            ..fresh
        }
    }
}

#[cfg(test)]
mod tests;
