//! What a call keeps between its attempts, and the ways to its options.

use core::time::Duration;

use super::event::Step;
use super::limits::Limits;
use super::option::CallOption;
use crate::failure::Reason;
use crate::gate::composed::{Composed, Visit};
use crate::gate::id::Earlier;
use crate::time::Clock;

pub(crate) struct Call<O, M> {
    pub(super) options: O,
    pub(crate) output: M,
    pub(super) stage: Stage,
    /// When the count last started, if a deadline or a reset needed to know.
    pub(super) start: Option<Duration>,
    // The main policy's `Tally`. Apart, its fields leave room for `stage`.
    pub(super) retries: u32,
    pub(super) previous: u64,
}

/// What the call is waiting for.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(super) enum Stage {
    Nothing,
    /// Its operation's capacity to send.
    Operation,
    Gate,
    /// A loop that had its turn asks its gates again, since that turn may be old by now.
    Confirmation,
    Retry,
}

impl<O, M> Call<O, M> {
    #[inline]
    pub(crate) const fn new(options: O, output: M) -> Self {
        Self {
            options,
            output,
            stage: Stage::Nothing,
            start: None,
            retries: 0,
            previous: 0,
        }
    }

    #[inline]
    pub(crate) fn into_parts(self) -> (O, M) {
        (self.options, self.output)
    }

    #[inline]
    pub(crate) fn awaits_retry(&self) -> bool {
        self.stage == Stage::Retry
    }

    #[inline]
    pub(crate) fn awaits_operation(&self) -> bool {
        self.stage == Stage::Operation
    }

    #[inline(always)]
    pub(crate) fn limits<E>(&self) -> Limits<'_>
    where
        O: CallOption<E>,
    {
        self.limits_for(None)
    }

    /// With the policy, if any, that `reason` has to itself.
    #[inline(always)]
    pub(super) fn limits_for<E>(&self, reason: Option<Reason>) -> Limits<'_>
    where
        O: CallOption<E>,
    {
        let mut limits = Limits {
            reason,
            ..Limits::default()
        };
        self.options.limit(&mut limits);
        limits
    }

    #[inline(always)]
    pub(super) fn gates<E>(&mut self) -> Composed<impl FnMut(Earlier<'_>, Visit<'_>)>
    where
        O: CallOption<E>,
    {
        Composed::new(
            #[inline(always)]
            |earlier: Earlier<'_>, visit: Visit<'_>| self.options.visit_gates(earlier, visit),
        )
    }

    /// Tells the observers of a step that may have changed the gates, and `.metered` their state.
    #[inline(always)]
    pub(super) fn announce<E>(&mut self, step: Step<'_, E>, clock: &impl Clock)
    where
        O: CallOption<E>,
    {
        self.options.observe(step, clock);
        #[cfg(feature = "metrics")]
        if self.limits().is_metered {
            let mut gauges = std::vec::Vec::new();
            let mut show = |name: &'static str, value: f64| gauges.push((name, value));
            self.gates().each(|gate| gate.gauges(clock, &mut show));
            self.options.observe(Step::Gauges(&gauges), clock);
        }
    }
}
