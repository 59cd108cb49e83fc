//! Several gates as one: they admit together or not at all, in the order that they were given.

use core::time::Duration;

use super::id::{Later, NONE_LATER};
use super::passage::AnyPassage;
use super::{Admission, Ask, Quota, Report};
use crate::failure::Stop;
use crate::time::Clock;

/// Is shown a gate, and which gates come after it.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&mut dyn AnyPassage, Later<'_>);

/// `F` shows each gate to a visitor, in order.
pub(crate) struct Composed<F>(F);

// All of it is inlined, so that nothing is left of it in a call with no gate.
impl<F: FnMut(Later<'_>, Visit<'_>)> Composed<F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn new(each: F) -> Self {
        Self(each)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn each(&mut self, mut tell: impl FnMut(&mut dyn AnyPassage)) {
        (self.0)(NONE_LATER, &mut |gate, _| tell(gate));
    }

    /// Asks each in turn, until one answers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find<T>(
        &mut self,
        ask: &Ask<'_>,
        mut question: impl FnMut(&mut dyn AnyPassage, &Ask<'_>) -> Option<T>,
    ) -> Option<T> {
        let mut answer = None;
        (self.0)(ask.later, &mut |gate, later| {
            if answer.is_none() {
                answer = question(gate, &Ask { later, ..*ask });
            }
        });
        answer
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn admit(&mut self, ask: &Ask<'_>) -> Admission {
        let mut go = Admission::Go;
        let blocked = self.find(ask, |gate, ask| {
            let admission = gate.admit(ask);
            if let Admission::GoTo(_) = admission {
                go = admission;
            }
            (!admission.is_go()).then_some(admission)
        });
        if blocked.is_some() {
            self.each(|gate| gate.stand_back(ask.clock));
        }
        blocked.unwrap_or(go)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn covers_retry(&mut self, ask: &Ask<'_>) -> bool {
        (self.find(ask, |gate, ask| gate.covers_retry(ask).then_some(()))).is_some()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn reserve(&mut self, ask: &Ask<'_>) -> Result<(), Stop> {
        let is_covered = ask.is_covered || self.covers_retry(ask);
        let ask = &Ask { is_covered, ..*ask };
        (self.find(ask, |gate, ask| gate.reserve(ask).err())).map_or(Ok(()), Err)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn divert(&mut self, ask: &Ask<'_>, wait: Option<Duration>) -> Option<Duration> {
        self.find(ask, |gate, ask| gate.divert(ask, wait))
    }

    /// The quotas of one target among several concern only the gate that chose it.
    pub(crate) fn hear_reply(&mut self, quotas: &[Quota], clock: &dyn Clock) {
        let mut has_target = false;
        self.each(|gate| has_target |= gate.chose_target());
        self.each(|gate| {
            if gate.chose_target() == has_target {
                gate.hear_reply(quotas, clock);
            }
        });
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn end(&mut self, report: &Report<'_>) {
        (self.0)(report.later, &mut |gate, later| {
            gate.end(&Report { later, ..*report });
        });
    }
}
