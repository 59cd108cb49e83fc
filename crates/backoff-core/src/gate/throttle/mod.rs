//! A gate that callers who share a rate limit pass one at a time.
//!
//! Three things say when the next attempt may begin, and the latest of them wins: the limits that
//! the user knows (`known`), the quotas that the server tells of (`told`), and what its rejections
//! teach (`learn`). `state` joins them. `line` says whose that turn is, `turn` answers a caller who
//! asks, and `pass` is one call's view of it all.

mod call_time;
#[cfg(test)]
mod caller;
mod gauges;
mod keyed;
mod known;
mod learn;
mod line;
mod pass;
mod seconds;
pub mod share;
mod state;
mod told;
mod traffic;
mod turn;

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::time::Duration;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use keyed::Throttles;
use known::{Allowance, Limits};
use learn::Learner;
use line::Wakers;
use state::{Engaged, State};
use traffic::Traffic;

use super::GateError;
use crate::time::Clock;

/// Makes callers that share a rate limit wait together, and return at a pace the server accepts.
///
/// Unless it is given a limit, a quota or a hold, it does nothing until an attempt fails with
/// [`Reason::RateLimited`](crate::Reason). Unless other calls are plainly succeeding, every attempt
/// then waits for the server's hint, up to the `max_retry_after` of the call that got it. Callers
/// go in the order they came, within the limits that it learns: on requests, on their `.cost`, and
/// on how many run at once. It undoes a slowdown that does not help. When the rejections end, the
/// pace rises until it is no limit, and after a quiet minute the throttle is idle again.
///
/// Waiting spends no attempts, so only a deadline, a timeout or cancellation bounds it. Use one
/// throttle for each limit. Its callers must read the same clock, as all the std adapters do.
///
/// ```
/// use backoff_core::{Clock, ManualClock, Policy, Reason, Throttle, retry_on};
/// use core::time::Duration;
///
/// static THROTTLE: Throttle = Throttle::new();
///
/// let clock = ManualClock::new();
/// THROTTLE.hold_until(clock.now() + Duration::from_secs(5));
/// let call = retry_on(clock.clone(), &Policy::DEFAULT, async |_| Ok::<_, Reason>(clock.now()));
/// assert_eq!(clock.block_on(call.throttle(&THROTTLE)).unwrap(), Duration::from_secs(5));
/// ```
#[derive(Debug, Default)]
pub struct Throttle {
    /// Whether callers must ask `state`. It is written under the lock and guards no memory: a
    /// caller that reads it a moment late is one more attempt that was already on its way.
    engaged: AtomicBool,
    limits: Limits,
    traffic: Traffic,
    state: Mutex<State>,
}

