//! After a failed attempt: its verdict, and its one report.

use core::time::Duration;

use super::in_flight::InFlight;
use super::option::{Failed, Options};
use super::output::{Output, Seal};
use super::state::Live;
use crate::failure::{Fault, Reason, Reasons, Stop, Verdict};
use crate::gate::Outcome;
use crate::time::{Clock, nanos};

/// How an attempt ended, if not in success.
pub(crate) enum Failure<E> {
    Error(E),
    /// A stream ended without its completing item.
    #[cfg(feature = "stream")]
    Cut,
    /// It was dropped after hanging: for `silence`, or with `None` from its start.
    TimedOut {
        silence: Option<Duration>,
    },
    /// Its time passed before the operation could send it.
    NotSent,
    /// It gave a value that `.until` did not accept.
    NotReady {
        actual_cost: Option<u64>,
    },
}

/// What a failure means, which is all that a decision needs of it.
pub(crate) struct Judged<E> {
    /// With any repeat forbidden that a guard leaves out.
    pub(super) verdict: Verdict,
    /// The verdict's reason before that.
    pub(super) reason: Option<Reason>,
    pub(super) error: Option<E>,
    pub(super) is_polling: bool,
    /// Whether a gate chose its server, and so could choose another.
    pub(super) has_target: bool,
    /// Whether it lasted as long as `.reset_after` asks, if that is set.
    pub(super) healthy: Option<bool>,
    /// Whether it made the progress that `.reset_on_progress` asks, if that is set.
    pub(crate) progressed: Option<bool>,
    /// Set when the call ends whatever the policy says.
    pub(crate) veto: Option<Stop>,
    /// How long ago it happened.
    pub(crate) age: Duration,
    /// How many failures before it were never decided on.
    pub(crate) skipped: u32,
}

impl<E> Judged<E> {
    pub(crate) fn cancelled_if(mut self, cancelled: bool) -> Self {
        self.veto = cancelled.then_some(Stop::Cancelled).or(self.veto);
        self
    }
}

impl<C: Clock, E, O: Options<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// Gives a failure its verdict, and reports it. There is no `flight` if the attempt never began.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn judge(&mut self, flight: Option<InFlight>, failure: Failure<E>) -> Judged<E> {
        let (is_polling, actual_cost) = match failure {
            Failure::NotReady { actual_cost } => (true, actual_cost),
            _ => (false, None),
        };
        let has_timed_out = matches!(failure, Failure::TimedOut { .. });
        let silence = match failure {
            Failure::TimedOut { silence } => silence,
            _ => flight.and(Some(Duration::ZERO)),
        };
        let flight = flight.unwrap_or_default();
        let mut earlier = (self.state.output.detail(Seal)).and_then(|detail| detail.latest.take());
        let (error, verdict) = self.classify(&flight, failure, &mut earlier);
        if let Some(detail) = self.state.output.detail(Seal) {
            detail.latest = earlier;
            detail.has_timed_out |= has_timed_out;
        }
        let longest_hint = self.limits_for(verdict.reason()).longest_hint();
        let outcome = match is_polling {
            // A server that says "not yet" is working.
            true => Outcome::Succeeded,
            false => Outcome::Failed(verdict).with_hint_at_most(longest_hint),
        };
        let healthy = self.was_healthy(&flight, silence);
        self.report(&flight, outcome, actual_cost);
        Judged {
            verdict: self.guarded(&flight, verdict),
            reason: verdict.reason(),
            error,
            is_polling,
            has_target: flight.target().is_some(),
            healthy: healthy.filter(|_| !is_polling),
            progressed: None,
            veto: None,
            age: Duration::ZERO,
            skipped: 0,
        }
    }

    /// The failure's error, which an option may supply, and what that means.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn classify(
        &mut self,
        flight: &InFlight,
        failure: Failure<E>,
        earlier: &mut Option<E>,
    ) -> (Option<E>, Verdict) {
        let was_sent = !matches!(failure, Failure::NotSent);
        let (error, reason) = match failure {
            Failure::Error(error) => (Some(error), Reason::Other),
            #[cfg(feature = "stream")]
            Failure::Cut => (None, Reason::StreamIncomplete),
            Failure::TimedOut { .. } | Failure::NotSent => (None, Reason::Timeout),
            Failure::NotReady { .. } => return (None, Verdict::PERMANENT),
        };
        let mut failed = Failed {
            target: flight.target(),
            error,
            reason,
            earlier,
        };
        self.state.options.amend(&mut failed);
        let verdict = match &failed.error {
            _ if !was_sent => Verdict::retry(reason).with_fault(Fault::Local),
            Some(error) => self.state.options.verdict(error),
            None => Verdict::retry(reason),
        };
        (failed.error, verdict)
    }

    /// Guards only narrow: the main policy's, that of the reason's own policy, and the attempt's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn guarded(&self, flight: &InFlight, verdict: Verdict) -> Verdict {
        let limits = self.limits_for(verdict.guarded_reason());
        let main = limits.policy.map_or(Reasons::ALL, |policy| policy.only);
        let own = (limits.policy_for).map_or(Reasons::ALL, |(policy, _)| policy.only);
        verdict.guarded(main.and(own).without(flight.forbidden))
    }

    /// Whether the attempt, less the `silence` that ended it, lasted as long as `.reset_after`
    /// asks. `None` without that option.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn was_healthy(&self, flight: &InFlight, silence: Option<Duration>) -> Option<bool> {
        let healthy = self.limits().reset_after?;
        let elapsed = nanos::sub(self.clock.now(), flight.began());
        let lasted = silence.and_then(|silence| elapsed.checked_sub(silence));
        // An attempt that cannot be dropped shows that it hung by using all of its time.
        let hung = self.attempt_left(flight) == Some(Duration::ZERO);
        Some(lasted >= Some(healthy) && !hung)
    }
}
