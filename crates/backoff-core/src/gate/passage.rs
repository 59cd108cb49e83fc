//! One call's dealings with one gate, which is what keeps the promises of `Gate`.

use core::time::Duration;

use super::id::Later;
use super::{Admission, Ask, Gate, Outcome, Quota, Report};
#[cfg(feature = "std")]
use super::{Gates, Permit};
use crate::failure::Stop;
use crate::time::Clock;

/// What a call keeps for one gate.
#[derive(Default)]
pub(crate) struct Passage<P> {
    pass: P,
    standing: Standing,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    /// The gate keeps nothing for the caller.
    #[default]
    Outside,
    /// It may keep a reserved retry, or a permit that was not used.
    Holding,
    /// It has only just said to wait, or refused.
    Blocking,
    /// It did so when it was last asked, so the caller may be in its queue.
    Queued,
    /// It admitted an attempt, and is owed that attempt's end.
    Admitted { chose_target: bool },
    /// A `Permit` owes it that.
    #[cfg(feature = "std")]
    Detached,
    /// It admitted an attempt that could not be sent yet. However that ends, it was not made.
    Unused,
}

impl<P: Default> Passage<P> {
    pub(crate) fn at<'a, G: Gate<Pass = P> + ?Sized>(&'a mut self, gate: &'a G) -> AtGate<'a, G> {
        let Self { pass, standing } = self;
        AtGate {
            gate,
            pass,
            standing,
        }
    }

    #[cfg(feature = "std")]
    pub(crate) fn copy_history<G: Gate<Pass = P> + ?Sized>(&mut self, gate: &G, to: &mut Self) {
        gate.copy_history(&mut self.pass, &mut to.pass);
    }

    /// Takes the pass of a running attempt, whose end is then the taker's to report.
    #[cfg(feature = "std")]
    pub(super) fn take_running(&mut self) -> Option<P> {
        matches!(self.standing, Standing::Admitted { .. }).then(|| {
            self.standing = Standing::Detached;
            core::mem::take(&mut self.pass)
        })
    }
}

/// A passage with its gate.
pub(crate) struct AtGate<'a, G: Gate + ?Sized> {
    gate: &'a G,
    pass: &'a mut G::Pass,
    standing: &'a mut Standing,
}

impl<G: Gate + ?Sized> AtGate<'_, G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_given_again(&self, later: Later<'_>) -> bool {
        let mut all = true;
        (self.gate).identify(&mut |own| all &= later(own));
        all
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn return_unused(&mut self, clock: Option<&dyn Clock>) {
        if *self.standing == Standing::Unused {
            *self.standing = Standing::Holding;
            (self.gate).end(self.pass, &Report::new(Outcome::NotMade, clock));
        }
    }

    #[cfg(feature = "std")]
    pub(super) fn end_if_running(&mut self, report: &Report<'_>) {
        if let Standing::Admitted { .. } = self.standing {
            self.end(report);
        }
    }
}

