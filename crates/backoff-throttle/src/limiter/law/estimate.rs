//! The rate estimate: what was accepted, over the time in which somebody wanted to send.
//!
//! A limit may count requests or cost. So each attempt's interval is a blend of the two, which moves
//! towards cost when large jobs are rejected, and towards requests when small ones are.

use super::super::news::Acceptance;
use super::SMOOTH;
use crate::usage::{Unit, Usage};

/// At most this many seconds are remembered past a cut, so that a limit which changes is followed.
pub(super) const MEMORY: f64 = 30.0;
/// But never less than this many jobs, whose sizes would otherwise make the estimate chance.
const SAMPLE: f64 = 12.0;
/// The estimate counts this many jobs more than were accepted. That makes up for the pause at each
/// cut, and is worth more to a slow throttle than to a fast one, so that their shares converge.
const HEADROOM: f64 = 1.3;
/// The pace takes `sqrt(PATIENCE * gap)` seconds to pass a trusted estimate, where `gap` is the time
/// for one job and its answer. That weighs the rejections of each try against the wait for it.
const PATIENCE: f64 = 40.0;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub(super) struct Estimator {
    /// The memory: attempts accepted, the sums of their costs and of the squares of those, and the time.
    requests: f64,
    cost: f64,
    squares: f64,
    seconds: f64,
    /// The estimate, as of the last cut: the seconds for a request, and for a unit of cost.
    per_request: f64,
    per_cost: f64,
    /// How far the limit is taken to count cost, from 0 to 1.
    by_cost: f64,
}

impl Estimator {
    pub(super) fn new() -> Self {
        Self {
            by_cost: 1.0,
            ..Self::default()
        }
    }

    pub(super) fn at(requests: f64, cost: f64) -> Self {
        Self {
            per_request: requests.recip(),
            per_cost: cost.recip(),
            ..Self::new()
        }
    }

    /// The seconds that `usage` takes at the estimated rate. Limits on cost are by the minute or less, so
    /// a job that would take longer is the server's to refuse, and counts as an ordinary one.
    pub(super) fn interval(&self, usage: Usage) -> f64 {
        let requests = usage.requests as f64;
        let (of_requests, of_cost) = (self.per_request * requests, self.per_cost * usage.weight());
        match of_cost > 2.0 * MEMORY * requests {
            true => of_requests,
            false => self.blend(of_requests, of_cost),
        }
    }

    /// `None` before the first cut, and in cost if jobs have none.
    pub(super) fn rate(&self, unit: Unit) -> Option<f64> {
        match unit {
            Unit::Requests => (self.per_request > 0.0).then(|| self.per_request.recip()),
            Unit::Cost => (self.per_cost < self.per_request).then(|| self.per_cost.recip()),
        }
    }

    pub(super) fn wanted_for(&mut self, seconds: f64) {
        self.seconds += seconds;
    }

    pub(super) fn accepted(&mut self, it: &Acceptance) {
        self.requests += it.usage.requests as f64;
        self.cost += it.usage.weight();
        self.squares += it.squares;
    }

    /// An attempt that was taken for accepted was not.
    pub(super) fn retract(&mut self, cost: u64) {
        let cost = Usage::of(cost).weight();
        self.requests = (self.requests - 1.0).max(0.0);
        self.cost = (self.cost - cost).max(self.requests);
        self.squares = (self.squares - cost * cost).max(self.cost);
    }

    pub(super) fn rejected(&mut self, cost: u64) {
        if self.requests >= 1.0 {
            let excess = Usage::of(cost).weight() - self.cost / self.requests;
            let step = SMOOTH * (excess * self.cost / self.squares).min(1.0);
            self.by_cost = (self.by_cost + step).clamp(0.0, 1.0);
        }
    }

    /// Estimates anew, and returns the seconds in which the pace should pass that estimate. The more
    /// it differs from the last, the less is remembered and the sooner that is.
    pub(super) fn cut(&mut self, rejected: u64, lag: f64) -> f64 {
        let (seconds, size) = (self.seconds.max(lag), Usage::of(rejected).weight());
        let (requests, cost, squares) = match self.requests >= 1.0 {
            true => (self.requests, self.cost, self.squares),
            false => (1.0, size, size * size),
        };
        // Where sizes vary, most of the cost is in the large jobs, so they are the ones to count by.
        let jobs = self
            .blend(requests.recip(), squares / (cost * cost))
            .recip();
        let time = seconds / (1.0 + HEADROOM / jobs.max(1.0));
        let (per_request, per_cost) = (time / requests, time / cost);
        let change = match self.per_request > 0.0 {
            true => self.blend(per_request / self.per_request, per_cost / self.per_cost),
            false => 1.0,
        };
        let trust = change.min(change.recip()).powi(2);
        (self.per_request, self.per_cost) = (per_request, per_cost);
        self.forget(
            (trust * (MEMORY / seconds).min(1.0))
                .max(SAMPLE / jobs)
                .min(1.0),
        );
        let longest = trust * (PATIENCE * (seconds / jobs + lag)).sqrt();
        longest.min(self.seconds / 2.0).max(lag)
    }

    /// Keeps only so great a share of the memory.
    pub(super) fn forget(&mut self, kept: f64) {
        self.seconds *= kept;
        self.scale_memory(kept);
    }

    pub(super) fn scale(&mut self, share: f64) {
        self.per_request /= share;
        self.per_cost /= share;
        self.scale_memory(share);
    }

    fn scale_memory(&mut self, by: f64) {
        self.requests *= by;
        self.cost *= by;
        self.squares *= by;
    }

    fn blend(&self, of_requests: f64, of_cost: f64) -> f64 {
        (1.0 - self.by_cost) * of_requests + self.by_cost * of_cost
    }
}
