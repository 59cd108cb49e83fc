use super::stack::Additive;
use crate::call::CallOption;
use crate::gate::composed::Visit;
use crate::gate::contract::includes;
use crate::gate::id::Later;
use crate::gate::passage::{AnyPassage, Passage};
use crate::gate::{Gate, GateId};

/// Set by `.gate`, `.budget` and `.throttle`.
pub struct Gated<G: Gate>(G, Passage<G::Pass>);

impl<G: Gate> Gated<G> {
    pub(crate) fn new(gate: G) -> Self {
        Self(gate, Passage::default())
    }
}

impl<G: Gate> Additive for Gated<G> {}

impl<E, G: Gate> CallOption<E> for Gated<G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_gates(&mut self, later: Later<'_>, visit: Visit<'_>) {
        visit(&mut self.1.at(&self.0), later);
    }

    fn has_gate(&self, id: GateId) -> bool {
        includes(&self.0, id)
    }
}

/// A call that is dropped, in whatever state, leaves its gate.
impl<G: Gate> Drop for Gated<G> {
    fn drop(&mut self) {
        self.1.at(&self.0).leave();
    }
}

opaque_debug!(Gated<G: Gate>);
