//! The steps of a call that has two attempts in flight. Each concerns the one that it has last turned to.

use core::task::Waker;
use core::time::Duration;

use super::attempt::Attempt;
use super::event::Step;
use super::in_flight::InFlight;
use super::judge::Failure;
use super::option::{CallOption, Options};
use super::output::{Output, Seal};
use super::state::Live;
use crate::failure::{Fault, Reason, Reasons, Repeat, Stop, Verdict};
use crate::gate::{Admission, Ask, Outcome};
use crate::policy::Policy;
use crate::policy::decision::{Plan, Tally};
use crate::time::{Clock, nanos};

impl<C: Clock, E, O: Options<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// Whether the call could be retried, if its `slow` attempt were dropped now.
    pub(crate) fn may_hedge(&mut self, slow: &InFlight) -> bool {
        let (_, verdict) = self.classify(slow, Failure::TimedOut { silence: None }, &mut None);
        let is_allowed = |(policy, tally, _): (&Policy, Tally, _)| {
            Plan::new(policy, Reason::Timeout, None, tally).is_ok()
                && self.left_of(policy.deadline) != Some(Duration::ZERO)
        };
        self.guarded(slow, verdict).reason().is_some()
            && self
                .policy_for(Some(Reason::Timeout))
                .is_some_and(is_allowed)
            && self.time_left() != Some(Duration::ZERO)
            && !self.state.options.is_draining(None)
    }

    /// Begins a hedge and turns to it, if the gates admit it at once.
    pub(crate) fn admit_hedge(&mut self, waker: &dyn Fn() -> Waker) -> Option<(Attempt, InFlight)> {
        self.state.options.observe(Step::Fork, self.clock);
        let ask = Ask {
            is_retry: true,
            is_hedge: true,
            ..self.ask(waker)
        };
        let reserved = self.gates().reserve(&ask);
        let admission = reserved.map_or_else(Admission::Refuse, |()| self.gates().admit(&ask));
        if !admission.is_go() {
            self.state.options.observe(Step::Join, self.clock);
            return None;
        }
        if let Some((_, mut tally, counted)) = self.policy_for(Some(Reason::Timeout)) {
            tally.retries = tally.retries.saturating_add(1);
            self.count(counted, tally);
        }
        self.announce(Step::Hedge);
        let flight = self.begin_attempt(admission.target());
        let attempt = Attempt {
            is_hedge: true,
            ..self.attempt(&flight)
        };
        self.announce_admitted(attempt);
        Some((attempt, flight))
    }

    pub(crate) fn switch(&mut self) {
        self.state.options.observe(Step::Switch, self.clock);
    }

    pub(crate) fn hedge_won(&mut self) {
        self.state.options.observe(Step::HedgeWon, self.clock);
    }

    /// One attempt has failed, and the call turns to the `other`. What the failure forbids stays
    /// forbidden, whatever becomes of that one.
    pub(crate) fn outlive(&mut self, flight: InFlight, failure: Failure<E>, other: &mut InFlight) {
        let judged = self.judge(Some(flight), failure);
        let verdict = judged.verdict;
        let longest = self.limits_for(verdict.reason()).longest_hint();
        let is_same_server = flight.target() == other.target();
        let bars = match verdict.repeat() {
            Repeat::Never => verdict.fault() != Fault::Local,
            Repeat::Elsewhere => flight.target().is_none(),
            Repeat::Retry(reason) => {
                let plan = (self.policy_for(Some(reason)))
                    .map(|(it, tally, _)| Plan::new(it, reason, verdict.retry_after(), tally));
                is_same_server && matches!(plan, Some(Err(Stop::RetryAfterTooLong(_))))
            }
        };
        if bars {
            other.forbidden = Reasons::ALL;
        }
        let hint = verdict.reason().and(verdict.retry_after().min(longest));
        let (error, hint) = (judged.error.as_ref(), hint.filter(|_| is_same_server));
        self.announce(Step::Outlived { error, hint });
        if let Some(detail) = self.state.output.detail(Seal) {
            detail.count(1, verdict);
            detail.keep(judged.error);
        }
        self.state.options.observe(Step::Join, self.clock);
    }

    /// The other attempt, which is in `flight`, has been dropped.
    pub(crate) fn dismiss(&mut self, flight: &InFlight, stop: Stop) {
        self.switch();
        if let Some(detail) = self.state.output.detail(Seal) {
            detail.count(1, Verdict::PERMANENT.with_fault(Fault::Local));
        }
        self.report(flight, Outcome::Abandoned(Some(stop)), None);
        self.state.options.observe(Step::Join, self.clock);
    }
}

impl<C: Clock, E, O: CallOption<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// A server that rate limits has no room for hedges. Of a failover's targets, each has a throttle
    /// that says so for itself.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn note_rate_limit(&self, flight: &InFlight, outcome: Outcome) {
        if let (Some(hedge), Outcome::Failed(it)) = (self.limits().hedge, outcome) {
            if it.fault() == Fault::Server(Reason::RateLimited) && flight.target().is_none() {
                hedge.rate_limited(nanos::add(
                    self.clock.now(),
                    it.retry_after().unwrap_or_default(),
                ));
            }
        }
    }
}
