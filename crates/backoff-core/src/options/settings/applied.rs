//! One call's copy of some settings' options.

use core::fmt::Display;
use core::task::Waker;
use std::boxed::Box;
use std::string::String;
use std::vec::Vec;

use crate::call::{CallOption, Limits, Step};
use crate::gate::composed::Visit;
use crate::gate::id::Later;
use crate::gate::{GateId, Gates};
use crate::options::excerpt::excerpt;
use crate::options::gated::Gated;
use crate::options::stack::Additive;
use crate::time::Clock;

pub(super) type AnyOption<'a, E> = Box<dyn CallOption<E> + Send + 'a>;

/// Set by `.options_of`, and by the functions that start a call from `Settings`.
pub struct Applied<'a, E> {
    pub(super) gates: Gated<Gates<'a>>,
    pub(super) options: Vec<AnyOption<'a, E>>,
}

impl<E> Additive for Applied<'_, E> {}

impl<E> CallOption<E> for Applied<'_, E> {
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        self.options.iter().for_each(|option| option.limit(limits));
    }

    fn visit_gates(&mut self, later: Later<'_>, visit: Visit<'_>) {
        CallOption::<E>::visit_gates(&mut self.gates, later, visit);
    }

    fn has_gate(&self, id: GateId) -> bool {
        CallOption::<E>::has_gate(&self.gates, id)
    }

    fn observe(&mut self, step: Step<'_, E>, clock: &dyn Clock) {
        self.gates.observe(step, clock);
        (self.options.iter_mut()).for_each(|option| option.observe(step, clock));
    }

    fn is_woken(&mut self, waker: &Waker) -> bool {
        self.options.iter_mut().any(|option| option.is_woken(waker))
    }

    fn is_draining(&mut self, waker: Option<&dyn Fn() -> Waker>) -> bool {
        (self.options.iter_mut()).any(|option| option.is_draining(waker))
    }
}

opaque_debug!(Applied<'_, E>);

/// An option of `Settings`, in a call of any error type.
pub(super) struct ShownText(pub(super) AnyOption<'static, String>);

impl<E: Display> CallOption<E> for ShownText {
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        self.0.limit(limits);
    }

    fn observe(&mut self, step: Step<'_, E>, clock: &dyn Clock) {
        self.0.observe(step.map(&mut None, excerpt), clock);
    }

    fn is_woken(&mut self, waker: &Waker) -> bool {
        self.0.is_woken(waker)
    }

    fn is_draining(&mut self, waker: Option<&dyn Fn() -> Waker>) -> bool {
        self.0.is_draining(waker)
    }
}
