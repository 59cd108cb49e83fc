//! Whether a failed call is retried, and after how long: its policy, its limits and its gates.

use core::task::Waker;
use core::time::Duration;

use super::event::{Step, WaitCause, Waiting};
use super::judge::Judged;
use super::option::{CallOption, Options};
use super::output::{Output, Seal};
use super::state::{Call, Stage};
use super::timing::sooner;
use crate::failure::{Fault, Reason, Repeat, Stop};
use crate::policy::Retry;
use crate::policy::decision::{Plan, Tally, ends_in_time};
use crate::time::{Clock, nanos};

/// A count that restarts within twice this of its last start waits at least this long, or a server
/// that answers and hangs up would be called in a hot loop.
const HASTY_RESET: Duration = Duration::from_millis(100);

impl<O, M> Call<O, M> {
    /// The retry to make after a failure, or the error to return.
    #[inline(always)]
    pub(crate) fn decide<E>(
        &mut self,
        judged: Judged<E>,
        clock: &mut impl Clock,
    ) -> Result<Retry, M::Error>
    where
        O: Options<E>,
        M: Output<E>,
    {
        if let Some(detail) = self.output.detail(Seal) {
            detail.count(judged.skipped.saturating_add(1), judged.verdict);
            detail.reason = judged.reason;
        }
        let (retry, cause) = match self.plan(&judged, clock) {
            Ok(planned) => planned,
            Err(stop) => return Err(self.end(stop, judged.error, clock)),
        };
        self.stage = Stage::Retry;
        let step = Step::Retry {
            retry,
            error: judged.error.as_ref(),
            is_polling: judged.is_polling,
        };
        self.announce(step, clock);
        let wait = nanos::sub(retry.delay(), judged.age);
        if !wait.is_zero() {
            let expected = Some(wait);
            (self.options).observe(Step::Wait(Waiting { cause, expected }), clock);
        }
        clock.count_wait(wait);
        if let Some(detail) = self.output.detail(Seal) {
            detail.keep(judged.error);
        }
        Ok(retry)
    }

    /// Every rule that a retry must pass, in order.
    #[inline(always)]
    fn plan<E>(
        &mut self,
        judged: &Judged<E>,
        clock: &impl Clock,
    ) -> Result<(Retry, WaitCause), Stop>
    where
        O: Options<E>,
        M: Output<E>,
    {
        judged.veto.map_or(Ok(()), Err)?;
        self.retries = self.retries.saturating_add(judged.skipped);
        let least = self.reset_if_earned(judged, clock);

        // The verdict says why it may be repeated, and what `bars` the same server, if anything.
        let verdict = judged.verdict;
        let (reason, hint, mut bars) = match (verdict.repeat(), verdict.fault()) {
            _ if judged.is_polling => (Reason::Other, None, None),
            (Repeat::Retry(reason), _) => (reason, verdict.retry_after(), None),
            (Repeat::Elsewhere, Fault::Server(reason)) if judged.has_target => {
                (reason, None, Some(Stop::Permanent))
            }
            (Repeat::Elsewhere, _) if judged.has_target => {
                (Reason::Other, None, Some(Stop::Permanent))
            }
            _ => return Err(Stop::Permanent),
        };

        // The policy for that reason proposes a wait.
        let limits = self.limits_for(Some(reason).filter(|_| !judged.is_polling));
        let (retries, previous) = (self.retries, self.previous);
        let main = limits.policy.map(|it| (it, Tally { retries, previous }));
        let (policy, mut tally) = limits.policy_for.or(main).ok_or(Stop::Permanent)?;
        let (is_main, deadline) = (limits.policy_for.is_none(), policy.deadline);
        let may_divert = !judged.is_polling && self.output.detailed(Seal).is_some();
        let plan = match Plan::new(policy, reason, hint, tally) {
            Err(stop @ Stop::RetryAfterTooLong(_)) if may_divert => {
                bars = Some(stop);
                Plan::new(policy, reason, None, tally)?
            }
            plan => plan?,
        };
        let retry = plan.draw(&mut tally, || self.options.draw());

        // A gate may send the retry elsewhere, where neither that wait nor the hint holds.
        let mut ask = self.ask(clock, &|| Waker::noop().clone());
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

        let left = sooner(ask.time_left, self.left_of(deadline, clock));
        ends_in_time(nanos::sub(retry.delay(), judged.age), left)?;
        // Last, so that a retry that is not made costs the gates nothing.
        if !judged.is_polling {
            self.gates().reserve(&ask)?;
        }
        match is_main {
            true => (self.retries, self.previous) = (tally.retries, tally.previous),
            false => self.options.observe(Step::Counted(reason, tally), clock),
        }
        Ok((retry, cause))
    }

    /// Restarts the count and the deadline if the attempt did well enough before it failed.
    /// Returns the shortest wait that may follow.
    #[inline(always)]
    fn reset_if_earned<E>(&mut self, judged: &Judged<E>, clock: &impl Clock) -> Duration
    where
        O: CallOption<E>,
    {
        // Each condition that the caller set must hold, and at least one must be set.
        let ((Some(true), Some(true) | None) | (None, Some(true))) =
            (judged.healthy, judged.progressed)
        else {
            return Duration::ZERO;
        };
        self.options.observe(Step::Reset, clock);
        (self.retries, self.previous) = (0, 0);
        let now = clock.now();
        match self.start.replace(now) {
            Some(last) if nanos::sub(now, last) < 2 * HASTY_RESET => HASTY_RESET,
            _ => Duration::ZERO,
        }
    }

    /// Whether `.wake_on` ends the wait for a retry. If not, `waker` is woken when it does.
    #[inline]
    pub(crate) fn is_woken<E>(&mut self, waker: &Waker) -> bool
    where
        O: CallOption<E>,
    {
        self.options.is_woken(waker)
    }
}
