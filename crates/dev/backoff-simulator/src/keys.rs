//! Workers that share several keys of one rank, each with a limit that they are not told.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use backoff_core::{Policy, Reason, Verdict};
use backoff_failover::{Failover, Target};

use crate::limit::{Limit, Limiter};
use crate::world::World;

/// How long a run lasts, in seconds.
const LENGTH: f64 = 300.0;
const SUCCESS_TAKES: Duration = Duration::from_millis(500);
const REJECTION_TAKES: Duration = Duration::from_millis(30);

/// What the workers got done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// Successful calls a second.
    pub throughput: f64,
    /// Rejected attempts a second.
    pub rejections: f64,
    /// How many calls ended in an error.
    pub lost: u32,
}

/// Runs `workers`, who each make one call after another, for five minutes. With `hints`, a
/// rejection says how many whole seconds to wait.
#[must_use]
pub fn run(limits: &[Limit], workers: usize, hints: bool, seed: u64) -> Outcome {
    let (world, outcome) = (World::new(seed), Cell::new(Outcome::default()));
    let key =
        |limit: &Limit| Target::new("key", RefCell::new(Limiter::new(*limit, 1.0))).with_rank(0);
    let keys = Failover::new(limits.iter().map(key)).expect("there is a key");
    let now = || world.now().as_secs_f64();
    let count = |change: fn(&mut Outcome)| {
        let mut counted = outcome.get();
        change(&mut counted);
        if now() < LENGTH {
            outcome.set(counted);
        }
    };
    let attempt = async |key: std::sync::Arc<Target<RefCell<Limiter>>>, _| {
        let taken = key.borrow_mut().take(now());
        let takes = taken.map_or(REJECTION_TAKES, |()| SUCCESS_TAKES);
        world.sleep(takes.mul_f64(0.5 + world.chance())).await;
        taken.map_err(|wait| {
            count(|it| it.rejections += 1.0 / LENGTH);
            let hint = if hints { wait.ceil() } else { 0.0 };
            Verdict::retry(Reason::RateLimited).after(Duration::from_secs_f64(hint))
        })
    };
    world.run((0..workers).map(async |_| {
        while now() < LENGTH {
            let call = keys.retry_on(world.timer(), Policy::MODEL_CALL, attempt);
            match call.rng(world.rng()).await {
                Ok(_) => count(|it| it.throughput += 1.0 / LENGTH),
                Err(_) => count(|it| it.lost += 1),
            }
        }
    }));
    outcome.get()
}
