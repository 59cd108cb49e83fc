//! A member's part of a limit on attempts at once.
//!
//! Slots are whole, and there may be fewer than members, so they are claimed. A member fills a new
//! claim only once the store's sum has shown that it fits, and lowers one only once it is empty. So
//! while they are in touch, the members never run more than the limit between them.

use std::time::Duration;

use super::format::Levels;

/// A member that has had more than an equal part for this long gives it up if another is short...
const TENURE: Duration = Duration::from_secs(1);
/// ...and leaves it free for this long. That takes a post to say, one for the other to hear, and one
/// for it to claim, so with less the same member could miss it every time.
const YIELD: Duration = Duration::from_millis(450);
/// Slots that were seen to fit are kept for this long if the claims add up to too much. Two may claim
/// the same free one, and the later withdraws. If the holders made room as well, all would claim again
/// in the same order, and the same member could lose every time.
const CONTEST: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(super) struct Slots {
    /// The fleet's limit, and how many of them this member may fill.
    permit: Option<(u64, u64)>,
    /// What the post that is on its way asks for.
    asked: u64,
    over_since: Option<Duration>,
    yields_until: Duration,
    keeps_until: Duration,
}

/// A member's attempts and callers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    pub(super) running: u64,
    pub(super) waiting: u64,
}

impl Slots {
    pub(super) fn limit(&self) -> Option<u64> {
        self.permit.map(|(limit, _)| limit)
    }

    pub(super) fn permit(&self) -> Option<u64> {
        self.permit.map(|(_, permit)| permit)
    }

    /// A limit that is new begins with a permit of `first`.
    pub(super) fn set_limit(&mut self, limit: Option<u64>, first: impl FnOnce(u64) -> u64) {
        if limit != self.limit() {
            self.keeps_until = Duration::ZERO;
        }
        self.permit = limit.map(|limit| (limit, self.permit().unwrap_or_else(|| first(limit))));
    }

    /// The levels `claimed` and `short` for a post.
    pub(super) fn claim(&mut self, demand: Demand, others: &Levels, now: Duration) -> (u64, bool) {
        let Some((limit, permit)) = &mut self.permit else {
            self.asked = demand.running;
            return (demand.running, false);
        };
        let (needed, equal) = (
            demand.running + demand.waiting,
            *limit / (others.calling + 1),
        );
        self.over_since = (*permit > equal).then(|| self.over_since.unwrap_or(now));
        let has_had_its_turn =
            (self.over_since).is_some_and(|since| now.saturating_sub(since) >= TENURE);
        // It yields until its attempts have ended, and the slot is really free.
        if others.short > 0 && has_had_its_turn || now < self.yields_until && demand.running > equal
        {
            self.yields_until = now.saturating_add(YIELD);
        }
        let wanted = match others.short {
            _ if now < self.yields_until => needed.min(equal),
            // Slots in hand spare a caller the wait for an exchange.
            0 => needed.max(*limit / (others.members + 1)),
            _ => needed.min(equal + 1),
        };
        let kept = if now < self.keeps_until { *permit } else { 0 };
        self.asked = wanted.min(limit.saturating_sub(others.claimed).max(kept));
        *permit = self.asked.min(*permit);
        let is_short = needed > self.asked && self.asked <= equal;
        (self.asked.max(demand.running), is_short)
    }

    /// `others` is what the rest had claimed when the post arrived.
    pub(super) fn hear(&mut self, others: u64, now: Duration) {
        if let Some((limit, permit)) = &mut self.permit {
            let room = limit.saturating_sub(others);
            *permit = self.asked.min(room).max(*permit);
            if *permit <= room {
                self.keeps_until = now.saturating_add(CONTEST);
            }
        }
    }

    /// With nobody to ask, it takes an equal part, and at least one.
    pub(super) fn go_alone(&mut self, members: u64) {
        self.keeps_until = Duration::ZERO;
        if let Some((limit, permit)) = &mut self.permit {
            *permit = (*limit / members).max(1);
        }
    }
}

#[cfg(test)]
mod tests;
