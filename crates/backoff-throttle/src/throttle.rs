//! The throttle as its users set it up and read it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use backoff_core::{Clock, GateError};

use crate::fleet::KeepAlive;
use crate::limits::{self, Limits};
use crate::queue::{Wakers, Want};
use crate::state::{Engaged, State};
use crate::traffic::Traffic;
use crate::usage::Unit;

/// Makes callers that share a rate limit wait together, and return at a pace the server accepts.
///
/// Unless it is given a limit, a quota or a hold, it does nothing until an attempt fails with
/// [`Reason::RateLimited`](backoff_core::Reason). Callers then go by priority, tenant and order of coming, at about the
/// rate that the server accepts, in requests, in their `.cost`, or in how many run at once. While
/// nothing is accepted, everyone waits for the server's hint, up to the `max_retry_after` of the call
/// that got it. When the rejections end, the pace rises until it is no limit, and after two quiet
/// minutes the throttle is idle again.
///
/// Waiting spends no attempts. A deadline, a timeout or cancellation bounds it, and so does a policy's
/// count once the server has accepted nothing for minutes. Use one throttle for each limit. Its
/// callers must read the same clock, as all the std adapters do.
///
/// ```
/// use backoff_core::{Clock, ManualClock, Policy, Reason, retry_on};
/// use backoff_throttle::Throttle;
/// use std::time::Duration;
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
    pub(crate) limits: Limits,
    /// Whether it knows of any limit, and so is never idle.
    is_limited: bool,
    /// An attempt that outlives its call, and so the throttle's borrow, keeps this too. It is made
    /// when it is first needed: a constant cannot allocate, and an idle throttle does not.
    shared: OnceLock<Arc<Shared>>,
    /// The counts from before then.
    early: Traffic,
    pub(crate) fleet: Option<KeepAlive>,
}

#[derive(Debug, Default)]
struct Shared {
    /// Whether callers must ask `state`. It is written under the lock and guards no memory: a
    /// caller that reads it a moment late is one more attempt that was already on its way.
    engaged: AtomicBool,
    traffic: Traffic,
    state: Mutex<State>,
}

