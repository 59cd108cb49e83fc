use core::time::Duration;
use std::boxed::Box;
use std::vec::Vec;

use super::report::{Outcome, Report};
use crate::time::Clock;

/// An attempt that has outlived its call, as a response whose body is still arriving does. Its gates
/// take it to be running until it is [ended](Self::end), or abandoned by a drop.
#[derive(Default)]
#[must_use = "dropping a permit abandons its attempt"]
pub struct Permit {
    gates: Vec<Box<dyn FnOnce(&Report<'_>) + Send>>,
    pub(crate) longest_hint: Option<Duration>,
    pub(crate) actual_cost: Option<u64>,
}

impl Permit {
    /// A permit that gives the attempt's report to `end`.
    pub fn new(end: impl FnOnce(&Report<'_>) + Send + 'static) -> Self {
        let mut permit = Self::default();
        permit.gates.push(Box::new(end));
        permit
    }

    /// Whether no gate is waiting to hear of the attempt's end.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.gates.is_empty()
    }

    /// Tells the gates how the attempt ended. `clock` is the call's.
    pub fn end(mut self, outcome: Outcome, clock: &dyn Clock) {
        let outcome = outcome.with_hint_at_most(self.longest_hint);
        self.tell(&Report::new(outcome, Some(clock)).with_actual_cost(self.actual_cost));
    }

    pub(crate) fn join(&mut self, other: Option<Self>) {
        self.gates.append(&mut other.unwrap_or_default().gates);
    }

    /// One at a time, so that if a gate panics the drop tells the rest.
    fn tell(&mut self, report: &Report<'_>) {
        while let Some(end) = self.gates.pop() {
            end(report);
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.tell(&Report::new(Outcome::Abandoned(None), None));
    }
}

opaque_debug!(Permit);
