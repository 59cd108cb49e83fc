use super::stack::Additive;
use crate::call::{CallOption, Limits, Step};
use crate::failure::{Reason, Reasons};
use crate::policy::Policy;
use crate::policy::decision::Tally;
use crate::time::Clock;

/// Set by `.policy_for`.
#[derive(Clone, Debug)]
pub struct PolicyFor<P> {
    reason: Reason,
    policy: P,
    tally: Tally,
}

impl<P> PolicyFor<P> {
    pub(crate) fn new(reason: Reason, policy: P) -> Self {
        Self {
            reason,
            policy,
            tally: Tally::default(),
        }
    }
}

impl<P> Additive for PolicyFor<P> {}

impl<E, P: AsRef<Policy>> CallOption<E> for PolicyFor<P> {
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        limits.has_deadline |= self.policy.as_ref().deadline.is_some();
        if limits.reason == Some(self.reason) {
            limits.policy_for = Some((self.policy.as_ref(), self.tally));
        }
        // An earlier policy for the same reason keeps the same count.
        if !limits.other_reasons.contains(self.reason) {
            limits.other_reasons = limits.other_reasons.or(Reasons::of(&[self.reason]));
            limits.other_retries = limits.other_retries.saturating_add(self.tally.retries);
        }
    }

    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        match step {
            Step::Begin | Step::Reset => self.tally = Tally::default(),
            Step::Counted(reason, tally) if reason == self.reason => self.tally = tally,
            _ => {}
        }
    }
}
