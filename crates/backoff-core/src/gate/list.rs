//! Gates that are chosen at run time.

use core::time::Duration;
use std::sync::Arc;
use std::vec::Vec;

use super::composed::{Composed, Visit};
use super::contract::includes;
use super::id::Later;
use super::passage::{AnyPassage, Passage};
use super::shared::{AnyPass, Erased};
use super::{Admission, Ask, Gate, GateId, Outcome, Permit, Quota, Report, SharedGate};
use crate::failure::Stop;
use crate::time::Clock;

type AnyGate<'a> = dyn Gate<Pass = AnyPass> + Send + Sync + 'a;

/// Any number of gates of any types, as one gate. Clones share the gates.
///
/// They admit together or not at all, and are asked in the order they were added. A call through
/// them allocates its passes.
///
/// ```
/// use backoff_core::{Budget, gate::Gates};
///
/// let gates = Gates::new().gate(Budget::new(100, 0.1)).gate(Budget::new(10, 1.0));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Gates<'a>(Vec<Member<'a>>);

#[derive(Clone)]
struct Member<'a> {
    gate: Arc<AnyGate<'a>>,
    /// The same gate, if it is known to borrow nothing.
    owned: Option<Arc<AnyGate<'static>>>,
}

/// The [`Pass`](Gate::Pass) of [`Gates`].
#[derive(Default)]
pub struct Passes(Vec<Passage<AnyPass>>);

impl<'a> Gates<'a> {
    /// No gates, which admits everything.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds a gate, which the list may own or share.
    pub fn gate(mut self, gate: impl Gate<Pass: Send + 'static> + Send + Sync + 'a) -> Self {
        let (gate, owned) = (Arc::new(Erased(gate)), None);
        self.0.push(Member { gate, owned });
        self
    }

    pub(crate) fn append(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    fn composed(&self, passes: &mut Passes) -> Composed<impl FnMut(Later<'_>, Visit<'_>)> {
        passes.0.resize_with(self.0.len(), Passage::default);
        Composed::new(move |outside: Later<'_>, visit: Visit<'_>| {
            for (place, member) in self.0.iter().enumerate() {
                let later =
                    |id: GateId| self.0[place + 1..].iter().any(|it| includes(&*it.gate, id));
                visit(&mut passes.0[place].at(&*member.gate), &|id| {
                    later(id) || outside(id)
                });
            }
        })
    }
}

impl Gates<'static> {
    /// Lets every gate so far follow an attempt that outlives its call, with no
    /// [`detach`](Gate::detach) of its own.
    pub fn detachable(mut self) -> Self {
        (self.0.iter_mut()).for_each(|member| member.owned = Some(member.gate.clone()));
        self
    }
}

impl Gate for Gates<'_> {
    type Pass = Passes;

    fn admit(&self, passes: &mut Passes, ask: &Ask<'_>) -> Admission {
        self.composed(passes).admit(ask)
    }

    fn end(&self, passes: &mut Passes, report: &Report<'_>) {
        self.composed(passes).end(report);
    }

    fn commit(&self, passes: &mut Passes, clock: &dyn Clock) {
        self.composed(passes).each(|gate| gate.commit(clock));
    }

    fn reserve(&self, passes: &mut Passes, ask: &Ask<'_>) -> Result<(), Stop> {
        self.composed(passes).reserve(ask)
    }

    fn covers_retry(&self, passes: &mut Passes, ask: &Ask<'_>) -> bool {
        self.composed(passes).covers_retry(ask)
    }

    fn divert(
        &self,
        passes: &mut Passes,
        ask: &Ask<'_>,
        wait: Option<Duration>,
    ) -> Option<Duration> {
        self.composed(passes).divert(ask, wait)
    }

    fn leave(&self, passes: &mut Passes) {
        self.composed(passes).each(|gate| gate.leave());
    }

    /// A gate that did not admit the attempt takes its end as overheard.
    fn overhear(&self, passes: &mut Passes, report: &Report<'_>) {
        self.end(passes, report);
    }

    fn hear_quota(&self, quota: &Quota, clock: &dyn Clock) {
        (self.0.iter()).for_each(|member| member.gate.hear_quota(quota, clock));
    }

    fn hear_reply(&self, passes: &mut Passes, quotas: &[Quota], clock: &dyn Clock) {
        self.composed(passes).hear_reply(quotas, clock);
    }

    fn detach(&self, passes: &mut Passes, clock: &dyn Clock) -> Option<Permit> {
        let mut permit = Permit::default();
        for (member, passage) in self.0.iter().zip(&mut passes.0) {
            let taken =
                (member.owned.clone()).and_then(|gate| Some((gate, passage.take_running()?)));
            let detached = match taken {
                Some((gate, mut pass)) => {
                    Some(Permit::new(move |report| gate.end(&mut pass, report)))
                }
                None => passage.at(&*member.gate).detach(clock),
            };
            permit.join(detached);
            // The list itself will hear of no end, so any gate that is left hears now.
            (passage.at(&*member.gate))
                .end_if_running(&Report::new(Outcome::Succeeded, Some(clock)));
        }
        Some(permit)
    }

    fn copy_history(&self, from: &mut Passes, to: &mut Passes) {
        to.0.resize_with(self.0.len(), Passage::default);
        for ((member, from), to) in self.0.iter().zip(&mut from.0).zip(&mut to.0) {
            from.copy_history(&*member.gate, to);
        }
    }

    fn identify(&self, name: &mut dyn FnMut(GateId)) {
        self.0.iter().for_each(|member| member.gate.identify(name));
    }

    fn gauges(&self, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
        (self.0.iter()).for_each(|member| member.gate.gauges(clock, show));
    }

    fn target(&self, number: u16) -> Option<(&str, &Gates<'static>)> {
        self.0.iter().find_map(|member| member.gate.target(number))
    }
}

impl SharedGate for Gates<'_> {}

opaque_debug!(Gates<'_>);
opaque_debug!(Passes);
