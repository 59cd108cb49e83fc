//! The quotas that the server has told of.
//!
//! Each is mirrored by a bucket that attempts draw on as they begin. A reply is old by the time it
//! arrives, so it only bounds the mirror: no more is left than it says, and no less than that
//! minus all that it may not have counted.

use std::time::Duration;

use backoff_core::gate::Quota;

use crate::seconds::{after, between};
use crate::usage::{Unit, Usage};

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
const REPEATS: u32 = 2;

/// A quota in a reply, and how things stood when that came.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Reading {
    pub(crate) quota: Quota,
    /// The attempts in flight, which it may not have counted.
    pub(crate) in_flight: Usage,
    /// The seconds in which nearly all attempts end, and so how old it may be.
    pub(crate) call_time: f64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Quotas(Vec<Mirror>);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Mirror {
    quota: Quota,
    heard: Duration,
    call_time: f64,
    refill: Refill,
    level: f64,
    at: Duration,
    /// What was let through in about the time of a call, up to `last_taken`.
    recent: f64,
    last_taken: Duration,
    /// How often `remaining` was repeated, and how many repeats the attempts that were in flight
    /// when it was first heard could explain.
    repeats: u32,
    explained: u32,
    /// Whether the server rejected something while it said that nothing was left, or while it was
    /// not believed.
    confirmed: bool,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Refill {
    /// So much a second.
    Steady(f64),
    At(Duration),
}

impl Reading {
    /// One with nothing in flight.
    pub(crate) const fn of(quota: Quota) -> Self {
        Self {
            quota,
            in_flight: Usage::NONE,
            call_time: 0.0,
        }
    }
}

impl Quotas {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn forget_stale(&mut self, now: Duration) {
        self.0.retain(|mirror| !mirror.is_stale(now));
    }

    pub(super) fn hear(&mut self, reading: &Reading, now: Duration) {
        let quota = reading.quota;
        let (Some(remaining), Some(refill)) = (quota.remaining(), Refill::of(&quota, now)) else {
            return;
        };
        let known = self.0.iter().position(|it| it.quota.is_same_limit(&quota));
        let fresh = Mirror {
            quota,
            heard: now,
            call_time: reading.call_time,
            refill,
            level: remaining.saturating_sub(reading.in_flight.get(unit(&quota))) as f64,
            at: now,
            recent: 0.0,
            last_taken: now,
            repeats: 0,
            explained: reading.in_flight.requests.try_into().unwrap_or(u32::MAX),
            confirmed: false,
        };
        let mirror = match known.map(|index| self.0.remove(index)) {
            Some(old) => old.updated(fresh),
            None => fresh,
        };
        if self.0.len() >= MOST {
            self.0.remove(0);
        }
        self.0.push(mirror);
    }

    pub(super) fn rejected(&mut self) {
        for mirror in &mut self.0 {
            mirror.confirmed |= mirror.quota.remaining() == Some(0) || mirror.is_contradicted();
        }
    }

    /// When `own` fits, after `before`.
    pub(super) fn turn(&self, before: Usage, own: Usage, in_flight: u64) -> Duration {
        let turns = self.obeyed().map(|it| it.turn(before, own, in_flight));
        turns.max().unwrap_or_default()
    }

    /// When there is room again, if the server said that a quota is spent for longer than usual.
    pub(super) fn spent_until(&self, own: Usage) -> Option<Duration> {
        let binding = self.obeyed().filter(|it| it.weight(own) > 0.0);
        binding.filter_map(Mirror::spent_until).max()
    }

    /// The slowest steady refill.
    pub(super) fn pace(&self, of: Unit) -> Option<f64> {
        let obeyed = self.obeyed().filter(|it| unit(&it.quota) == of);
        obeyed.filter_map(Mirror::rate).reduce(f64::min)
    }

    pub(super) fn take(&mut self, usage: Usage, now: Duration) {
        for mirror in &mut self.0 {
            let (weight, fades_in) = (mirror.weight(usage), mirror.call_time.max(RESERVE));
            mirror.recent *= (-between(mirror.last_taken, now) / fades_in).exp();
            mirror.refill_to(now);
            mirror.level = (mirror.level - weight).max(0.0);
            mirror.recent += weight;
            mirror.last_taken = mirror.at;
        }
    }

    pub(super) fn give_back(&mut self, usage: Usage) {
        for mirror in &mut self.0 {
            mirror.level += mirror.weight(usage);
        }
    }

    fn obeyed(&self) -> impl Iterator<Item = &Mirror> {
        self.0.iter().filter(|it| !it.is_contradicted())
    }
}

fn unit(quota: &Quota) -> Unit {
    match quota.is_cost() {
        true => Unit::Cost,
        false => Unit::Requests,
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

    /// An attempt that could never fit is the server's to refuse, and weighs nothing.
    fn weight(&self, usage: Usage) -> f64 {
        match self.quota.is_cost() && usage.mean_cost() as f64 > self.limit() {
            true => 0.0,
            false => (usage.get(unit(&self.quota)) as f64).min(self.limit()),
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
            (_, Refill::Steady(_)) => self.explained.saturating_add(REPEATS).saturating_mul(2),
        };
        self.repeats > bearable && !self.confirmed
    }

    fn turn(&self, before: Usage, own: Usage, in_flight: u64) -> Duration {
        let weight = self.weight(own);
        if weight == 0.0 {
            return Duration::ZERO;
        }
        let all = self.has(before.get(unit(&self.quota)) as f64 + weight);
        self.spent_until().unwrap_or(match self.refill {
            // Those in flight may have taken the last of a window, and their replies will say.
            Refill::At(_) if in_flight > 0 || before != Usage::NONE => {
                all.min(after(self.heard, STALE))
            }
            _ if self.is_stale(self.has(weight)) => Duration::ZERO,
            _ => all,
        })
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
            Refill::At(reset) if weight > self.limit() => reset.saturating_add(self.window()),
            Refill::At(reset) if weight > self.level => reset,
            Refill::At(_) => Duration::ZERO,
        }
    }

    /// A guess will do, since the next reply gives the real end of a new window.
    fn window(&self) -> Duration {
        self.quota.window().unwrap_or(Duration::from_secs(1))
    }

    fn refill_to(&mut self, now: Duration) {
        match self.refill {
            Refill::Steady(rate) => self.level += rate * between(self.at, now),
            Refill::At(reset) if reset <= now => {
                (self.level, self.refill) =
                    (f64::MAX, Refill::At(now.saturating_add(self.window())));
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
