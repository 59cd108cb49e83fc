//! Whose orders stand, and who takes the lead when nobody's do.

use std::time::Duration;

use super::super::seconds::between;
use super::format::{self, Orders};
use super::lead::{Handover, Lead};

/// A leader that has been silent for this many seconds has gone.
const SILENT: f64 = 1.0;
/// Its paces are worth taking over for this many seconds, or for as long as its hold lasts.
const WORTH: f64 = 60.0;

#[derive(Debug, Default)]
pub(super) struct Chain {
    /// The best that are known, and when they were given.
    orders: Option<(Duration, Orders)>,
    /// While this member leads.
    pub(super) lead: Option<Lead>,
}

impl Chain {
    /// Takes in the orders that the store had, which may be those of a rival who has since lost.
    pub(super) fn hear(&mut self, at: Duration, heard: Orders, own_id: u64, now: Duration) {
        let rank = |orders: &Orders| (orders.term, orders.leader);
        let prevails = match (self.standing(now), &self.orders) {
            (Some((_, kept)), _) => rank(&heard) >= rank(&kept) && between(at, now) < SILENT,
            (None, kept) => kept.is_none_or(|(kept, _)| at >= kept),
        };
        if prevails && heard.leader != own_id {
            (self.orders, self.lead) = (Some((at, heard)), None);
        }
    }

    /// Those of a leader who is still there.
    pub(super) fn standing(&self, now: Duration) -> Option<(Duration, Orders)> {
        (self.orders).filter(|(at, orders)| !orders.are_last && between(*at, now) < SILENT)
    }

    pub(super) fn latest(&self) -> Option<(Duration, Orders)> {
        self.orders
    }

    /// What the latest orders leave to whoever takes over, if they still limit anything.
    pub(super) fn legacy(&self, now: Duration) -> Option<Handover> {
        let (at, orders) = self.orders?;
        let hold = orders.hold.map(|hold| format::shifted(at, hold));
        let is_recent = between(at.max(hold.unwrap_or_default()), now) < WORTH;
        let (paces, is_guess) = (orders.paces, false);
        Some(Handover {
            paces,
            hold,
            is_guess,
        })
        .filter(|it| is_recent && it.limits(now))
    }

    pub(super) fn take_the_lead(
        &mut self,
        own_id: u64,
        from: Handover,
        successes: u64,
        now: Duration,
    ) {
        let term = self
            .orders
            .map_or(0, |(_, orders)| orders.term.saturating_add(1));
        self.lead = Some(Lead::new(term, own_id, from, successes, now));
    }

    /// The leader decides. It steps down when there is nothing more to learn.
    pub(super) fn give_orders(&mut self, now: Duration) {
        if let Some(orders) = self.lead.as_mut().map(|lead| lead.orders(now)) {
            self.orders = Some((now, orders));
            self.lead.take_if(|_| orders.are_last);
        }
    }

    pub(super) fn step_down(&mut self) {
        if let (Some(_), Some((_, orders))) = (self.lead.take(), &mut self.orders) {
            orders.are_last = true;
        }
    }
}

#[cfg(test)]
mod tests;
