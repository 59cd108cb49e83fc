use core::task::Waker;
use core::time::Duration;

use super::Priority;
use super::id::{Later, NONE_LATER};
use crate::time::Clock;

/// What a [`Gate`](super::Gate) can see of an attempt that would begin.
///
/// A call makes one. [`new`](Self::new) and the `with_` methods are for a gate's own tests, and
/// for a gate that holds others.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub(crate) clock: &'a dyn Clock,
    pub(crate) waker: &'a dyn Fn() -> Waker,
    pub(crate) later: Later<'a>,
    pub(crate) cost: u64,
    pub(crate) priority: Priority,
    pub(crate) tenant: Option<u64>,
    pub(crate) time_left: Option<Duration>,
    pub(crate) is_retry: bool,
    pub(crate) is_hedge: bool,
    pub(crate) is_watched: bool,
    pub(crate) is_covered: bool,
    pub(crate) longest_hint: Option<Duration>,
    pub(crate) max_retries: Option<u32>,
}

impl<'a> Ask<'a> {
    /// A first attempt that costs 1, and has no limit on its time.
    #[must_use]
    pub const fn new(clock: &'a dyn Clock, waker: &'a dyn Fn() -> Waker) -> Self {
        Self {
            clock,
            waker,
            later: NONE_LATER,
            cost: 1,
            priority: Priority::Normal,
            tenant: None,
            time_left: None,
            is_retry: false,
            is_hedge: false,
            is_watched: false,
            is_covered: false,
            longest_hint: None,
            max_retries: None,
        }
    }

    /// Sets the [`cost`](Self::cost).
    #[must_use]
    pub const fn with_cost(mut self, cost: u64) -> Self {
        self.cost = cost;
        self
    }

    /// Sets the [`time_left`](Self::time_left).
    #[must_use]
    pub const fn with_time_left(mut self, left: Option<Duration>) -> Self {
        self.time_left = left;
        self
    }

    /// Sets [`is_retry`](Self::is_retry).
    #[must_use]
    pub const fn with_retry(mut self, is_retry: bool) -> Self {
        self.is_retry = is_retry;
        self
    }

    /// Reads the caller's clock. All the std adapters read the same one.
    #[must_use]
    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    /// Makes the caller ask again. Keep the latest, and wake it with no lock held.
    #[must_use]
    pub fn waker(&self) -> Waker {
        (self.waker)()
    }

    /// What the attempt weighs: the call's `.cost`, or 1.
    #[must_use]
    pub const fn cost(&self) -> u64 {
        self.cost
    }

    /// The call's `.priority`.
    #[must_use]
    pub const fn priority(&self) -> Priority {
        self.priority
    }

    /// A hash of the call's `.tenant`, if it has one. It may differ between builds.
    #[must_use]
    pub const fn tenant(&self) -> Option<u64> {
        self.tenant
    }

    /// The time until the policy's deadline or the call's `.timeout`, if it has either.
    #[must_use]
    pub const fn time_left(&self) -> Option<Duration> {
        self.time_left
    }

    /// Whether an earlier attempt of this call was made.
    #[must_use]
    pub const fn is_retry(&self) -> bool {
        self.is_retry
    }

    /// Whether it would run beside a slow attempt of the same call, with a pass of its own. It is
    /// reserved as a retry and then asked once, and any answer but `Go` only skips it.
    #[must_use]
    pub const fn is_hedge(&self) -> bool {
        self.is_hedge
    }

    /// In `reserve`, whether one of the call's gates [covers](super::Gate::covers_retry) the retry.
    #[must_use]
    pub const fn is_covered(&self) -> bool {
        self.is_covered
    }

    /// The longest wait that a server may ask of this caller: its policy's `max_retry_after`.
    #[must_use]
    pub const fn longest_hint(&self) -> Option<Duration> {
        self.longest_hint
    }

    /// The retries that the caller's policy allows in all, unless it has no count.
    #[must_use]
    pub const fn max_retries(&self) -> Option<u32> {
        self.max_retries
    }

    /// Whether the caller shows its waits, with `.on_wait`. If so, wake it when its wait grows.
    #[must_use]
    pub const fn is_watched(&self) -> bool {
        self.is_watched
    }
}

opaque_debug!(Ask<'_>);
