use super::stack::Additive;
use crate::call::CallOption;
use crate::gate::composed::Visit;
use crate::gate::contract::includes;
use crate::gate::id::Later;
use crate::gate::passage::{AnyPassage, Passage};
use crate::gate::{Gate, GateId};
#[cfg(feature = "std")]
use {crate::call::Step, crate::time::Clock, std::boxed::Box};

/// Set by `.gate`, `.budget` and `.throttle`.
pub struct Gated<G: Gate> {
    gate: G,
    /// That of the attempt which the call's steps concern.
    passage: Passage<G::Pass>,
    /// The other attempt's, while a hedge runs.
    #[cfg(feature = "std")]
    other: Option<Box<Passage<G::Pass>>>,
}

impl<G: Gate> Gated<G> {
    pub(crate) fn new(gate: G) -> Self {
        Self {
            gate,
            passage: Passage::default(),
            #[cfg(feature = "std")]
            other: None,
        }
    }
}

impl<G: Gate> Additive for Gated<G> {}

impl<E, G: Gate> CallOption<E> for Gated<G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_gates(&mut self, later: Later<'_>, visit: Visit<'_>) {
        visit(&mut self.passage.at(&self.gate), later);
    }

    #[cfg(feature = "std")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        let (gate, passage) = (&self.gate, &mut self.passage);
        match (step, &mut self.other) {
            (Step::Fork, None) => {
                let mut first = Box::new(core::mem::take(passage));
                first.copy_history(gate, passage);
                self.other = Some(first);
            }
            (Step::Switch, Some(other)) => core::mem::swap(passage, other),
            (Step::Join, Some(running)) => {
                passage.at(gate).leave();
                passage.copy_history(gate, running);
                core::mem::swap(passage, running);
                self.other = None;
            }
            _ => {}
        }
    }

    fn has_gate(&self, id: GateId) -> bool {
        includes(&self.gate, id)
    }
}

/// A call that is dropped, in whatever state, leaves its gate.
impl<G: Gate> Drop for Gated<G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        self.passage.at(&self.gate).leave();
        #[cfg(feature = "std")]
        if let Some(other) = &mut self.other {
            leave_hedged(other, &self.gate);
        }
    }
}

#[cfg(feature = "std")]
#[cold]
#[inline(never)]
fn leave_hedged<G: Gate>(passage: &mut Passage<G::Pass>, gate: &G) {
    passage.at(gate).leave();
}

opaque_debug!(Gated<G: Gate>);
