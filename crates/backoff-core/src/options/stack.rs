//! Options stack on the policy. Gates and hooks add up; a later value, classifier or generator
//! replaces an earlier one.

use core::task::Waker;

use rand_core::Rng;

use crate::call::{CallOption, Classifies, Draws, Failed, Limit, Limits, Step};
use crate::failure::{Classify, Verdict};
use crate::gate::GateId;
use crate::gate::composed::Visit;
use crate::gate::id::Later;
use crate::policy::Policy;
use crate::time::Clock;

impl<E, P: AsRef<Policy>> CallOption<E> for P {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        limits.policy = Some(self.as_ref());
        limits.has_deadline = self.as_ref().deadline.is_some();
    }
}

impl<E: Classify, P: AsRef<Policy>> Classifies<E> for P {
    fn verdict(&mut self, error: &E) -> Verdict {
        error.classify()
    }
}

#[cfg(feature = "std")]
impl<P: AsRef<Policy>> Draws for P {
    fn draw(&mut self) -> u64 {
        fastrand::u64(..)
    }
}

/// The options `O`, and one more.
#[derive(Clone, Debug)]
pub struct With<O, L>(pub(crate) O, pub(crate) L);

impl<E, O: CallOption<E>, L: CallOption<E>> CallOption<E> for With<O, L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        self.0.limit(limits);
        self.1.limit(limits);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_gates(&mut self, later: Later<'_>, visit: Visit<'_>) {
        (self.0).visit_gates(&|id| self.1.has_gate(id) || later(id), visit);
        self.1.visit_gates(later, visit);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_gate(&self, id: GateId) -> bool {
        self.0.has_gate(id) || self.1.has_gate(id)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe(&mut self, step: Step<'_, E>, clock: &dyn Clock) {
        if let Step::Begin = step {
            let mut later = Limits::default();
            self.1.limit(&mut later);
            let (is_logged, is_metered) = (later.is_logged, later.is_metered);
            (self.0).observe(
                Step::Replaced {
                    is_logged,
                    is_metered,
                },
                clock,
            );
        }
        self.0.observe(step, clock);
        self.1.observe(step, clock);
    }

    fn is_woken(&mut self, waker: &Waker) -> bool {
        self.0.is_woken(waker) || self.1.is_woken(waker)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_draining(&mut self, waker: Option<&dyn Fn() -> Waker>) -> bool {
        self.0.is_draining(waker) || self.1.is_draining(waker)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn amend(&mut self, failed: &mut Failed<'_, E>) {
        self.1.amend(failed);
        self.0.amend(failed);
    }
}

/// Marks the options that leave the classifier and the generator as they are.
pub(crate) trait Additive {}

impl<E, O: Classifies<E>, L: Additive> Classifies<E> for With<O, L> {
    fn verdict(&mut self, error: &E) -> Verdict {
        self.0.verdict(error)
    }
}

impl<O: Draws, L: Additive> Draws for With<O, L> {
    fn draw(&mut self) -> u64 {
        self.0.draw()
    }
}

impl Additive for Limit {}

impl<E> CallOption<E> for Limit {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        self.apply(limits);
    }
}

/// Set by `.rng`.
#[derive(Clone, Debug)]
pub struct Random<R>(pub(crate) R);

impl<E, R> CallOption<E> for Random<R> {}

impl<E, O: Classifies<E>, R> Classifies<E> for With<O, Random<R>> {
    fn verdict(&mut self, error: &E) -> Verdict {
        self.0.verdict(error)
    }
}

impl<O, R: Rng> Draws for With<O, Random<R>> {
    fn draw(&mut self) -> u64 {
        self.1.0.next_u64()
    }
}
