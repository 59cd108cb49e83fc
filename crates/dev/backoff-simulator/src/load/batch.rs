//! A batch of model calls at a limit on tokens that nobody told the throttle about.

use backoff_core::Policy;
use backoff_throttle::Throttle;

use super::{Client, Costs, Load};
use crate::crowd::Hints;
use crate::limit::Limit;

const A_MINUTE: f64 = 300_000.0;

/// How 48 workers did with 1,000 jobs, under `MODEL_CALL` and its six attempts.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    /// The jobs that failed.
    pub lost: usize,
    /// The rejections for each job, those of the first wave included.
    pub rejections: f64,
    /// The time, over that of a client who knew the limit.
    pub time: f64,
}

impl Batch {
    /// Runs jobs of these costs against a bucket of 300,000 a minute.
    #[must_use]
    pub fn run(costs: Costs, hints: Hints, seed: u64) -> Self {
        let (rate, burst) = (A_MINUTE / 60.0, 60.0);
        let load = Load {
            cost: Some(Limit::Bucket { rate, burst }),
            costs,
            hints,
            call: 2.0,
            timeout: 86_400.0,
            ..Load::workers(48, 1000)
        };
        let run = load.run(
            Client::Ours(Policy::MODEL_CALL, Some(&Throttle::new())),
            seed,
        );
        Self {
            lost: run.jobs - run.succeeded,
            rejections: run.rejections as f64 / run.jobs as f64,
            time: run.time / ((run.cost - A_MINUTE) / rate + load.call),
        }
    }
}
