//! A load run with a throttle, without one, and by backon, and the targets of "no harm".

use backoff_core::Policy;
use backoff_throttle::Throttle;

use super::{Client, Costs, Load, Run, Trouble};
use crate::crowd::Hints;

/// The default schedule with no limit on attempts, as backon has here.
const POLICY: Policy = Policy::DEFAULT.forever();

/// Three clients' runs through one load.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// The load.
    pub load: Load,
    /// Our policy with a throttle.
    pub throttled: Run,
    /// Our policy alone.
    pub plain: Run,
    /// backon.
    pub peer: Run,
}

/// What a throttle must achieve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// At least 97% of backon's successes.
    Successes,
    /// At most 1.25 times backon's time, or twice beside a stranger or with hinted noise.
    Time,
    /// With no limit, a median wait within 250 ms of that without a throttle.
    Wait,
    /// With a limit of which backon draws over 1,000 rejections, at most a fifth of them.
    Rejections,
}

impl Trial {
    /// Runs all three.
    #[must_use]
    pub fn of(load: Load, seed: u64) -> Self {
        Self {
            load,
            throttled: load.run(Client::Ours(POLICY, Some(&Throttle::new())), seed),
            plain: load.run(Client::Ours(POLICY, None), seed),
            peer: load.run(Client::Backon, seed),
        }
    }

    /// The throttle's figure for a target, if that applies: a ratio to backon's, or for the wait
    /// the seconds more than without a throttle.
    #[must_use]
    pub fn figure(&self, target: Target) -> Option<f64> {
        let (load, ours, peer) = (self.load, self.throttled, self.peer);
        match target {
            Target::Successes => Some(ours.succeeded as f64 / peer.succeeded as f64),
            Target::Time => match load.costs {
                Costs::Equal => Some(ours.time / peer.time),
                // backon ends early by losing its largest jobs, so the times are for equal work.
                _ => Some((ours.time / ours.cost) / (peer.time / peer.cost)),
            },
            Target::Wait => {
                (!load.has_limit()).then_some(ours.median_wait - self.plain.median_wait)
            }
            Target::Rejections => {
                let applies = load.has_limit() && !load.has_stranger() && peer.rejections > 1000;
                // The first wave is the same for every client.
                let later = |run: Run| (run.rejections - run.first_wave) as f64;
                applies.then(|| later(ours) / later(peer))
            }
        }
    }

    /// The targets that it misses.
    #[must_use]
    pub fn misses(&self) -> Vec<Target> {
        let is_noise = matches!(self.load.trouble, Trouble::Noise(_));
        let is_hard = self.load.has_stranger() || (is_noise && self.load.hints != Hints::None);
        let misses = |target: &Target| {
            self.figure(*target).is_some_and(|figure| match target {
                Target::Successes => figure < 0.97,
                Target::Time => figure > if is_hard { 2.0 } else { 1.25 },
                Target::Wait => figure > 0.25,
                Target::Rejections => figure > 0.2,
            })
        };
        let targets = [
            Target::Successes,
            Target::Time,
            Target::Wait,
            Target::Rejections,
        ];
        targets.into_iter().filter(misses).collect()
    }
}
