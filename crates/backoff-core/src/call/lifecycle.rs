//! A call's start, and its ends.

use super::event::Step;
use super::in_flight::InFlight;
use super::judge::Failure;
use super::option::{CallOption, Options};
use super::output::{Detailed, Output, Seal};
use super::state::{Live, Stage};
use crate::failure::{Fault, Repeat, Stop, Verdict};
use crate::gate::{Outcome, Report};
use crate::time::Clock;

impl<C: Clock, E, O: CallOption<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// Begins a call that is new, or has been cleared.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin(&mut self) {
        self.state.options.observe(Step::Begin, self.clock);
        let limits = self.limits();
        let (has_deadline, has_timeout) = (limits.has_deadline, limits.timeout.is_some());
        if has_deadline {
            self.state.start = Some(self.clock.now());
        }
        if let Some(detail) = self.state.output.detail(Seal).filter(|_| has_timeout) {
            detail.began = self.clock.now();
        }
    }

    /// Forgets the call so far, so that another can begin.
    pub(crate) fn clear(&mut self) {
        self.gates().each(|gate| gate.clear());
        (self.state.stage, self.state.retries, self.state.previous) = (Stage::Nothing, 0, 0);
        if let Some(detail) = self.state.output.detail(Seal) {
            *detail = Detailed::new();
        }
    }

    /// The attempt has delivered output.
    #[cfg(feature = "stream")]
    pub(crate) fn commit(&mut self, flight: &mut InFlight) {
        if !core::mem::replace(&mut flight.is_committed, true) {
            let clock = self.clock;
            self.gates().each(|gate| gate.commit(clock));
        }
    }

    /// Tells the gates and the observers how an attempt ended.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn report(&mut self, flight: &InFlight, outcome: Outcome, actual_cost: Option<u64>) {
        let report = Report::new(outcome, Some(self.clock)).with_actual_cost(actual_cost);
        self.gates().end(&report);
        #[cfg(feature = "std")]
        self.note_rate_limit(flight, outcome);
        self.announce_outcome(flight, outcome);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn succeed(&mut self, flight: &InFlight, actual_cost: Option<u64>) {
        self.report(flight, Outcome::Succeeded, actual_cost);
        let (stop, error) = (None, None);
        self.announce(Step::End { stop, error });
    }

    /// Ends the call with no fresh error. An attempt that is in `flight` is abandoned.
    #[cold]
    pub(crate) fn stop(&mut self, flight: Option<InFlight>, stop: Stop) -> M::Error
    where
        O: Options<E>,
    {
        if let Some(flight) = flight {
            // For an outer call, one that ran out of time is a timeout. It may have done its work, so only
            // an error of the caller's own can say that it is safe to repeat.
            let verdict = if stop == Stop::Deadline && !flight.is_committed {
                let failure = Failure::TimedOut { silence: None };
                match self.classify(&flight, failure, &mut None) {
                    (Some(_), verdict) => self.guarded(&flight, verdict),
                    (None, verdict) => verdict.with_repeat(Repeat::Never),
                }
            } else {
                Verdict::PERMANENT.with_fault(Fault::Local)
            };
            if let Some(detail) = self.state.output.detail(Seal) {
                detail.count(1, verdict);
            }
            self.report(&flight, Outcome::Abandoned(Some(stop)), None);
        }
        self.end(stop, None)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn end(&mut self, stop: Stop, error: Option<E>) -> M::Error {
        self.state.stage = Stage::Nothing;
        self.gates().each(|gate| gate.leave());
        let step = Step::End {
            stop: Some(stop),
            error: error.as_ref(),
        };
        self.announce(step);
        self.state.output.finish(Seal, stop, error)
    }
}
