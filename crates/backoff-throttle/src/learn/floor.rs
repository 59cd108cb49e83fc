//! Measuring a limit.
//!
//! A server's bucket is as empty at one rejection as at the one before, so what it accepted between
//! them, over the time between them, is its limit. That is the *floor* of the next [`Curve`].
//!
//! An attempt counts as accepted unless it is rejected. Waiting for its success would tie the pace
//! to the slowest answers, and a model's can take a minute where its refusal takes a round trip.

use std::time::Duration;

use super::super::seconds::{after, between};
use super::curve::Curve;
use super::meter::{DEPTHS, LONGEST_GAP, Mark, Meter, ROUNDS, Scale, Unit};

/// How many times the floor it sends after a hold of a whole window.
const HASTE: f64 = 6.0;
/// A server that refuses everything for longer, and for many gaps, has a window.
const SHORTEST_WINDOW: f64 = 2.5;

/// A rejected attempt, as one meter sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Refusal {
    pub(super) at: Duration,
    /// [`Meter::sent`] just before it.
    pub(super) sent: f64,
    pub(super) weight: f64,
    pub(super) hint: Option<Duration>,
}

impl Meter {
    /// An attempt that was let through after `sent` did not count at the server.
    pub(super) fn discount(&mut self, sent: f64, weight: f64) {
        if sent >= self.mark.sent {
            self.refused += weight;
        }
    }

    /// What the server accepted between the mark and an attempt that was let through after `sent`.
    pub(super) fn accepted_before(&self, sent: f64) -> f64 {
        (sent - self.mark.sent - (self.refused - self.mark.refused)).max(0.0)
    }

    /// The seconds from the mark to the refused attempt, less lulls. Those may include a later one.
    fn busy_span(&self, refusal: Refusal) -> f64 {
        (between(self.mark.at, refusal.at) - self.mark.lull).max(1e-3)
    }

    /// Measures the next floor from this rejection.
    pub(super) fn mark(&mut self, at: Duration, sent: f64) {
        self.mark = Mark::new(at, sent, self.refused);
    }

    /// Slows to what the server accepted since the mark, over the share that `noise` spares.
    pub(super) fn slow(&mut self, refusal: Refusal, noise: f64, scale: Scale, now: Duration) {
        let span = between(self.mark.at, refusal.at).max(1e-3);
        let accepted = self.accepted_before(refusal.sent);
        let (stock, wait) = self.shortfall(refusal, accepted, span, scale);
        let gained = (accepted + stock - self.mark.stock).max(accepted / 2.0);
        let busy_span = self.busy_span(refusal);

        // A few costs say little, and so does a part of a window, so the last floor counts too.
        let old = self
            .floor()
            .or(self.measured.filter(|_| self.window(now).is_some()));
        let memory = match (self.unit, old) {
            (_, None) => 0.0,
            (Unit::Cost, Some(old)) => 8.0 * scale.usual / old,
            (Unit::Request, Some(_)) => self.window(now).unwrap_or(0.0),
        };
        let carried = self.measured_over.min(memory);
        let gained = gained / (1.0 - noise) + carried * old.unwrap_or(0.0);
        // A bucket overflows in a lull, so that time is no sign of a lower limit.
        let floor = (gained / (span + carried))
            .max((gained / (busy_span + carried)).min(old.unwrap_or(0.0)))
            .min(self.pace.unwrap_or(f64::INFINITY))
            .max(scale.usual / LONGEST_GAP / 4.0);

        // A shallow bucket overflows under the limit, so the further over the floor the pace got,
        // the more likely the floor is too low.
        let is_exact = match self.unit {
            Unit::Request => carried > 0.0 || self.floor().is_none(),
            Unit::Cost => self.is_settled() || self.floor().is_none(),
        };
        let over = self
            .pace
            .filter(|_| !is_exact)
            .map_or(1.0, |pace| pace / floor / 1.15);
        let floor = floor * over.clamp(1.0, 2.0).cbrt();

        let fall = old.map_or(DEPTHS.1, |old| (old / floor).log2());
        let agreed = fall.abs() < DEPTHS.1 && (self.is_settled() || self.unit == Unit::Request);
        let round = match self.curve {
            Curve::Cruise { round, .. } if agreed => (2.0 * round).min(ROUNDS.1),
            Curve::Cruise { round, .. } => (round / 2.0).max(ROUNDS.0),
            Curve::Search { .. } => ROUNDS.0,
        };
        self.measured = Some(floor);
        self.spell = (accepted, between(self.began, refusal.at));
        let depth = fall.clamp(DEPTHS.0, DEPTHS.1);
        (self.measured_over, self.agreed) = (span + carried, agreed);
        self.mark(refusal.at, refusal.sent);
        self.mark.stock = stock;
        self.begin(
            Curve::Cruise {
                floor,
                depth,
                round,
            },
            scale,
            now,
        );
        self.level = if wait { 0.0 } else { stock };
    }