impl Throttle {
    /// An idle throttle.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            limits: Limits::NONE,
            is_limited: false,
            shared: OnceLock::new(),
            early: Traffic::new(),
            fleet: None,
        }
    }

    /// Lets at most `requests` attempts begin in any `period`. Limits for other periods hold too, and it
    /// still learns a lower one.
    ///
    /// # Panics
    /// If either is zero, or this is a fifth period. In a constant, that is an error when it is compiled.
    #[must_use]
    #[track_caller]
    pub const fn max_requests(mut self, requests: u64, period: Duration) -> Self {
        match limits::with_allowance(self.limits.requests, requests, period) {
            Ok(all) => self.limits.requests = all,
            Err(error) => GateError::insist(Err(error)),
        }
        self.is_limited = true;
        self
    }

    /// As [`max_requests`](Self::max_requests), for a limit from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_requests(self, requests: u64, period: Duration) -> Result<Self, GateError> {
        limits::with_allowance(self.limits.requests, requests, period)
            .map(|_| self.max_requests(requests, period))
    }

    /// Lets attempts whose `.cost` adds up to at most `cost` begin in any `period`. Limits for other
    /// periods hold too, and it still learns a lower one. An attempt that alone costs more takes a whole
    /// period.
    ///
    /// # Panics
    /// If either is zero, or this is a fifth period. In a constant, that is an error when it is compiled.
    #[must_use]
    #[track_caller]
    pub const fn max_cost(mut self, cost: u64, period: Duration) -> Self {
        match limits::with_allowance(self.limits.cost, cost, period) {
            Ok(all) => self.limits.cost = all,
            Err(error) => GateError::insist(Err(error)),
        }
        self.is_limited = true;
        self
    }

    /// As [`max_cost`](Self::max_cost), for a limit from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_cost(self, cost: u64, period: Duration) -> Result<Self, GateError> {
        limits::with_allowance(self.limits.cost, cost, period).map(|_| self.max_cost(cost, period))
    }

    /// Lets at most `attempts` run at once. A stream runs until it ends. It still learns a lower
    /// limit.
    ///
    /// # Panics
    /// If `attempts` is zero. In a constant, that is an error when it is compiled.
    #[must_use]
    #[track_caller]
    pub const fn max_running(mut self, attempts: usize) -> Self {
        GateError::insist(limits::check_running(attempts));
        self.limits.running = Some(attempts);
        self.is_limited = true;
        self
    }

    /// As [`max_running`](Self::max_running), for a limit from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_running(self, attempts: usize) -> Result<Self, GateError> {
        limits::check_running(attempts).map(|()| self.max_running(attempts))
    }

    /// Replaces all its known limits with those that `other` was built with, while it is in use.
    ///
    /// What was spent stays spent, and what it has learned is kept. In a fleet, the change reaches every
    /// process whose throttle was built with the same limits as this one.
    ///
    /// ```
    /// use backoff_throttle::Throttle;
    /// use std::time::Duration;
    ///
    /// static THROTTLE: Throttle = Throttle::new().max_requests(100, Duration::from_secs(10));
    ///
    /// THROTTLE.set_limits(&Throttle::new().max_requests(50, Duration::from_secs(10)));
    /// assert_eq!(THROTTLE.pace(), Some(5.0));
    /// ```
    pub fn set_limits(&self, other: &Self) {
        self.change(|it| it.set_limits(other.limits));
    }

    /// Holds every caller until their clock reads `until`, and paces their return.
    ///
    /// The std adapters' clock is [`StdClock`](backoff_core::StdClock). This hold is never shortened, and
    /// no policy limits it.
    pub fn hold_until(&self, until: Duration) {
        self.change(|it| it.hold_until(until));
    }

    /// When the latest hold ends or ended, on the callers' clock. `None` while idle, or if there
    /// has been no hold.
    #[must_use]
    pub fn held_until(&self) -> Option<Duration> {
        self.read(|it| it.state.limiter.held_until(it.state.latest))
    }

    /// How many attempts a second it lets through: the least of what it knows, has been told and
    /// has learned. `None` if it sets no limit.
    ///
    /// A throttle has no clock, so this changes only when a caller passes or is rejected.
    #[must_use]
    pub fn pace(&self) -> Option<f64> {
        self.pace_in(Unit::Requests)
    }

    /// As [`pace`](Self::pace), but in `.cost` a second.
    #[must_use]
    pub fn cost_pace(&self) -> Option<f64> {
        self.pace_in(Unit::Cost)
    }

    /// How many attempts it lets run at once. `None` if it sets no limit.
    #[must_use]
    pub fn running_limit(&self) -> Option<usize> {
        self.read(|it| {
            let learned = it.state.limiter.most_in_flight().map(|most| most as usize);
            learned.into_iter().chain(it.limits.running).min()
        })
    }

    /// How many attempts it has let through that have not ended.
    #[must_use]
    pub fn running(&self) -> usize {
        self.shared().traffic.in_flight() as usize
    }

    /// How many callers are waiting for a turn.
    #[must_use]
    pub fn waiting(&self) -> usize {
        self.change(|it| it.state.queue.len())
    }

    /// How long a call of this cost is likely to wait, if it came now. It takes no turn.
    #[must_use]
    pub fn expected_wait(&self, cost: u64, clock: &dyn Clock) -> Duration {
        if !self.is_engaged() {
            return Duration::ZERO;
        }
        let now = clock.now();
        self.read(|it| {
            it.saw(now);
            let want = Want {
                cost,
                ..Want::default()
            };
            it.expected(it.state.queue.usage(), want, now) - now
        })
    }

    fn pace_in(&self, unit: Unit) -> Option<f64> {
        self.read(|it| (it.state.limiter).pace(unit, it.state.queue.len() > 0))
    }

    /// In a fleet, a reader has the copy of the fleet's state brought up to date for next time.
    fn read<R>(&self, read: impl FnOnce(&mut Engaged<'_>) -> R) -> R {
        self.change(|it| {
            it.saw(it.state.latest);
            it.state.fleet.iter_mut().for_each(|it| it.refresh());
            read(it)
        })
    }

    fn shared(&self) -> &Arc<Shared> {
        let shared = self.shared.get_or_init(Arc::default);
        // Each time, since another thread may have been counting there as this was made.
        self.early.move_to(&shared.traffic);
        shared
    }

    /// Another handle to the same throttle.
    pub(crate) fn handle(&self) -> Self {
        let (shared, early) = (Arc::clone(self.shared()).into(), Traffic::new());
        Self {
            shared,
            early,
            fleet: self.fleet.clone(),
            ..*self
        }
    }

    /// Whether a new one would do as well, at `now`.
    pub(crate) fn is_blank(&self, now: Duration) -> bool {
        self.change(|it| {
            it.saw(now);
            it.state.limiter.is_blank()
                && it.traffic.in_flight() == 0
                && it.state.changed_limits.is_none()
        })
    }

    /// Has its next caller read the clock, even if it is idle.
    pub(crate) fn engage(&self) {
        self.shared().engaged.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn traffic(&self) -> &Traffic {
        self.shared.get().map_or(&self.early, |it| &it.traffic)
    }

    #[inline]
    pub(crate) fn is_engaged(&self) -> bool {
        self.is_limited || self.shared.get().is_some_and(|it| it.engaged.load(Relaxed))
    }

    pub(crate) fn change<R>(&self, change: impl FnOnce(&mut Engaged<'_>) -> R) -> R {
        let (shared, mut wakers) = (self.shared(), Wakers::default());
        let mut state = shared.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut engaged = Engaged {
            limits: (state
                .changed_limits
                .or(state.fleet.as_ref().map(|it| it.built)))
            .unwrap_or(self.limits),
            state: &mut state,
            traffic: &shared.traffic,
            wakers: &mut wakers,
        };
        let result = change(&mut engaged);
        shared.engaged.store(engaged.settle(), Relaxed);
        drop(state);
        wakers.wake();
        result
    }
}
