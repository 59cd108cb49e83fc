//! What a call's options say of it, as plain data.

use core::time::Duration;

use crate::failure::{Reason, Reasons};
use crate::policy::Policy;
use crate::policy::decision::Tally;

/// An option that only sets a value.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// Set by `.timeout`.
    Timeout(Option<Duration>),
    /// Set by `.attempt_timeout`.
    AttemptTimeout(Option<Duration>),
    /// Set by `.reset_after`.
    ResetAfter(Option<Duration>),
    /// Set by `.cost`.
    Cost(u64),
}

#[derive(Default)]
pub(crate) struct Limits<'a> {
    pub(crate) timeout: Option<Duration>,
    pub(crate) attempt_timeout: Option<Duration>,
    pub(crate) reset_after: Option<Duration>,
    pub(crate) cost: Option<u64>,
    pub(crate) policy: Option<&'a Policy>,
    /// Set by the asker, to learn of `policy_for`.
    pub(crate) reason: Option<Reason>,
    /// That reason's own policy, with its count.
    pub(crate) policy_for: Option<(&'a Policy, Tally)>,
    /// The retries that other policies than the main one have counted, and for which reasons.
    pub(crate) other_retries: u32,
    pub(crate) other_reasons: Reasons,
    /// Whether any policy has a deadline, so that the call's start must be known.
    pub(crate) has_deadline: bool,
    pub(crate) is_watched: bool,
    pub(crate) is_wakeable: bool,
    pub(crate) is_logged: bool,
    pub(crate) is_metered: bool,
}

impl Limit {
    #[inline(always)]
    pub(crate) const fn apply(self, limits: &mut Limits<'_>) {
        match self {
            Self::Timeout(limit) => limits.timeout = limit,
            Self::AttemptTimeout(limit) => limits.attempt_timeout = limit,
            Self::ResetAfter(healthy) => limits.reset_after = healthy,
            Self::Cost(cost) => limits.cost = Some(cost),
        }
    }
}

impl Limits<'_> {
    /// The longest hint that the gates may hear.
    #[inline(always)]
    pub(crate) fn longest_hint(&self) -> Option<Duration> {
        let policy = self.policy_for.map(|(policy, _)| policy).or(self.policy);
        policy.map(|policy| policy.max_retry_after)
    }
}
