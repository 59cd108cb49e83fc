use super::stack::Additive;
use crate::call::CallOption;
use crate::gate::composed::Visit;
use crate::gate::contract::includes;
use crate::gate::id::Later;
use crate::gate::passage::{AnyPassage, Passage};
use crate::gate::{Gate, GateId};
#[cfg(feature = "std")]
use crate::{call::Step, time::Clock};

/// Set by `.gate`, `.budget` and `.throttle`.
pub struct Gated<G: Gate>(G, Passages<G::Pass>);

enum Passages<P> {
    One(Passage<P>),
    /// While a hedge runs. The call's steps concern the first of them.
    #[cfg(feature = "std")]
    Two(std::boxed::Box<[Passage<P>; 2]>),
}

impl<P> Passages<P> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn all(&mut self) -> &mut [Passage<P>] {
        match self {
            Self::One(passage) => core::slice::from_mut(passage),
            #[cfg(feature = "std")]
            Self::Two(both) => &mut **both,
        }
    }
}

impl<G: Gate> Gated<G> {
    pub(crate) fn new(gate: G) -> Self {
        Self(gate, Passages::One(Passage::default()))
    }
}

impl<G: Gate> Additive for Gated<G> {}

impl<E, G: Gate> CallOption<E> for Gated<G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_gates(&mut self, later: Later<'_>, visit: Visit<'_>) {
        visit(&mut self.1.all()[0].at(&self.0), later);
    }

    #[cfg(feature = "std")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        use core::mem::take;
        match (step, &mut self.1) {
            (Step::Fork, Passages::One(first)) => {
                let mut hedge = Passage::default();
                first.copy_history(&self.0, &mut hedge);
                self.1 = Passages::Two([hedge, take(first)].into());
            }
            (Step::Switch, Passages::Two(both)) => both.swap(0, 1),
            (Step::Join, Passages::Two(both)) => {
                let [ended, running] = &mut **both;
                ended.at(&self.0).leave();
                ended.copy_history(&self.0, running);
                self.1 = Passages::One(take(running));
            }
            _ => {}
        }
    }

    fn has_gate(&self, id: GateId) -> bool {
        includes(&self.0, id)
    }
}

/// A call that is dropped, in whatever state, leaves its gate.
impl<G: Gate> Drop for Gated<G> {
    fn drop(&mut self) {
        for passage in self.1.all() {
            passage.at(&self.0).leave();
        }
    }
}

opaque_debug!(Gated<G: Gate>);
