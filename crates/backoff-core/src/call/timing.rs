//! What a call's limits leave it at any moment. Nothing here changes it.

use core::ops::Deref;
use core::task::Waker;
use core::time::Duration;

use super::attempt::Attempt;
use super::in_flight::InFlight;
use super::option::CallOption;
use super::output::{Output, Seal};
use super::state::{Call, State};
use crate::gate::Ask;
use crate::policy::Policy;
use crate::policy::decision::time_left;
use crate::time::Clock;

/// Which limit on time a running attempt meets first.
#[derive(Clone, Copy, Debug)]
pub enum Expiry {
    /// The call ends.
    Call,
    /// The attempt fails, and may be retried.
    Attempt,
}

impl<'c, S, C: Clock, E, O: CallOption<E>, M: Output<E>> Call<'c, S, C, E>
where
    S: Deref<Target = State<O, M>>,
{
    /// What the gates are shown.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn ask(&self, waker: &'c dyn Fn() -> Waker) -> Ask<'c> {
        let limits = self.limits();
        Ask {
            cost: limits.cost.unwrap_or(1),
            priority: limits.priority,
            tenant: limits.tenant,
            time_left: self.time_left(),
            is_retry: self.is_retry(),
            is_watched: limits.is_watched,
            longest_hint: limits.longest_hint(),
            max_retries: limits.policy.and_then(Policy::get_max_retries),
            ..Ask::new(self.clock, waker)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn is_retry(&self) -> bool {
        self.state.retries != 0 || self.limits().other_retries != 0
    }

    /// What the operation is shown.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn attempt(&self, flight: &InFlight) -> Attempt {
        self.attempt_with(flight, self.time_left())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn attempt_with(&self, flight: &InFlight, time_left: Option<Duration>) -> Attempt {
        // A sleep can overshoot the deadline, and sockets refuse a timeout of zero.
        const LEAST: Duration = Duration::from_nanos(1);
        let left = sooner(time_left, self.attempt_left(flight));
        let retries = self
            .state
            .retries
            .saturating_add(self.limits().other_retries);
        Attempt {
            number: retries.saturating_add(1),
            remaining: left.map(|left| left.max(LEAST)),
            target: flight.target(),
            is_hedge: false,
            follows_timeout: (self.state.output.detailed(Seal)).is_some_and(|it| it.has_timed_out),
        }
    }

    /// The time until the policy's deadline or the call's timeout.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn time_left(&self) -> Option<Duration> {
        let deadline = self.limits().policy.and_then(|policy| policy.deadline);
        sooner(self.left_of(deadline), self.timeout_left())
    }

    /// What is left of a policy's deadline.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn left_of(&self, deadline: Option<Duration>) -> Option<Duration> {
        time_left(deadline, self.state.start?, self.clock)
    }

    /// What is left of `.timeout` and `.timeout_at`. The policy's deadline only forbids waits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn timeout_left(&self) -> Option<Duration> {
        let began = self.state.output.detailed(Seal)?.began;
        let limits = self.limits();
        let until = time_left(limits.timeout_at, Duration::ZERO, self.clock);
        sooner(time_left(limits.timeout, began, self.clock), until)
    }

    /// What is left of `.attempt_timeout`, which covers a stream only until it commits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn attempt_left(&self, flight: &InFlight) -> Option<Duration> {
        let limit = self.limits().attempt_timeout;
        time_left(
            limit.filter(|_| !flight.is_committed),
            flight.began(),
            self.clock,
        )
    }

    /// How long an attempt may stay pending, and which limit it then meets. `idle` is a stream's
    /// limit on silence.
    pub(crate) fn next_expiry(
        &self,
        flight: &InFlight,
        idle: Option<Duration>,
    ) -> Option<(Duration, Expiry)> {
        let call = self.timeout_left();
        let left = sooner(call, sooner(self.attempt_left(flight), idle))?;
        Some(match call == Some(left) {
            true => (left, Expiry::Call),
            false => (left, Expiry::Attempt),
        })
    }
}

/// The sooner of two limits, where `None` is no limit.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn sooner(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}