/// An [`AtGate`], whatever its gate's type. Most methods are those of `Gate`.
pub(crate) trait AnyPassage {
    fn reserve(&mut self, ask: &Ask<'_>) -> Result<(), Stop>;
    fn covers_retry(&mut self, ask: &Ask<'_>) -> bool;
    fn divert(&mut self, ask: &Ask<'_>, wait: Option<Duration>) -> Option<Duration>;
    fn admit(&mut self, ask: &Ask<'_>) -> Admission;
    /// One of the call's gates did not say `Go`, so the caller waits at that one alone.
    fn stand_back(&mut self, clock: &dyn Clock);
    /// The attempt that was admitted waits for its operation, and will ask again.
    fn set_aside(&mut self);
    fn chose_target(&self) -> bool;
    fn hear_reply(&mut self, quotas: &[Quota], clock: &dyn Clock);
    #[cfg(any(feature = "std", feature = "stream"))]
    fn commit(&mut self, clock: &dyn Clock);
    #[cfg(feature = "std")]
    fn detach(&mut self, clock: &dyn Clock) -> Option<Permit>;
    fn end(&mut self, report: &Report<'_>);
    /// The caller has gone, in whatever state it was.
    fn leave(&mut self);
    /// Leaves, and takes a fresh pass for another call.
    fn clear(&mut self);
    #[cfg(feature = "metrics")]
    fn gauges(&self, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64));
    #[cfg(feature = "std")]
    fn target(&self, number: u16) -> Option<(&str, &Gates<'static>)>;
}

impl<G: Gate + ?Sized> AnyPassage for AtGate<'_, G> {
    fn reserve(&mut self, ask: &Ask<'_>) -> Result<(), Stop> {
        if self.is_given_again(ask.later) {
            return Ok(());
        }
        *self.standing = Standing::Holding;
        self.gate.reserve(self.pass, ask)
    }

    fn covers_retry(&mut self, ask: &Ask<'_>) -> bool {
        self.gate.covers_retry(self.pass, ask)
    }

    fn divert(&mut self, ask: &Ask<'_>, wait: Option<Duration>) -> Option<Duration> {
        (!self.is_given_again(ask.later)).then(|| self.gate.divert(self.pass, ask, wait))?
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn admit(&mut self, ask: &Ask<'_>) -> Admission {
        if self.is_given_again(ask.later) {
            return Admission::Go;
        }
        // If the gate panics, it is told to leave.
        *self.standing = Standing::Holding;
        let admission = self.gate.admit(self.pass, ask);
        let chose_target = matches!(admission, Admission::GoTo(_));
        *self.standing = match admission.is_go() {
            true => Standing::Admitted { chose_target },
            false => Standing::Blocking,
        };
        admission
    }

    fn stand_back(&mut self, clock: &dyn Clock) {
        match *self.standing {
            Standing::Admitted { .. } => self.end(&Report::new(Outcome::NotMade, Some(clock))),
            Standing::Blocking => *self.standing = Standing::Queued,
            // Standing in two queues would block the one that is not being asked.
            Standing::Queued => self.leave(),
            _ => {}
        }
    }

    fn set_aside(&mut self) {
        if let Standing::Admitted { .. } = *self.standing {
            *self.standing = Standing::Unused;
        }
    }

    fn chose_target(&self) -> bool {
        *self.standing == Standing::Admitted { chose_target: true }
    }

    fn hear_reply(&mut self, quotas: &[Quota], clock: &dyn Clock) {
        if let Standing::Admitted { .. } = *self.standing {
            self.gate.hear_reply(self.pass, quotas, clock);
        }
    }

    #[cfg(any(feature = "std", feature = "stream"))]
    fn commit(&mut self, clock: &dyn Clock) {
        if let Standing::Admitted { .. } = *self.standing {
            self.gate.commit(self.pass, clock);
        }
    }

    #[cfg(feature = "std")]
    fn detach(&mut self, clock: &dyn Clock) -> Option<Permit> {
        let is_running = matches!(*self.standing, Standing::Admitted { .. });
        let permit = is_running.then(|| self.gate.detach(self.pass, clock))??;
        *self.standing = Standing::Detached;
        Some(permit)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end(&mut self, report: &Report<'_>) {
        self.return_unused(report.clock);
        // The standing changes first, so that a gate that panics is not told again by the drop.
        match (*self.standing, report.outcome()) {
            (Standing::Admitted { .. }, outcome) => {
                *self.standing = match outcome {
                    Outcome::NotMade => Standing::Holding,
                    _ => Standing::Outside,
                };
                self.gate.end(self.pass, report);
            }
            #[cfg(feature = "std")]
            (Standing::Detached, _) => *self.standing = Standing::Outside,
            (_, Outcome::Succeeded | Outcome::Failed(_)) if !self.is_given_again(report.later) => {
                self.gate.overhear(self.pass, report);
                self.leave();
            }
            _ => {}
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leave(&mut self) {
        self.return_unused(None);
        match core::mem::take(self.standing) {
            Standing::Admitted { .. } => {
                let report = Report::new(Outcome::Abandoned(None), None);
                self.gate.end(self.pass, &report);
            }
            Standing::Holding | Standing::Blocking | Standing::Queued => {
                self.gate.leave(self.pass);
            }
            _ => {}
        }
    }

    fn clear(&mut self) {
        self.leave();
        *self.pass = G::Pass::default();
    }

    #[cfg(feature = "metrics")]
    fn gauges(&self, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        self.gate.gauges(clock, show);
    }

    #[cfg(feature = "std")]
    fn target(&self, number: u16) -> Option<(&str, &Gates<'static>)> {
        self.gate.target(number)
    }
}
