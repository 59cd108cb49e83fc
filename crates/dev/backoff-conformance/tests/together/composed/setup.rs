//! One case as plain data.

use std::fmt;
use std::time::Duration;

use backoff_tokio::{Priority, Reason};

/// The calls that are made one after another at the end, to see whether a dead server is left.
pub const LATE_CALLS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    /// In memory, on tokio's paused clock.
    Paused,
    /// In memory, on a `ManualClock`, one call at a time.
    Blocking,
    /// Over sockets, on real time.
    Loopback,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Plain,
    WithSettings,
    Loop,
    Stream,
    Failover,
    FailoverStream,
    CallsLayer,
    HttpLayer,
    GrpcLayer,
    Blocking,
    BlockingFailover,
    Reqwest,
    Middleware,
    ReqwestFailover,
}

/// What a server does with one request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Answers,
    /// There is no connection.
    Refuses,
    Limits,
    /// It does not accept the key, and quotes it.
    Denies,
    /// It does the work, and a proxy answers 504.
    Fails,
    /// It does the work, and the connection closes.
    Resets,
    /// As `Resets`, after a long silence.
    Hangs,
    /// It does the work, and its answer breaks after the first part.
    Cuts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Always(Act),
    /// Half the time, and otherwise it answers.
    Sometimes(Act),
    Erratic,
}

/// A server, and the limits that its throttle is told.
#[derive(Debug)]
pub struct Place {
    pub health: Health,
    pub max_requests: Vec<(u64, Duration)>,
    pub max_cost: Option<(u64, Duration)>,
    pub max_running: Option<usize>,
}

/// What keeps a call from being processed twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    /// It is safe to repeat.
    Nothing,
    /// It is a POST, a gRPC call with no mark, or one whose errors say `Repeat::Never`.
    Request,
    Only,
    Except,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Attempts(u32),
    Deadline(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stopping {
    Never,
    Cancelled(Duration),
    Dropped(Duration),
}

#[derive(Debug)]
pub struct Call {
    pub id: usize,
    pub form: Form,
    pub delay: Duration,
    pub cost: u64,
    pub bound: Bound,
    pub guard: Guard,
    /// The reason that gets a policy of its own, which has no guard.
    pub policy_for: Reason,
    pub timeout: Option<Duration>,
    pub attempt_timeout: Option<Duration>,
    pub stopping: Stopping,
    /// Whether it is given its gates a second time.
    pub twice: bool,
    pub priority: Priority,
    pub tenant: Option<u8>,
    /// The delay of its hedge.
    pub hedge: Option<Duration>,
}

#[derive(Debug)]
pub struct Setup {
    pub medium: Medium,
    pub seed: u64,
    /// A call goes to the first, unless it is a failover's.
    pub places: [Place; 2],
    /// Whether those calls pass the first's breaker too. They always pass its throttle.
    pub has_breaker: bool,
    pub budget: u32,
    /// The `concurrency_limit` inside tower's layers.
    pub capacity: usize,
    pub calls: Vec<Call>,
    /// So many calls overlap. The rest are the late ones.
    pub together: usize,
}

impl Form {
    pub const fn is_failover(self) -> bool {
        use Form::*;
        matches!(
            self,
            Failover | FailoverStream | BlockingFailover | ReqwestFailover
        )
    }
}

impl Act {
    pub const FAILURES: [Self; 7] = {
        use Act::*;
        [Refuses, Limits, Denies, Fails, Resets, Hangs, Cuts]
    };

    pub const fn is_processed(self) -> bool {
        !matches!(self, Self::Refuses | Self::Limits | Self::Denies)
    }
}

impl Health {
    /// A server that only declines is still up.
    pub const fn is_up(self) -> bool {
        use Act::*;
        matches!(
            self,
            Self::Always(Answers | Limits | Denies) | Self::Sometimes(Limits | Denies)
        )
    }

    pub const fn is_dead(self) -> bool {
        matches!(self, Self::Always(_)) && !self.is_up()
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            medium,
            has_breaker,
            budget,
            capacity,
            together,
            ..
        } = self;
        writeln!(
            f,
            "{medium:?}, breaker {has_breaker}, budget {budget}, capacity {capacity}, {together} calls together"
        )?;
        (self.places.iter()).try_for_each(|place| writeln!(f, "{place:?}"))?;
        (self.calls.iter()).try_for_each(|call| writeln!(f, "{call:?}"))
    }
}
