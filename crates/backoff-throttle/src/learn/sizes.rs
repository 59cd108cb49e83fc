//! What attempts cost, and whether it is their cost that the server limits.
//!
//! A limit on cost rejects an attempt in proportion to its cost, and a limit on requests does not
//! care. So each rejection multiplies the odds on cost by its cost over the usual one.

/// The odds stay within this many doublings either way, so that a few rejections can turn them.
const SUREST: f64 = 4.0;
/// The usual cost is a mean over about this many successes.
const MEMORY: f64 = 64.0;
/// Limits on cost are by the minute. An attempt that costs more than this many seconds' worth, and
/// more than any that has succeeded, would wait in vain.
const OUTSIZE: f64 = 75.0;
/// A cost this large is a mistake or means "unknown", and weighs nothing.
const ABSURD: u64 = 1 << 40;

#[derive(Debug)]
pub(super) struct Sizes {
    usual: f64,
    /// The mean of the squares.
    square: f64,
    seen: f64,
    /// The most that has succeeded, which the server's bucket must hold.
    largest: f64,
    /// The least that was rejected after the longest wait, and is more than `largest`.
    too_big: f64,
    first: Option<f64>,
    /// Costs that are all much the same are only requests.
    vary: bool,
    /// In doublings. Whoever gives costs expects them to matter.
    odds: f64,
}

pub(super) fn weight(cost: u64) -> f64 {
    if cost < ABSURD { cost as f64 } else { 0.0 }
}

impl Sizes {
    pub(super) fn new() -> Self {
        Self {
            usual: 0.0,
            square: 0.0,
            seen: 0.0,
            too_big: f64::INFINITY,
            largest: 0.0,
            first: None,
            vary: false,
            odds: 2.0,
        }
    }

    pub(super) fn usual(&self) -> f64 {
        self.usual.max(1.0)
    }

    /// What the attempts cost that make up most of the total.
    pub(super) fn bulky(&self) -> f64 {
        self.square / self.usual()
    }

    /// Whether an attempt is more than the server would ever take, if it refills at `floor`.
    pub(super) fn is_outsize(&self, weight: f64, floor: Option<f64>) -> bool {
        let is_beyond = floor.is_some_and(|floor| weight > OUTSIZE * floor);
        weight > self.largest && (is_beyond || weight >= self.too_big)
    }

    /// An attempt was rejected although the server had all the time to save up for it.
    pub(super) fn never_fitted(&mut self, weight: f64) {
        if weight > self.largest {
            self.too_big = self.too_big.min(weight);
        }
    }

    pub(super) fn largest(&self) -> f64 {
        self.largest
    }

    pub(super) fn blames_cost(&self) -> bool {
        self.vary && self.largest > 0.0 && self.odds > 0.0
    }

    pub(super) fn is_surely_cost(&self) -> bool {
        self.blames_cost() && self.odds > SUREST - 1.0
    }

    /// Whether its size could be why an attempt was rejected, with or without a pace of cost.
    pub(super) fn may_not_fit(&self, weight: f64, is_paced: bool) -> bool {
        self.vary && (weight > 1.25 * self.usual() || (!is_paced && self.odds > -1.0))
    }

    pub(super) fn sent(&mut self, weight: f64) {
        let first = *self.first.get_or_insert(weight);
        self.vary |= (weight - first).abs() > first / 4.0;
    }

    pub(super) fn succeeded(&mut self, weight: f64) {
        self.sent(weight);
        self.seen = (self.seen + 1.0).min(MEMORY);
        self.usual += (weight - self.usual) / self.seen;
        self.square += (weight * weight - self.square) / self.seen;
        self.largest = self.largest.max(weight);
        if weight >= self.too_big {
            self.too_big = f64::INFINITY;
        }
    }

    /// `foretold` is whether it came just when the learned limit on cost said that it would.
    pub(super) fn rejected(&mut self, weight: f64, foretold: bool) {
        let evidence = (weight / self.usual()).log2().clamp(-SUREST, SUREST) + f64::from(foretold);
        self.odds = (self.odds + evidence).clamp(-SUREST, SUREST);
    }
}

#[cfg(test)]
mod tests;
