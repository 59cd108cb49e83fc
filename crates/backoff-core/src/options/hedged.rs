use core::borrow::Borrow;
use core::time::Duration;
use std::sync::Arc;

use super::stack::Additive;
use crate::call::{CallOption, Limits, Step};
use crate::gate::hedge::Hedge;
use crate::time::{Clock, nanos};

/// A [`Hedge`] as `.hedge` takes it: `&Hedge`, `Arc<Hedge>`, or an `Option` of those, where `None` turns
/// hedging off.
#[diagnostic::on_unimplemented(
    message = "pass a `Hedge` by reference or in an `Arc`, so that calls can share it",
    label = "this is a `{Self}`"
)]
pub trait SharedHedge {
    /// The hedge, if there is one.
    fn hedge(&self) -> Option<&Hedge>;
}

impl<H: Borrow<Hedge>> SharedHedge for &H {
    fn hedge(&self) -> Option<&Hedge> {
        Some(H::borrow(self))
    }
}

impl SharedHedge for Arc<Hedge> {
    fn hedge(&self) -> Option<&Hedge> {
        Some(self)
    }
}

impl<H: SharedHedge> SharedHedge for Option<H> {
    fn hedge(&self) -> Option<&Hedge> {
        self.as_ref()?.hedge()
    }
}

/// Set by `.hedge`.
#[derive(Clone, Debug)]
pub struct Hedged<H> {
    hedge: H,
    /// The end of the hint that an attempt got while the other ran on.
    hint_ends: Option<Duration>,
}

impl<H> Hedged<H> {
    pub(crate) const fn new(hedge: H) -> Self {
        let hint_ends = None;
        Self { hedge, hint_ends }
    }
}

impl<H> Additive for Hedged<H> {}

impl<E, H: SharedHedge> CallOption<E> for Hedged<H> {
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        (limits.hedge, limits.outlived_hint_ends) = (self.hedge.hedge(), self.hint_ends);
    }

    fn observe(&mut self, step: Step<'_, E>, clock: &dyn Clock) {
        if let Step::Outlived { hint, .. } = step {
            self.hint_ends = hint.map(|hint| nanos::add(clock.now(), hint));
        }
    }
}