    /// What the server had in hand when it refused, and whether to wait a whole gap all the same,
    /// because that is short.
    fn shortfall(&self, refusal: Refusal, accepted: f64, span: f64, scale: Scale) -> (f64, bool) {
        let Refusal { weight, hint, .. } = refusal;
        let floor = self.floor().filter(|_| self.is_settled());
        let rate = floor.unwrap_or(accepted / span);
        let is_short = weight <= rate;
        let stock = match hint.map(|hint| hint.as_secs_f64()) {
            // The hint says when it will have had this attempt's weight too.
            Some(hint) if !is_short => {
                let by_then = (accepted + weight - self.mark.stock) / (span + hint);
                weight - hint * by_then.max(rate)
            }
            // The further the pace was over the limit, the less had come in.
            _ => {
                let share = self.pace.map_or(0.0, |pace| (rate / pace).min(0.85));
                (weight * share).min(scale.burst)
            }
        };
        (stock.max(0.0), is_short)
    }

    /// What was accepted before this rejection, over what the floor foretold.
    pub(super) fn yielded(&self, refusal: Refusal) -> Option<f64> {
        let span = self.busy_span(refusal);
        let accepted = self.accepted_before(refusal.sent) + refusal.weight / 2.0;
        let floor = self.floor().filter(|_| self.is_settled());
        floor.map(|floor| accepted / (floor * span))
    }

    /// Whether a rejection came although no more was sent than the server accepted before.
    pub(super) fn fell(&self, refusal: Refusal) -> bool {
        let is_few = self.unit == Unit::Request && self.accepted_before(refusal.sent) <= 2.0;
        let is_less = self.yielded(refusal).is_some_and(|it| it < 0.9 || is_few);
        self.curve.is_resting(self.rounds) || is_less
    }

    /// Keeps a cruise close to the floor `before` it.
    pub(super) fn ease_from(&mut self, before: f64, scale: Scale) {
        if let Curve::Cruise { floor, depth, .. } = &mut self.curve {
            (*floor, *depth) = (floor.max(0.75 * before), DEPTHS.0);
            self.follow(scale);
        }
    }

    /// Makes a cruise begin well under its floor, so that a real limit would reject nothing.
    pub(super) fn deepen(&mut self, scale: Scale) {
        if let Curve::Cruise { depth, .. } = &mut self.curve {
            *depth = DEPTHS.1;
            self.follow(scale);
        }
    }

    /// The server refuses everything until `end`. If that is long, its limit is a window, which is
    /// at least that long.
    pub(super) fn shut_until(&mut self, end: Duration) {
        let shut = between(self.mark.at, end);
        if shut > LONGEST_GAP + SHORTEST_WINDOW {
            // That is an outage, which says nothing of the limit.
            (self.window, self.mark.lull) = (None, shut);
            return;
        }
        let gap = self.measured.map_or(0.0, f64::recip);
        let is_likely = self.spell.0 >= 8.0 || self.window(end).is_some();
        if shut > (8.0 * gap).max(SHORTEST_WINDOW) && is_likely {
            let length = self
                .window(end)
                .unwrap_or(0.0)
                .max(2.0 * shut)
                .min(LONGEST_GAP);
            self.window = Some((length, after(end, 5.0 * length)));
        }
    }

    /// Every rejection costs a hold of a whole `window`, however little of it was left. So callers
    /// who can use a window up early in it do, and others keep just under the limit for long.
    pub(super) fn fit(&mut self, window: f64, scale: Scale, now: Duration) {
        let (Some(floor), (accepted, took)) = (self.floor(), self.spell) else {
            return;
        };
        let curve = match took > window / 5.0 && accepted >= 30.0 {
            true => Curve::Cruise {
                floor: accepted / took.max(window) * 0.97,
                depth: 0.0,
                round: 5.0 * window,
            },
            false => Curve::Search {
                from: HASTE * floor,
                flat: window / HASTE,
            },
        };
        self.begin(curve, scale, now);
    }

    /// About how many seconds the server's window is, if it has lately seemed to have one.
    pub(super) fn window(&self, now: Duration) -> Option<f64> {
        self.window
            .filter(|(_, until)| now < *until)
            .map(|(length, _)| length)
    }
}

#[cfg(test)]
mod tests;