impl Throttle {
    /// An idle throttle.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            engaged: AtomicBool::new(false),
            limits: Limits::NONE,
            traffic: Traffic::new(),
            state: Mutex::new(State::new()),
        }
    }

    /// Lets at most `requests` attempts begin in any `period`. It still learns a lower limit.
    ///
    /// # Panics
    /// If either is zero. In a constant, that is an error when it is compiled.
    #[must_use]
    #[track_caller]
    pub const fn max_requests(mut self, requests: u64, period: Duration) -> Self {
        known::insist_on_allowance(requests, period);
        self.limits.requests = Some(Allowance {
            amount: requests,
            period,
        });
        self.engaged = AtomicBool::new(true);
        self
    }

    /// As [`max_requests`](Self::max_requests), for a limit from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_requests(self, requests: u64, period: Duration) -> Result<Self, GateError> {
        known::check_allowance(requests, period).map(|()| self.max_requests(requests, period))
    }

    /// Lets attempts whose `.cost` adds up to at most `cost` begin in any `period`. It still learns
    /// a lower limit. An attempt that alone costs more is not counted, and is the server's to refuse.
    ///
    /// # Panics
    /// If either is zero. In a constant, that is an error when it is compiled.
    #[must_use]
    #[track_caller]
    pub const fn max_cost(mut self, cost: u64, period: Duration) -> Self {
        known::insist_on_allowance(cost, period);
        self.limits.cost = Some(Allowance {
            amount: cost,
            period,
        });
        self.engaged = AtomicBool::new(true);
        self
    }

    /// As [`max_cost`](Self::max_cost), for a limit from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_cost(self, cost: u64, period: Duration) -> Result<Self, GateError> {
        known::check_allowance(cost, period).map(|()| self.max_cost(cost, period))
    }

    /// Lets at most `attempts` run at once. A stream runs until it ends. It still learns a lower
    /// limit.
    ///
    /// # Panics
    /// If `attempts` is zero. In a constant, that is an error when it is compiled.
    #[must_use]
    #[track_caller]
    pub const fn max_running(mut self, attempts: usize) -> Self {
        known::insist_on_running(attempts);
        self.limits.running = Some(attempts);
        self.engaged = AtomicBool::new(true);
        self
    }

    /// As [`max_running`](Self::max_running), for a limit from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_running(self, attempts: usize) -> Result<Self, GateError> {
        known::check_running(attempts).map(|()| self.max_running(attempts))
    }

    /// Holds every caller until their clock reads `until`, and paces their return.
    ///
    /// The std adapters' clock is [`StdClock`](crate::StdClock). This hold is never shortened, and
    /// no policy limits it.
    pub fn hold_until(&self, until: Duration) {
        self.change(|it| it.hold_until(until));
    }

    /// When the latest hold ends or ended, on the callers' clock. `None` while idle, or if there
    /// has been no hold.
    #[must_use]
    pub fn held_until(&self) -> Option<Duration> {
        let state = self.lock();
        let shared = state.part.as_ref().and_then(|it| it.held_until());
        shared.or(state.learner.as_ref().and_then(Learner::held_until))
    }

    /// How many attempts a second it lets through: the least of what it knows, has been told and
    /// has learned. `None` if it sets no limit.
    ///
    /// A throttle has no clock, so this changes only when a caller passes or is rejected.
    #[must_use]
    pub fn pace(&self) -> Option<f64> {
        let state = self.lock();
        let learned = state.learner.as_ref().and_then(Learner::pace);
        let learned = learned.or_else(|| state.part.as_ref()?.pace(false));
        least([
            self.limits.requests.map(Allowance::per_second),
            state.told.pace(false),
            learned,
        ])
    }

    /// As [`pace`](Self::pace), but in `.cost` a second.
    #[must_use]
    pub fn cost_pace(&self) -> Option<f64> {
        let state = self.lock();
        let learned = state.learner.as_ref().and_then(Learner::cost_pace);
        let learned = learned.or_else(|| state.part.as_ref()?.pace(true));
        least([
            self.limits.cost.map(Allowance::per_second),
            state.told.pace(true),
            learned,
        ])
    }

    /// How many attempts it lets run at once. `None` if it sets no limit.
    #[must_use]
    pub fn running_limit(&self) -> Option<usize> {
        self.change(|it| {
            it.state
                .part
                .as_ref()
                .and_then(|part| part.running_limit())
                .or(it.running_limit())
        })
    }

    /// How many attempts it has let through that have not ended.
    #[must_use]
    pub fn running(&self) -> usize {
        self.traffic.running()
    }

    /// How many callers are waiting for a turn.
    #[must_use]
    pub fn waiting(&self) -> usize {
        self.lock().line.len()
    }

    /// How long a call of this cost is likely to wait, if it came now. It takes no turn.
    #[must_use]
    pub fn expected_wait(&self, cost: u64, clock: &dyn Clock) -> Duration {
        if !self.is_engaged() {
            return Duration::ZERO;
        }
        let now = clock.now();
        self.change(|it| it.expected(it.state.line.len(), cost, now) - now)
    }

    #[inline]
    fn is_engaged(&self) -> bool {
        self.engaged.load(Relaxed)
    }

    fn change<R>(&self, change: impl FnOnce(&mut Engaged<'_>) -> R) -> R {
        let mut wakers = Wakers::default();
        let mut state = self.lock();
        let mut engaged = Engaged {
            state: &mut state,
            limits: &self.limits,
            traffic: &self.traffic,
            wakers: &mut wakers,
        };
        let result = change(&mut engaged);
        self.engaged.store(engaged.settle(), Relaxed);
        drop(state);
        wakers.wake();
        result
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsRef<Self> for Throttle {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}

fn least(paces: [Option<f64>; 3]) -> Option<f64> {
    paces.into_iter().flatten().reduce(f64::min)
}

#[cfg(test)]
mod tests;
