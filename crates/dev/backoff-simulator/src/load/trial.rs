//! A load run with a throttle, without one, and by backon, and what counts as harm.

use super::{Client, Load, Run};

/// Three clients' runs through one load.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The load.
    pub load: Load,
    /// The policy with a throttle.
    pub throttled: Run,
    /// The policy alone.
    pub plain: Run,
    /// backon.
    pub backon: Run,
}

impl Trial {
    /// Runs all three.
    #[must_use]
    pub fn of(load: Load, seed: u64) -> Self {
        Self {
            load,
            throttled: load.run(Client::Throttled, seed),
            plain: load.run(Client::Plain, seed),
            backon: load.run(Client::Backon, seed),
        }
    }

    /// The throttle's work in a second, over that of the peer who did less.
    #[must_use]
    pub fn work(&self) -> f64 {
        let rate = |run: &Run| match self.load.seconds.is_finite() {
            true => run.work,
            false => run.work / run.time,
        };
        rate(&self.throttled) / rate(&self.plain).min(rate(&self.backon))
    }

    /// How it is clearly worse than both peers, if it is.
    #[must_use]
    pub fn harm(&self) -> Option<String> {
        let worse = |figure: fn(&Run) -> f64| figure(&self.plain).max(figure(&self.backon));
        let (lost, wait) = (self.throttled.share_lost(), self.throttled.mean_wait());
        let (their_lost, their_wait) = (worse(Run::share_lost), worse(Run::mean_wait));
        if self.work() < 0.9 {
            Some(format!("{:.2} of the work", self.work()))
        } else if lost > their_lost + 0.03 {
            Some(format!(
                "{:.1}% lost against {:.1}%",
                100.0 * lost,
                100.0 * their_lost
            ))
        } else if their_lost == 0.0 && wait > 2.0 * their_wait + 2.0 {
            Some(format!(
                "a mean wait of {wait:.1} s against {their_wait:.1} s"
            ))
        } else {
            None
        }
    }

    /// The throttle's rejections over backon's, if a real limit made most of backon's, and over 100.
    #[must_use]
    pub fn rejections(&self) -> Option<f64> {
        let [ours, theirs] = [&self.throttled, &self.backon].map(|run| run.rejected.len());
        let is_limited = self.backon.limited > (theirs / 2).max(100);
        is_limited.then(|| ours as f64 / theirs as f64)
    }
}
