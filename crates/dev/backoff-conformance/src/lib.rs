//! Scripted operations for the conformance suite, which is in `tests/`.
//!
//! Each adapter has one test file there. Every async one includes `real_time/`, which tries its own timer. The
//! rest is core's code: `suite/` runs on threads, and with `asynchronous/` on tokio's timer and on a `ManualClock`.

mod gate;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use backoff_core::{Attempt, Classify, Jitter, Policy, Reason, Schedule, Stop, Stopped, Verdict};
pub use gate::{Heard, Scripted};

/// Four attempts, exactly 1, 2 and 4 s apart.
pub const POLICY: Policy = Schedule::exponential(secs(1), secs(60))
    .jitter(Jitter::None)
    .max_attempts(4);

/// Whole seconds.
pub const fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

/// A scripted error, told from others by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault(pub u32, pub Verdict);

impl Classify for Fault {
    fn classify(&self) -> Verdict {
        self.1
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fault {}", self.0)
    }
}

/// A network failure.
pub const fn network(number: u32) -> Fault {
    Fault(number, Verdict::retry(Reason::Network))
}

/// A rate limit with a hint.
pub const fn limited(number: u32, hint: Duration) -> Fault {
    Fault(number, Verdict::retry(Reason::RateLimited).after(hint))
}

/// A permanent failure.
pub const fn permanent(number: u32) -> Fault {
    Fault(number, Verdict::PERMANENT)
}

/// A result that comes after some seconds: an attempt's, or one item of a stream.
pub type Step<T = u32> = (u64, Result<T, Fault>);

/// Seconds that stand for a hang.
pub const HANG: u64 = 1_000_000;

/// What each attempt does, the last step repeating, and a record of the attempts made.
#[derive(Debug)]
pub struct Script<T = u32> {
    steps: Vec<Step<T>>,
    made: RefCell<Vec<(Duration, Attempt)>>,
    open: Rc<()>,
}

impl<T: Clone> Script<T> {
    /// A script that no attempt has read yet.
    pub fn new(steps: impl Into<Vec<Step<T>>>) -> Self {
        Self {
            steps: steps.into(),
            made: RefCell::default(),
            open: Rc::default(),
        }
    }

    /// Records an attempt, and gives its step.
    pub fn begin(&self, now: Duration, attempt: Attempt) -> Step<T> {
        let mut made = self.made.borrow_mut();
        assert!(made.len() < 1000, "the retries do not end");
        let step = self.steps[made.len().min(self.steps.len() - 1)].clone();
        made.push((now, attempt));
        step
    }

    /// A guard for an attempt or its stream to hold while it lives.
    pub fn connection(&self) -> Rc<()> {
        Rc::clone(&self.open)
    }

    /// How many of those guards are alive.
    pub fn connections(&self) -> usize {
        Rc::strong_count(&self.open) - 1
    }

    /// The second at which each attempt began.
    pub fn starts(&self) -> Vec<u64> {
        self.each(|start, _| start.as_secs())
    }

    /// Something about each attempt and its start.
    pub fn each<R>(&self, read: impl Fn(Duration, Attempt) -> R) -> Vec<R> {
        self.made
            .borrow()
            .iter()
            .map(|(start, attempt)| read(*start, *attempt))
            .collect()
    }
}

/// Why a call stopped, after how many attempts, and the number of its latest fault.
pub fn outcome<T: std::fmt::Debug>(result: Result<T, Stopped<Fault>>) -> (Stop, u32, Option<u32>) {
    let stopped = result.unwrap_err();
    (
        stopped.stop(),
        stopped.attempts(),
        stopped.error().map(|fault| fault.0),
    )
}
