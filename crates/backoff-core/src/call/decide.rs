//! Whether a failed call is retried, and after how long: its policy, its limits and its gates.

use core::task::Waker;
use core::time::Duration;

use super::event::{Step, WaitCause, Waiting};
use super::judge::Judged;
use super::option::Options;
use super::output::{Output, Seal};
use super::state::{Live, Stage};
use super::timing::sooner;
use crate::failure::{Reason, Repeat, Stop};
use crate::policy::decision::{Plan, Tally, ends_in_time};
use crate::policy::{Policy, Retry};
use crate::time::{Clock, nanos};

/// A count that restarts within twice this of its last start waits at least this long, or a server
/// that answers and hangs up would be called in a hot loop.
const HASTY_RESET: Duration = Duration::from_millis(100);

impl<C: Clock, E, O: Options<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// The retry to make after a failure with what is left of its wait, or the error to return.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn decide(&mut self, judged: Judged<E>) -> Result<(Retry, Duration), M::Error> {
        if let Some(detail) = self.state.output.detail(Seal) {
            detail.count(judged.skipped.saturating_add(1), judged.verdict);
            detail.reason = judged.reason;
        }
        let (retry, cause) = match self.plan(&judged) {
            Ok(planned) => planned,
            Err(stop) => return Err(self.end(stop, judged.error)),
        };
        self.state.stage = Stage::Retry;
        let step = Step::Retry {
            retry,
            error: judged.error.as_ref(),
            is_polling: judged.is_polling,
        };
        self.announce(step);
        let wait = nanos::sub(retry.delay(), judged.age);
        if !wait.is_zero() {
            let expected = Some(wait);
            (self.state.options).observe(Step::Wait(Waiting { cause, expected }), self.clock);
        }
        if let Some(detail) = self.state.output.detail(Seal) {
            detail.keep(judged.error);
        }
        Ok((retry, wait))
    }

    /// Every rule that a retry must pass, in order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plan(&mut self, judged: &Judged<E>) -> Result<(Retry, WaitCause), Stop> {
        judged.veto.map_or(Ok(()), Err)?;
        self.state.retries = self.state.retries.saturating_add(judged.skipped);
        let held = (self.limits().outlived_hint_ends).map(|end| nanos::sub(end, self.clock.now()));
        let least = self.reset_if_earned(judged).max(held.unwrap_or_default());

        // The verdict says why it may be repeated, and what `bars` the same server, if anything.
        let verdict = judged.verdict;
        let (reason, hint, mut bars) = match verdict.repeat() {
            _ if judged.is_polling => (Reason::Other, None, None),
            Repeat::Retry(reason) => (reason, verdict.retry_after(), None),
            Repeat::Elsewhere if judged.has_target => {
                let reason = verdict.guarded_reason().unwrap_or(Reason::Other);
                (reason, None, Some(Stop::Permanent))
            }
            _ => return Err(Stop::Permanent),
        };

        // The policy for that reason proposes a wait.
        let own = Some(reason).filter(|_| !judged.is_polling);
        let (policy, mut tally, counted) = self.policy_for(own).ok_or(Stop::Permanent)?;
        let deadline = policy.deadline;
        let may_divert = !judged.is_polling && self.state.output.detailed(Seal).is_some();
        let plan = match Plan::new(policy, reason, hint, tally) {
            Err(stop @ Stop::RetryAfterTooLong(_)) if may_divert => {
                bars = Some(stop);
                Plan::new(policy, reason, None, tally)?
            }
            plan => plan?,
        };
        if self.state.options.is_draining(None) {
            return Err(Stop::Draining);
        }
        let retry = plan.draw(&mut tally, || self.state.options.draw());

        // A gate may send the retry elsewhere, where neither that wait nor the hint holds.
        let mut ask = self.ask(&|| Waker::noop().clone());
        ask.is_retry |= !judged.is_polling;
        let proposed = bars.is_none().then_some(retry.delay());
        let diverted = may_divert.then(|| self.gates().divert(&ask, proposed));
        let (wait, cause) = match (diverted.flatten(), bars) {
            (Some(wait), _) => (wait, WaitCause::Gate),
            (None, Some(stop)) => return Err(stop),
            (None, None) if plan.hinted => (retry.delay(), WaitCause::Hint(reason)),
            (None, None) => (retry.delay(), WaitCause::Schedule(reason)),
        };
        let retry = retry.after(wait.max(least));

        let left = sooner(ask.time_left, self.left_of(deadline));
        ends_in_time(nanos::sub(retry.delay(), judged.age), left)?;
        // Last, so that a retry that is not made costs the gates nothing.
        if !judged.is_polling {
            self.gates().reserve(&ask)?;
        }
        self.count(counted, tally);
        Ok((retry, cause))
    }

    /// The policy that decides a failure for `reason`, and its count. The reason comes back if the
    /// policy is its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn policy_for(
        &self,
        reason: Option<Reason>,
    ) -> Option<(&Policy, Tally, Option<Reason>)> {
        let limits = self.limits_for(reason);
        let (retries, previous) = (self.state.retries, self.state.previous);
        let own = limits.policy_for.map(|(it, tally)| (it, tally, reason));
        own.or(limits
            .policy
            .map(|it| (it, Tally { retries, previous }, None)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn count(&mut self, reason: Option<Reason>, tally: Tally) {
        match reason {
            Some(reason) => (self.state.options).observe(Step::Counted(reason, tally), self.clock),
            None => (self.state.retries, self.state.previous) = (tally.retries, tally.previous),
        }
    }

    /// Restarts the count and the deadline if the attempt did well enough before it failed.
    /// Returns the shortest wait that may follow.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reset_if_earned(&mut self, judged: &Judged<E>) -> Duration {
        // Each condition that the caller set must hold, and at least one must be set.
        let ((Some(true), Some(true) | None) | (None, Some(true))) =
            (judged.healthy, judged.progressed)
        else {
            return Duration::ZERO;
        };
        self.state.options.observe(Step::Reset, self.clock);
        (self.state.retries, self.state.previous) = (0, 0);
        let now = self.clock.now();
        match self.state.start.replace(now) {
            Some(last) if nanos::sub(now, last) < 2 * HASTY_RESET => HASTY_RESET,
            _ => Duration::ZERO,
        }
    }
}
