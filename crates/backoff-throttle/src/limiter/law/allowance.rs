//! How many may be in flight whatever the pace.
//!
//! If a cut came with more in flight than any accepted attempt had, that many is likely to be the
//! limit. Then each attempt that ends makes room for the next, which no pace could time as well.

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub(super) struct Allowance {
    /// With fewer than this in flight, the pace holds nobody.
    level: u64,
    /// The seconds until more than that may be tried.
    pause: f64,
    /// The most that were in flight at an acceptance, itself included. It fades at each cut.
    proven: u64,
}

impl Allowance {
    pub(super) fn after(proven: u64) -> Self {
        Self {
            proven,
            ..Self::default()
        }
    }

    pub(super) fn advance(&mut self, elapsed: f64) {
        self.pause = (self.pause - elapsed).max(0.0);
    }

    /// `None` if one more is allowed beside these, and otherwise how long until the pace decides.
    pub(super) fn wait(&self, in_flight: u64) -> Option<f64> {
        (in_flight >= self.level).then(|| self.limit().map_or(0.0, |_| self.pause))
    }

    pub(super) fn limit(&self) -> Option<u64> {
        (self.level > 0 && self.pause > 0.0).then_some(self.level)
    }

    pub(super) fn accepted(&mut self, in_flight: u64) {
        self.proven = self.proven.max(in_flight);
    }

    /// Returns whether the attempt was within the allowance. A probe that was disproves it.
    pub(super) fn rejected(&mut self, beside: u64, is_probe: bool, span: f64) -> bool {
        let was_allowed = beside < self.level;
        if was_allowed && is_probe {
            self.level = 0;
        }
        self.confirm(beside, span);
        was_allowed
    }

    pub(super) fn cut(&mut self, beside: u64, span: f64) {
        self.pause = 0.0;
        self.confirm(beside, span);
        self.level = if beside >= self.proven { beside } else { 0 };
        self.proven -= self.proven.div_ceil(4);
    }

    /// Only a level that has been met twice holds anybody back.
    fn confirm(&mut self, beside: u64, span: f64) {
        if beside == self.level && beside >= self.proven {
            self.pause = 2.0 * span;
        }
    }

    pub(super) fn scale(&mut self, share: f64) {
        self.level = (self.level as f64 * share) as u64;
        self.proven = (self.proven as f64 * share) as u64;
    }
}
