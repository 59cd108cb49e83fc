//! Targets whose replies a test sets, on tokio's paused clock.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backoff_failover::*;
use backoff_tokio::TokioTimer;
use tokio::time::{Instant, sleep};

use crate::secs;

/// Ten seconds before every retry, so that any wait shows.
pub const POLICY: Policy = Schedule::constant(secs(10))
    .jitter(Jitter::None)
    .max_attempts(6)
    .retry_after_jitter(0.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Down,
    /// Overloaded, with a hint of this many seconds.
    Busy(u64),
    /// Rate limited, likewise.
    Held(u64),
    Spent,
    TooLong,
    BadInput,
}

impl Classify for Fault {
    fn classify(&self) -> Verdict {
        match *self {
            Self::Down => Verdict::retry(Reason::Network),
            Self::Busy(hint) => Verdict::retry(Reason::ServerError).after(secs(hint)),
            Self::Held(hint) => Verdict::retry(Reason::RateLimited).after(secs(hint)),
            Self::Spent | Self::TooLong | Self::BadInput => Verdict::PERMANENT,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f.alternate() {
            true => f.write_str("(withheld)"),
            false => write!(f, "{self:?}"),
        }
    }
}

impl std::error::Error for Fault {}

pub fn blame(fault: &Fault, ours: Blame) -> Blame {
    match fault {
        Fault::Spent => Blame::Rest(secs(30)),
        Fault::TooLong => Blame::Mismatch,
        _ => ours,
    }
}

/// How a target replies, and how long it takes.
#[derive(Default)]
pub struct Server(Mutex<(Option<Fault>, Duration)>);

pub type Outcome = Result<String, Stopped<Failures<Fault>>>;

#[derive(Clone)]
pub struct World {
    pub failover: Failover<Server, fn(&Fault, Blame) -> Blame>,
    attempts: Arc<Mutex<Vec<String>>>,
    pub start: Instant,
}

pub fn target(name: &str) -> Target<Server> {
    Target::new(name, Server::default())
}

impl World {
    /// Targets `a`, `b` and so on, which fail in these ways.
    pub fn new<const N: usize>(faults: [Option<Fault>; N]) -> Self {
        let world = Self::of(["a", "b", "c", "d"].into_iter().take(N).map(target));
        (faults.into_iter().enumerate()).for_each(|(place, fault)| world.set(place, fault));
        world
    }

    pub fn of(targets: impl IntoIterator<Item = Target<Server>>) -> Self {
        Self {
            failover: Failover::new(targets).unwrap().blame(blame as _),
            attempts: Arc::default(),
            start: Instant::now(),
        }
    }

    pub fn target(&self, place: usize) -> &Target<Server> {
        self.failover.targets().nth(place).unwrap()
    }

    pub fn set(&self, place: usize, fault: Option<Fault>) {
        self.target(place).0.lock().unwrap().0 = fault;
    }

    pub fn slow(&self, place: usize, latency: Duration) {
        self.target(place).0.lock().unwrap().1 = latency;
    }

    pub async fn attempt(&self, target: Arc<Target<Server>>) -> Result<(), Fault> {
        let entry = format!("{}@{}", target.name(), self.start.elapsed().as_secs_f64());
        self.attempts.lock().unwrap().push(entry);
        let (fault, latency) = *target.0.lock().unwrap();
        if !latency.is_zero() {
            sleep(latency).await;
        }
        fault.map_or(Ok(()), Err)
    }

    /// The name of the target that answered.
    pub async fn call(&self, settings: impl Into<Settings>) -> Outcome {
        let settings = settings.into();
        let call =
            (self.failover).retry_on(TokioTimer, *settings.policy(), |it, _| self.attempt(it));
        Ok(call.options_of(settings).await?.target.name().to_owned())
    }

    pub fn spawn(&self, settings: impl Into<Settings>) -> tokio::task::JoinHandle<Outcome> {
        let (world, settings) = (self.clone(), settings.into());
        tokio::spawn(async move { world.call(settings).await })
    }

    /// The attempts since it was last asked, as `name@seconds`.
    pub fn attempts(&self) -> String {
        std::mem::take(&mut *self.attempts.lock().unwrap()).join(" ")
    }
}
