//! The permits that a process has in hand, and how many it asks for next.

use std::time::Duration;

use super::entry::{Demand, Grant, HORIZON, LEASE};
use crate::seconds::between;
use crate::usage::Usage;

#[derive(Debug, Default)]
pub(super) struct Lease {
    pub(super) grant: Grant,
    /// When it was granted, and how often the law had cut by then.
    pub(super) from: Duration,
    cuts: u32,
    pub(super) used: Usage,
    /// The attempts that the fleet was told are in flight, and the most that have been since.
    pub(super) in_flight: u64,
    peak: u64,
    /// The attempts of about the last second and their cost, as of the latest.
    recent: [f64; 2],
    pub(super) used_at: Option<Duration>,
    /// The cost of a hedge that found no permit.
    pub(super) spare: Option<u64>,
}

impl Lease {
    pub(super) fn begin(&mut self, grant: Grant, cuts: u32, now: Duration) {
        (self.grant, self.cuts, self.from, self.used) = (grant, cuts, now, Usage::NONE);
    }

    /// When it allows `usage` more, if it does and the law has made no cut since.
    pub(super) fn turn(&self, usage: Usage, cuts: u32, now: Duration) -> Option<Duration> {
        let is_good = now < self.from.saturating_add(LEASE) && cuts == self.cuts;
        let mut permits = self.grant.permits.iter().filter(|_| is_good);
        let (due, _) = permits.find(|(_, all)| all.covers(self.used.plus(usage)))?;
        Some(if due.is_zero() {
            *due
        } else {
            self.from.saturating_add(*due)
        })
    }

    /// When it is worth asking, for a caller that has a slot but no permit, or has no slot.
    pub(super) fn ask_at(&self, has_slot: bool) -> Duration {
        self.from.saturating_add(match has_slot {
            true => self.grant.permits_in,
            false => self.grant.slots_in,
        })
    }

    pub(super) fn spend(&mut self, cost: u64, in_flight: u64, now: Duration) {
        self.peak = self.peak.max(in_flight);
        let [requests, costs] = self.recent_at(now);
        (self.recent, self.used_at) = ([requests + 1.0, costs + cost as f64], Some(now));
    }

    /// Gives up its permits and free slots, and adds to the `queue` the callers that a busy process can expect.
    pub(super) fn end(&mut self, demand: &mut Demand, queue: Usage, now: Duration) {
        let [requests, cost] = self.recent_at(now);
        let usual = (cost / requests.max(1.0)).ceil() as u64;
        if self.used.plus(queue) != Usage::NONE {
            demand.expected = (requests * HORIZON.as_secs_f64()) as u64;
        }
        let spare = self.spare.take();
        if spare.is_some() {
            (demand.expected, self.peak) =
                (demand.expected.max(1), self.peak.max(demand.in_flight + 1));
        }
        if queue == Usage::NONE {
            demand.first = spare.unwrap_or(usual);
        }
        let all = queue.plus(Usage::of(usual).times(demand.expected));
        demand.each = all.minus(Usage::of(demand.first)).mean_cost();
        demand.peak = std::mem::take(&mut self.peak);
        self.in_flight = demand.in_flight;
        self.grant.permits.clear();
        self.grant.slots = self.grant.slots.map(|it| it.min(demand.in_flight));
    }

    fn recent_at(&self, now: Duration) -> [f64; 2] {
        let fade = (-between(self.used_at.unwrap_or(now), now)).exp();
        self.recent.map(|it| it * fade)
    }
}
