//! How an attempt tells its call more than its result. Clients such as `backoff-reqwest` use this.

use core::pin::Pin;
use core::task::{Context, Poll};

use super::in_flight::InFlight;
use super::option::CallOption;
use super::output::Output;
use super::state::Live;
use crate::failure::Reasons;
#[cfg(feature = "std")]
use crate::gate::Permit;
use crate::gate::Quota;
use crate::gate::composed::{Composed, Visit};
use crate::gate::id::Later;
use crate::policy::Policy;
use crate::time::Clock;

/// An async attempt. Any `Future` is one, and a type of your own can also use the [`Reporter`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a future")]
pub trait AttemptFuture {
    /// The attempt's result.
    type Output;

    /// As `Future::poll`.
    fn poll_attempt(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        reporter: &mut Reporter<'_>,
    ) -> Poll<Self::Output>;
}

impl<F: Future> AttemptFuture for F {
    type Output = F::Output;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_attempt(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        _: &mut Reporter<'_>,
    ) -> Poll<F::Output> {
        self.poll(cx)
    }
}

/// A running attempt's way to the gates that admitted it.
pub struct Reporter<'a> {
    gates: Composed<&'a mut dyn FnMut(Later<'_>, Visit<'_>)>,
    flight: &'a mut InFlight,
    clock: &'a dyn Clock,
    actual_cost: Option<u64>,
    #[cfg(feature = "std")]
    longest_hint: Option<core::time::Duration>,
}

impl Reporter<'_> {
    /// Tells the gates what the reply says is left of the server's limits. They hear it now, since
    /// a stream's report may be minutes away.
    pub fn quotas(&mut self, quotas: &[Quota]) {
        if !quotas.is_empty() {
            self.gates.hear_reply(quotas, self.clock);
        }
    }

    /// Says what an attempt that is about to succeed really cost.
    pub const fn actual_cost(&mut self, cost: Option<u64>) {
        self.actual_cost = cost;
    }

    /// Adds the `only` and `except` of `policy` to the call's own, for this attempt.
    pub const fn guard(&mut self, policy: &Policy) {
        self.flight.forbidden = self.flight.forbidden.or(Reasons::ALL.without(policy.only));
    }

    /// Commits an attempt that is about to succeed, and lets it run on after the call has ended.
    /// The gates get their report from the permit.
    #[cfg(feature = "std")]
    pub fn detach(&mut self) -> Permit {
        let mut permit = Permit::default();
        (permit.longest_hint, permit.actual_cost) = (self.longest_hint, self.actual_cost);
        self.flight.is_committed = true;
        self.gates.each(|gate| {
            gate.commit(self.clock);
            permit.join(gate.detach(self.clock));
        });
        permit
    }
}

opaque_debug!(Reporter<'_>);

impl<C: Clock, E, O: CallOption<E>, M: Output<E>> Live<'_, C, E, O, M> {
    /// Its result comes with the actual cost that it reported, if any.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn poll_attempt<F: AttemptFuture>(
        &mut self,
        (attempt, flight): (Pin<&mut F>, &mut InFlight),
        cx: &mut Context<'_>,
    ) -> Poll<(F::Output, Option<u64>)> {
        let _entered = self.enter();
        #[cfg(feature = "std")]
        let longest_hint = self.limits().longest_hint();
        let mut each =
            |later: Later<'_>, visit: Visit<'_>| self.state.options.visit_gates(later, visit);
        let reporter = &mut Reporter {
            #[cfg(feature = "std")]
            longest_hint,
            gates: Composed::new(&mut each),
            flight,
            clock: self.clock,
            actual_cost: None,
        };
        (attempt.poll_attempt(cx, reporter)).map(|result| (result, reporter.actual_cost))
    }
}
