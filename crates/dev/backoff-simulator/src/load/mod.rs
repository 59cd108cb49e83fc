//! Loads that a throttle must bear: who calls, and what the server refuses. Times are in seconds.

mod composed;
mod fleet;
mod run;
mod samples;
mod server;
mod trial;

use backoff_core::Policy;
pub use fleet::{Fleet, FleetRun, Outage};
pub use run::{Client, Run};
pub use samples::{crowds, single_traits};
pub use trial::Trial;

use crate::limit::Limit;

/// Some callers and a server.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// Who calls.
    pub demand: Demand,
    /// No job begins after this.
    pub seconds: f64,
    /// What each job costs.
    pub costs: Costs,
    /// The policy, whose base, cap and count backon takes too.
    pub policy: Policy,
    /// The time that a call has, with all its attempts.
    pub timeout: f64,
    /// The callers are dealt among this many throttles, as among processes.
    pub throttles: usize,
    /// The mean time of an accepted call. Each takes from half to one and a half times it.
    pub call: f64,
    /// The same, for a rejected call.
    pub rejection: f64,
    /// The server's limits on requests.
    pub requests: [Option<Limit>; 2],
    /// Its limit on cost.
    pub cost: Option<Limit>,
    /// Its limit on calls at once.
    pub running: Option<usize>,
    /// From each of these times on, its limits are multiplied by so much.
    pub steps: [Option<(f64, f64)>; 2],
    /// The share of a call that a rejection uses up.
    pub penalty: f64,
    /// The share of attempts that fail with a server error.
    pub errors: f64,
    /// What else it rejects, or who else calls it.
    pub trouble: Trouble,
    /// What its rejections say.
    pub hints: Hints,
}

/// Who calls.
#[derive(Clone, Copy, Debug)]
pub enum Demand {
    /// They all start at once, and each takes a new job when it ends one.
    Workers {
        /// How many there are.
        workers: usize,
        /// The jobs that they share.
        jobs: usize,
    },
    /// So many calls come a second, at random, however many are waiting.
    Arrivals(f64),
    /// Calls come together.
    Batches {
        /// How many.
        size: usize,
        /// How often.
        every: f64,
    },
}

/// What each job costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Costs {
    /// All cost 1.
    Equal,
    /// From the first to the second, with each doubling as likely as any other.
    Spread(f64, f64),
    /// This share costs this much, and the rest 1.
    Few(f64, f64),
}

/// Rejections that the callers' own pace does not explain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// There are none.
    None,
    /// This share of attempts is rejected at random.
    Noise(f64),
    /// The same, for part of the time.
    Spells {
        /// The share.
        share: f64,
        /// How often a spell comes.
        every: f64,
        /// How long it lasts.
        length: f64,
    },
    /// The job of this number is always rejected.
    Refused(usize),
    /// One attempt is rejected after a second, and one two seconds later that takes this long to come back.
    Strays(f64),
    /// A stranger sends this many a second into the same limit, at random, and never slows.
    Stranger(f64),
}

/// What a rejection says about when to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hints {
    /// Nothing.
    None,
    /// The time until a call would be accepted, rounded up to seconds as in `Retry-After`.
    Seconds,
    /// That time exactly.
    Exact,
    /// Always this many seconds, whatever the truth.
    Always(u32),
}

impl Load {
    /// Calls of 50 ms, with ten minutes each and no count, to a server that refuses nothing.
    #[must_use]
    pub const fn of(demand: Demand, seconds: f64) -> Self {
        Self {
            demand,
            seconds,
            costs: Costs::Equal,
            policy: Policy::DEFAULT.forever(),
            timeout: 600.0,
            throttles: 1,
            call: 0.05,
            rejection: 0.05,
            requests: [None; 2],
            cost: None,
            running: None,
            steps: [None; 2],
            penalty: 0.0,
            errors: 0.0,
            trouble: Trouble::None,
            hints: Hints::Seconds,
        }
    }

    /// [`of`](Self::of) workers who share jobs.
    #[must_use]
    pub const fn workers(workers: usize, jobs: usize) -> Self {
        Self::of(Demand::Workers { workers, jobs }, f64::INFINITY)
    }

    /// [`of`](Self::of) calls that come at random.
    #[must_use]
    pub const fn arrivals(rate: f64, seconds: f64) -> Self {
        Self::of(Demand::Arrivals(rate), seconds)
    }

    /// The same, at this limit on requests.
    #[must_use]
    pub const fn at(mut self, limit: Limit) -> Self {
        self.requests[0] = Some(limit);
        self
    }

    /// Whether the server has a real limit.
    #[must_use]
    pub const fn has_limit(&self) -> bool {
        self.requests[0].is_some() || self.cost.is_some() || self.running.is_some()
    }

    /// For workers at one bucket, the time that they would take if they knew it.
    #[must_use]
    pub fn ideal_time(&self) -> Option<f64> {
        let (Demand::Workers { jobs, .. }, Some(limit)) = (self.demand, self.requests[0]) else {
            return None;
        };
        let (rate, depth) = limit.size();
        Some(jobs as f64 / rate - depth + self.call)
    }

    /// What the server's limits are multiplied by at `time`.
    #[must_use]
    pub fn scale_at(&self, time: f64) -> f64 {
        let passed = self.steps.iter().flatten().rfind(|(at, _)| *at <= time);
        passed.map_or(1.0, |(_, scale)| *scale)
    }
}

impl Costs {
    fn largest(self) -> f64 {
        match self {
            Self::Equal => 1.0,
            Self::Spread(_, largest) | Self::Few(_, largest) => largest.round(),
        }
    }

    fn mean(self) -> f64 {
        match self {
            Self::Equal => 1.0,
            Self::Spread(low, high) => (high - low) / (high / low).ln(),
            Self::Few(share, cost) => share * cost + 1.0 - share,
        }
    }
}
