//! When a server's hint holds everyone.
//!
//! A hint that has not changed since the server last accepted something is a stock answer. It does not
//! say when the server will be back, and obeying it each time would waste most of the limit.

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub(super) struct Hints {
    /// The latest, or zero, and for how long they have all been that.
    latest: f64,
    age: f64,
    stock: f64,
    /// What is left of the latest that held everyone. It is negative once that is over.
    hold: Option<f64>,
}

impl Hints {
    pub(super) const fn latest(&self) -> f64 {
        self.latest
    }

    pub(super) const fn hold(&self) -> Option<f64> {
        self.hold
    }

    pub(super) fn advance(&mut self, elapsed: f64) {
        self.age += elapsed;
        self.hold = self.hold.map(|left| left - elapsed);
    }

    pub(super) fn hear(&mut self, hint: f64) {
        if hint != self.latest {
            (self.latest, self.age) = (hint, 0.0);
        }
    }

    /// An attempt that was sent so long `ago` was accepted.
    pub(super) fn accepted(&mut self, ago: f64) {
        if ago + super::TICK < self.age {
            self.stock = self.latest;
        }
    }

    /// Nothing is being accepted, and everyone is `held` for so long already.
    pub(super) fn obey(&mut self, held: f64) {
        if self.latest > 0.0 && self.latest != self.stock {
            self.hold = Some(self.hold.unwrap_or(0.0).max(self.latest - held));
        }
    }

    pub(super) fn shorten(&mut self, by: f64) {
        self.hold = self.hold.map(|left| (left - by).max(0.0));
    }

    pub(super) fn lift(&mut self) {
        self.hold = self.hold.map(|left| left.min(0.0));
    }
}
