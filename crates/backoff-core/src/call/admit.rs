//! The first step: whether an attempt may begin, and if not, how long to wait.

use core::task::Waker;
use core::time::Duration;

use super::attempt::Attempt;
use super::event::{Step, WaitCause, Waiting};
use super::in_flight::InFlight;
use super::option::CallOption;
use super::output::{Output, Seal};
use super::state::{Live, Stage};
use super::timing::sooner;
use crate::failure::Stop;
use crate::gate::{Admission, Outcome, Report};
use crate::policy::decision::ends_in_time;
use crate::time::{Clock, nanos};

/// A gate is not asked more often than this, unless it wakes the caller.
const SHORTEST_GATE_WAIT: Duration = Duration::from_millis(1);
/// A wait that grows by less is not announced again: two readings of a clock differ a little.
const WORTH_ANNOUNCING: Duration = Duration::from_millis(5);

pub(crate) enum Turn {
    Go(Attempt, InFlight),
    /// Ask again when woken, or after this long.
    Wait(Option<Duration>),
}

impl<C: Clock, E, O: CallOption<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// Begins an attempt, if the operation `can_send` and the gates admit it.
    ///
    /// The caller waits for one of those at a time, and asks that one first. So it holds no capacity
    /// in a gate's queue, and its permits date from the moment that the attempt is sent.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn admit(
        &mut self,
        waker: &dyn Fn() -> Waker,
        mut can_send: impl FnMut() -> bool,
    ) -> Result<Turn, Stop> {
        if self.timeout_left() == Some(Duration::ZERO) && self.state.stage != Stage::Confirmation {
            return Err(Stop::Deadline);
        }
        if self.is_retry() && self.state.options.is_draining(None) {
            return Err(Stop::Draining);
        }
        self.state.options.observe(Step::Ask, self.clock);
        // A plain call's only gate is a budget, which has had its say in `decide`.
        let can_queue = self.state.output.detailed(Seal).is_some();
        let was_queued = can_queue && self.state.stage == Stage::Gate;
        if !was_queued && !can_send() {
            return self.await_operation(waker);
        }
        if can_queue && self.state.awaits_operation() {
            // Any permits that it got before this wait are old by now.
            self.withdraw();
        }
        let ask = self.ask(waker);
        let admission = self.gates().admit(&ask);
        if can_queue && !admission.is_go() {
            return self.queue(admission, ask.time_left, waker).map(Turn::Wait);
        }
        if was_queued && !can_send() {
            self.gates().each(|gate| gate.set_aside());
            return self.await_operation(waker);
        }
        let flight = self.begin_attempt(admission.target());
        let attempt = self.attempt_with(&flight, ask.time_left);
        self.announce_admitted(attempt);
        Ok(Turn::Go(attempt, flight))
    }

    /// For the forms that cannot run two attempts, which must not ignore the hedge of some `Settings`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn refuse_hedge(&self) -> Result<(), Stop> {
        const WHY: &str =
            "a blocking call or a loop form cannot hedge: leave `.hedge` out of its settings";
        match self.limits().is_hedged() {
            true => Err(Stop::Refused(WHY)),
            false => Ok(()),
        }
    }

    /// Only the loop form calls this itself, for an attempt that does not ask the gates.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin_attempt(&mut self, target: Option<u16>) -> InFlight {
        self.state.stage = Stage::Nothing;
        self.announce(Step::Attempt);
        let limits = self.limits();
        let is_timed = limits.attempt_timeout.or(limits.reset_after).is_some()
            || limits.is_hedged()
            || (limits.is_metered && target.is_some());
        InFlight::new(
            if is_timed {
                self.clock.now()
            } else {
                Duration::ZERO
            },
            target,
        )
    }

    /// How long to wait at a gate that did not say `Go`.
    #[cold]
    fn queue(
        &mut self,
        admission: Admission,
        left: Option<Duration>,
        waker: &dyn Fn() -> Waker,
    ) -> Result<Option<Duration>, Stop> {
        let is_new = core::mem::replace(&mut self.state.stage, Stage::Gate) != Stage::Gate;
        let (at_least, expected, ask_in) = match admission {
            Admission::Refuse(stop) => return Err(stop),
            Admission::Wait(wait) => (wait, Some(wait), Some(wait)),
            Admission::Queue { expected, ask_in } => (Duration::ZERO, expected, ask_in),
            Admission::Go | Admission::GoTo(_) => (Duration::ZERO, None, Some(Duration::ZERO)),
        };
        self.may_wait(waker)?;
        ends_in_time(at_least, left)?;
        if let Some(detail) = self.state.output.detail(Seal) {
            let end = expected.map(|wait| nanos::add(self.clock.now(), wait));
            let has_grown = match (detail.announced, end) {
                (Some(said), Some(end)) => nanos::sub(end, said) >= WORTH_ANNOUNCING,
                (said, end) => said != end,
            };
            if (is_new || has_grown) && expected != Some(Duration::ZERO) {
                detail.announced = end;
                let cause = WaitCause::Gate;
                self.announce(Step::Wait(Waiting { cause, expected }));
            }
        }
        let ask_in = ask_in.map(|wait| wait.max(SHORTEST_GATE_WAIT));
        Ok(sooner(ask_in, left))
    }

    /// The operation cannot send yet. The call may wait for as long as an attempt could take.
    #[cold]
    fn await_operation(&mut self, waker: &dyn Fn() -> Waker) -> Result<Turn, Stop> {
        self.may_wait(waker)?;
        let is_new =
            core::mem::replace(&mut self.state.stage, Stage::Operation) != Stage::Operation;
        let Some(detail) = self.state.output.detail(Seal) else {
            return Ok(Turn::Wait(None));
        };
        if is_new {
            detail.unready_since = self.clock.now();
        }
        let unsent = InFlight::new(detail.unready_since, None);
        Ok(Turn::Wait(
            self.next_expiry(&unsent, None).map(|(left, _)| left),
        ))
    }

    fn may_wait(&mut self, waker: &dyn Fn() -> Waker) -> Result<(), Stop> {
        match self.state.options.is_draining(Some(waker)) {
            true => Err(Stop::Draining),
            false => Ok(()),
        }
    }

    /// The caller no longer waits at a gate, though it may ask again.
    pub(crate) fn leave(&mut self) {
        if self.state.stage == Stage::Gate {
            self.state.stage = Stage::Nothing;
            self.gates().each(|gate| gate.leave());
        }
    }

    /// Takes back an attempt that was admitted, and has not been made.
    pub(crate) fn withdraw(&mut self) {
        self.state.stage = Stage::Confirmation;
        let report = Report::new(Outcome::NotMade, Some(self.clock));
        self.gates().end(&report);
    }
}
