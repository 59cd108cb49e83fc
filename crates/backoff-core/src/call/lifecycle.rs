//! A call's start, and its ends.

use super::event::Step;
use super::in_flight::InFlight;
use super::judge::Failure;
use super::option::{CallOption, Options};
use super::output::{Detailed, Output, Seal};
use super::state::{Call, Stage};
use crate::failure::{Fault, Stop, Verdict};
use crate::gate::Outcome;
use crate::time::Clock;

impl<O, M> Call<O, M> {
    /// Begins a call that is new, or has been cleared.
    #[inline(always)]
    pub(crate) fn begin<E>(&mut self, clock: &impl Clock)
    where
        O: CallOption<E>,
        M: Output<E>,
    {
        self.options.observe(Step::Begin, clock);
        let limits = self.limits();
        let (has_deadline, has_timeout) = (limits.has_deadline, limits.timeout.is_some());
        if has_deadline {
            self.start = Some(clock.now());
        }
        if let Some(detail) = self.output.detail(Seal).filter(|_| has_timeout) {
            detail.began = clock.now();
        }
    }

    /// Forgets the call so far, so that another can begin.
    pub(crate) fn clear<E>(&mut self)
    where
        O: CallOption<E>,
        M: Output<E>,
    {
        self.gates().each(|gate| gate.clear());
        (self.stage, self.retries, self.previous) = (Stage::Nothing, 0, 0);
        if let Some(detail) = self.output.detail(Seal) {
            *detail = Detailed::new();
        }
    }

    /// The attempt has delivered output.
    #[cfg(feature = "stream")]
    pub(crate) fn commit<E>(&mut self, flight: &mut InFlight, clock: &impl Clock)
    where
        O: CallOption<E>,
    {
        if !core::mem::replace(&mut flight.is_committed, true) {
            self.gates().each(|gate| gate.commit(clock));
        }
    }

    #[inline(always)]
    pub(crate) fn succeed<E>(&mut self, clock: &impl Clock)
    where
        O: CallOption<E>,
    {
        self.report(Outcome::Succeeded, clock);
        let (stop, error) = (None, None);
        self.announce(Step::End { stop, error }, clock);
    }

    /// Ends the call with no fresh error. An attempt that is in `flight` is abandoned.
    #[cold]
    pub(crate) fn stop<E>(
        &mut self,
        flight: Option<InFlight>,
        stop: Stop,
        clock: &impl Clock,
    ) -> M::Error
    where
        O: Options<E>,
        M: Output<E>,
    {
        if let Some(flight) = flight {
            // For an outer call, one that ran out of time is judged as any other timeout is.
            let verdict = if stop == Stop::Deadline && !flight.is_committed {
                let failure = Failure::TimedOut { silence: None };
                let (_, verdict) = self.classify(&flight, failure, &mut None);
                self.guarded(&flight, verdict)
            } else {
                Verdict::PERMANENT.with_fault(Fault::Local)
            };
            if let Some(detail) = self.output.detail(Seal) {
                detail.count(1, verdict);
            }
            self.report(Outcome::Abandoned(Some(stop)), clock);
        }
        self.end(stop, None, clock)
    }

    #[inline(always)]
    pub(super) fn end<E>(&mut self, stop: Stop, error: Option<E>, clock: &impl Clock) -> M::Error
    where
        O: CallOption<E>,
        M: Output<E>,
    {
        self.stage = Stage::Nothing;
        self.gates().each(|gate| gate.leave());
        let step = Step::End {
            stop: Some(stop),
            error: error.as_ref(),
        };
        self.announce(step, clock);
        self.output.finish(Seal, stop, error)
    }
}
