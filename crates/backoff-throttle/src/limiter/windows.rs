//! What was spent of the known limits, as a sliding log for each.
//!
//! A server's bucket, fixed window or sliding window of the same size accepts whatever these do.

use std::collections::VecDeque;
use std::time::Duration;

use crate::limits::Limits;
use crate::usage::{Unit, Usage};

/// Once a log has this many entries, their times are rounded up to this many parts of the period.
/// That bounds its size, and leaves under 1% of the limit unused.
const PARTS: u64 = 128;
/// In a fleet, a limit that no process has named for its period and this long is forgotten.
const UNNAMED: Nanos = 60_000_000_000;

/// A fleet's requests reach the server over different paths. So each counts for this part of the
/// period longer, but no longer than `SKEW`.
const SKEW_PART: u64 = 100;
const SKEW: Nanos = 50_000_000;

/// Callers whose spending is spread may use one part in this many of a limit at once.
const BURST_PART: u64 = 4;
/// A limit over a longer period is not spread: its turns could be minutes apart with most of it unspent.
const LONGEST_SPREAD: Nanos = 60_000_000_000;
/// They may be this late for a turn, and none is lost.
const SLACK: Nanos = 10_000_000;

type Nanos = u64;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Windows {
    now: Nanos,
    pub(crate) is_shared: bool,
    all: Vec<Window>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Window {
    unit: Unit,
    limit: u64,
    period: Nanos,
    named: Nanos,
    /// When each amount comes back, the soonest first.
    spent: VecDeque<(Nanos, u64)>,
    /// When the latest spending was due, had it been spread, and what has been given back unspent.
    #[cfg_attr(feature = "serde", serde(default))]
    paced: Nanos,
    #[cfg_attr(feature = "serde", serde(default))]
    refunded: u64,
}

impl Windows {
    pub(crate) fn advance(&mut self, elapsed: Duration) {
        let now = self.now.saturating_add(nanos(elapsed));
        self.now = now;
        self.all.retain_mut(|window| {
            let ended = window.spent.partition_point(|(ends, _)| *ends <= now);
            window.spent.drain(..ended);
            now.saturating_sub(window.named) <= window.period.saturating_add(UNNAMED)
        });
    }

    /// Enforces these too. One that has only a new amount keeps what was spent of it.
    pub(crate) fn name(&mut self, limits: &Limits) {
        for (unit, allowance) in limits.allowances() {
            let now = self.now;
            let window = self.window(unit, nanos(allowance.period));
            (window.limit, window.named) = (allowance.amount, now);
        }
    }

    /// Enforces `limits` in place of `earlier`. One of a new period counts what the longest old one in
    /// its unit remembers. Those that other processes have named stay.
    pub(crate) fn replace(&mut self, earlier: &Limits, limits: &Limits) {
        let is_replaced = |window: &Window| {
            let mut named = earlier.allowances().chain(limits.allowances());
            named.any(|(unit, it)| (unit, nanos(it.period)) == (window.unit, window.period))
        };
        let (old, others): (Vec<_>, _) = std::mem::take(&mut self.all)
            .into_iter()
            .partition(is_replaced);
        let now = self.now;
        self.name(limits);
        for new in &mut self.all {
            let of_its_unit = old.iter().filter(|it| it.unit == new.unit);
            if let Some(old) = of_its_unit.max_by_key(|it| (it.period == new.period, it.period)) {
                let moved = |(ends, amount): &(Nanos, u64)| {
                    let ends = ends.saturating_add(new.period).saturating_sub(old.period);
                    (ends > now).then_some((ends, *amount))
                };
                (new.spent, new.paced) = (old.spent.iter().filter_map(moved).collect(), old.paced);
            }
        }
        self.all.extend(others);
    }

    /// How long `own` waits after `before`, if only part of a limit may be spent at once. The rest is
    /// spread evenly over the time until more comes back, so that there is always a turn soon.
    pub(crate) fn spread(&self, before: Usage, own: Usage) -> Duration {
        let wait = |window: &Window| {
            let limit = window.limit.max(1);
            let amounts = window.spent.iter().map(|(_, amount)| (*amount).min(limit));
            let used = amounts.fold(0, u64::saturating_add);
            let all = window.needed(before, own);
            let over = used.saturating_add(all).saturating_sub(limit / BURST_PART);
            let wanted = all.min(over).saturating_sub(window.refunded);
            if wanted == 0 || used == 0 || window.period > LONGEST_SPREAD {
                return 0;
            }
            let mut room = limit.saturating_sub(used).saturating_add(wanted);
            let mut gap = share(window.period, wanted, limit);
            for (ends, amount) in &window.spent {
                gap = gap.max(share(ends.saturating_sub(window.paced), wanted, room));
                room = room.saturating_add(*amount);
            }
            window.paced.saturating_add(gap).saturating_sub(self.now)
        };
        Duration::from_nanos(self.all.iter().map(wait).max().unwrap_or(0))
    }

    /// How long until `own` fits, after `before`. If it could never fit, it takes a whole period.
    pub(crate) fn wait(&self, before: Usage, own: Usage) -> Duration {
        let wait = |window: &Window| {
            let limit = window.limit.max(1);
            let wanted = window.needed(before, own);
            let periods = wanted.saturating_sub(1) / limit;
            let mut room = Some(limit - (wanted - periods * limit));
            let in_the_way = window.spent.iter().rev().find(|(_, amount)| {
                room = room.and_then(|room| room.checked_sub((*amount).min(limit)));
                room.is_none()
            });
            let first = in_the_way.map_or(0, |(ends, _)| ends.saturating_sub(self.now));
            first.saturating_add(window.period.saturating_mul(periods))
        };
        Duration::from_nanos(self.all.iter().map(wait).max().unwrap_or(0))
    }

    pub(crate) fn take(&mut self, usage: Usage, ago: Duration) {
        for window in &mut self.all {
            let (Some(mut ends), amount @ 1..) = (
                window.ends(ago, self.now, self.is_shared),
                usage.get(window.unit),
            ) else {
                continue;
            };
            window.pace(amount, self.now.saturating_sub(nanos(ago)));
            if window.spent.len() as u64 >= PARTS {
                let part = window.period.div_ceil(PARTS).max(1);
                ends = ends.div_ceil(part).saturating_mul(part);
            }
            match window.spent.binary_search_by_key(&ends, |(ends, _)| *ends) {
                Ok(at) => window.spent[at].1 = window.spent[at].1.saturating_add(amount),
                Err(at) => window.spent.insert(at, (ends, amount)),
            }
        }
    }

    /// Takes what will be spent `within` that time.
    pub(crate) fn reserve(&mut self, usage: Usage, within: Duration) {
        let now = self.now;
        self.now = now.saturating_add(nanos(within));
        self.take(usage, Duration::ZERO);
        self.now = now;
    }

    pub(crate) fn give_back(&mut self, usage: Usage, ago: Duration) {
        for window in &mut self.all {
            let Some(ends) = window.ends(ago, self.now, self.is_shared) else {
                continue;
            };
            // Its time may have been rounded, or in a fleet have been reckoned from another reading.
            let skew = window.skew(self.is_shared);
            let latest = ends.saturating_add(skew + window.period.div_ceil(PARTS));
            let is_near = |its: &Nanos| (ends.saturating_sub(skew)..=latest).contains(its);
            let mut left = usage.get(window.unit);
            for (_, amount) in window.spent.iter_mut().filter(|(its, _)| is_near(its)) {
                (*amount, left) = (amount.saturating_sub(left), left.saturating_sub(*amount));
            }
            window.refunded = (window.refunded).saturating_add(usage.get(window.unit) - left);
        }
    }

    /// Takes each of `other`'s logs that has more in it.
    pub(crate) fn restore(&mut self, other: &Self) {
        let total = |it: &Window| it.spent.iter().map(|it| u128::from(it.1)).sum::<u128>();
        for theirs in &other.all {
            let now = self.now;
            let window = self.window(theirs.unit, theirs.period);
            if total(theirs) > total(window) {
                let shift = |ends: Nanos| now.saturating_add(ends.saturating_sub(other.now));
                window.spent = theirs.spent.iter().map(|it| (shift(it.0), it.1)).collect();
            }
            window.limit = window.limit.min(theirs.limit);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.iter().all(|window| window.spent.is_empty())
    }

    pub(crate) fn periods(&self) -> impl Iterator<Item = Duration> {
        self.all.iter().map(|it| Duration::from_nanos(it.period))
    }

    /// The slowest, in that unit a second.
    pub(crate) fn pace(&self, unit: Unit) -> Option<f64> {
        let pace = |it: &Window| it.limit as f64 / Duration::from_nanos(it.period).as_secs_f64();
        let windows = self.all.iter().filter(|it| it.unit == unit);
        windows.map(pace).reduce(f64::min)
    }

    fn window(&mut self, unit: Unit, period: Nanos) -> &mut Window {
        let known = (self.all.iter()).position(|it| (it.unit, it.period) == (unit, period));
        let at = known.unwrap_or_else(|| {
            self.all.push(Window {
                unit,
                limit: u64::MAX,
                period,
                named: self.now,
                spent: VecDeque::new(),
                paced: 0,
                refunded: 0,
            });
            self.all.len() - 1
        });
        &mut self.all[at]
    }
}

impl Window {
    /// What `own` and those `before` it use of it. No attempt takes more than a whole period.
    fn needed(&self, before: Usage, own: Usage) -> u64 {
        let before = (before.get(self.unit)).min(before.requests.saturating_mul(self.limit));
        before.saturating_add(own.get(self.unit).min(self.limit.max(1)))
    }

    fn pace(&mut self, amount: u64, at: Nanos) {
        let credit = amount.min(self.refunded);
        self.refunded -= credit;
        let time_for = |amount: u64| share(self.period, amount, self.limit.max(1));
        // The time that was spent waiting for a refund is not lost either.
        let earliest = at.saturating_sub(SLACK.saturating_add(time_for(credit)));
        let due = self.paced.saturating_add(time_for(amount - credit));
        self.paced = self.paced.max(due.clamp(earliest, at));
    }

    fn skew(&self, is_shared: bool) -> Nanos {
        u64::from(is_shared) * SKEW.min(self.period / SKEW_PART)
    }

    /// When what was spent so long ago comes back, unless it has.
    fn ends(&self, ago: Duration, now: Nanos, is_shared: bool) -> Option<Nanos> {
        let left = self
            .period
            .saturating_add(self.skew(is_shared))
            .saturating_sub(nanos(ago));
        (left > 0).then(|| now.saturating_add(left))
    }
}

fn nanos(span: Duration) -> Nanos {
    span.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

fn share(time: Nanos, part: u64, whole: u64) -> Nanos {
    let share = u128::from(time) * u128::from(part) / u128::from(whole);
    share.try_into().unwrap_or(Nanos::MAX)
}
