//! How a fleet shares a limit on attempts at once.
//!
//! Each process that wants slots has an equal part. What is left over, which is all of them if there
//! are fewer than processes, goes round in the order of waiting.

use std::time::Duration;

use super::entry::{Demand, LATEST, LEASE, SOONEST};

/// The milliseconds for which a process may go on using a slot that another waits for. A slot is
/// idle for a moment each time it changes hands.
const SLICE: u64 = 1000;

/// One process's slots.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Claim {
    /// The fleet's limit as it was given there, or zero.
    pub(super) limit: u64,
    pub(super) in_flight: u64,
    /// How many it may fill. It has more in flight if it has just had to give some up.
    pub(super) held: u64,
    pub(super) wanted: u64,
    /// When it began to want more, or its slots last changed.
    pub(super) since: u64,
}

/// Renews a claim. Returns its slots if there is a limit, and how soon to ask for more.
pub(super) fn allot<'a>(
    own: &mut Claim,
    demand: &Demand,
    limit: Option<usize>,
    others: impl Iterator<Item = &'a Claim> + Clone,
    now: u64,
) -> (Option<u64>, Duration) {
    let old = *own;
    let wanted = (demand.in_flight.saturating_add(demand.waiting)).max(demand.peak);
    *own = Claim {
        limit: limit.unwrap_or(0) as u64,
        in_flight: demand.in_flight,
        held: 0,
        wanted,
        since: if old.wanted == 0 { now } else { old.since },
    };
    let mut limits = std::iter::once(own.limit).chain(others.clone().map(|it| it.limit));
    let Some(limit) = limits.find(|limit| *limit > 0) else {
        return (None, Duration::ZERO);
    };

    let rivals = 1 + others.clone().filter(|it| it.wanted > 0).count() as u64;
    let (part, most) = (limit / rivals, limit.div_ceil(rivals));
    let had_its_slice = old.held > part && now >= old.since.saturating_add(SLICE);
    let lacks = |it: &Claim| {
        it.wanted
            .min(most)
            .saturating_sub(it.held.max(it.in_flight))
    };
    let ahead =
        (others.clone()).filter(|it| lacks(it) > 0 && (had_its_slice || it.since < own.since));
    let taken = others.map(|it| it.held.max(it.in_flight));
    let free = taken.fold(limit, u64::saturating_sub);
    let unclaimed = ahead.clone().map(lacks).fold(free, u64::saturating_sub);
    let kept = part.max(if had_its_slice { 0 } else { old.held });
    let place = ahead.count().try_into().unwrap_or(u32::MAX);

    own.held = unclaimed.max(kept).min(free).min(wanted);
    if own.held != old.held {
        own.since = now;
    }
    let asks_in = match own.held {
        held if held == wanted => Duration::ZERO,
        held if held >= most => LEASE,
        _ => SOONEST
            .saturating_mul(place)
            .saturating_add(SOONEST)
            .min(LATEST),
    };
    (Some(own.held), asks_in)
}
