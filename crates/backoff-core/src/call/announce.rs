//! What a call shows its log and its meter, beyond its steps: spans, targets and gauges.

#[cfg(feature = "tracing")]
use core::mem::ManuallyDrop;

use super::attempt::Attempt;
use super::event::Step;
use super::in_flight::InFlight;
use super::option::CallOption;
use super::state::Live;
use crate::gate::Outcome;
use crate::time::{Clock, nanos};

impl<C: Clock, E, O: CallOption<E>, M> Live<'_, C, E, O, M> {
    /// Tells the observers of a step that may have changed the gates, and `.metered` their state.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn announce(&mut self, step: Step<'_, E>) {
        self.state.options.observe(step, self.clock);
        #[cfg(feature = "metrics")]
        if self.limits().is_metered {
            self.announce_gauges();
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn announce_admitted(&mut self, attempt: Attempt) {
        if self.limits().is_logged {
            self.with_target(attempt.target(), |call, target| {
                (call.state.options).observe(Step::Admitted(attempt, target), call.clock);
            });
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn announce_outcome(&mut self, flight: &InFlight, outcome: Outcome) {
        (self.state.options).observe(Step::Outcome(outcome), self.clock);
        if self.limits().is_metered {
            self.with_target(flight.target(), |call, target| {
                if let Some(target) = target {
                    let took = nanos::sub(call.clock.now(), flight.began());
                    let step = Step::AtTarget(target, outcome, took);
                    call.state.options.observe(step, call.clock);
                }
            });
        }
    }

    /// Enters the running attempt's span, until the result is dropped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn enter(&self) -> Entered {
        Entered {
            #[cfg(feature = "tracing")]
            span: ManuallyDrop::new(self.limits().span.map(|it| it.clone().entered())),
        }
    }

    #[cfg(not(feature = "std"))]
    fn with_target(&mut self, _: Option<u16>, show: impl FnOnce(&mut Self, Option<&str>)) {
        show(self, None);
    }

    #[cfg(feature = "std")]
    fn with_target(&mut self, number: Option<u16>, show: impl FnOnce(&mut Self, Option<&str>)) {
        let mut name = None;
        if let Some(number) = number {
            self.gates().each(|gate| {
                if let Some((its, _)) = gate.target(number) {
                    name = Some(std::string::String::from(its));
                }
            });
        }
        show(self, name.as_deref());
    }

    #[cfg(feature = "metrics")]
    fn announce_gauges(&mut self) {
        use std::{string::String, vec::Vec};

        use crate::gate::Gate;

        let (clock, mut gauges) = (self.clock, Vec::new());
        self.gates().each(|gate| {
            gate.gauges(clock, &mut |name, value| gauges.push((None, name, value)));
            for (target, gates) in (0..u16::MAX).map_while(|number| gate.target(number)) {
                gates.gauges(clock, &mut |name, value| {
                    gauges.push((Some(String::from(target)), name, value));
                });
            }
        });
        for (target, name, value) in gauges {
            let step = Step::Gauge(target.as_deref(), name, value);
            self.state.options.observe(step, clock);
        }
    }
}

pub(crate) struct Entered {
    #[cfg(feature = "tracing")]
    span: ManuallyDrop<Option<tracing::span::EnteredSpan>>,
}

/// The span is dropped out of line, so that this is inlined, and folded away in a call that has none.
#[cfg(feature = "tracing")]
impl Drop for Entered {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        #[inline(never)]
        fn exit(_: tracing::span::EnteredSpan) {}

        if let Some(span) = self.span.take() {
            exit(span);
        }
    }
}
