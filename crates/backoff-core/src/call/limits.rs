//! What a call's options say of it, as plain data.

use core::hash::{Hash, Hasher};
use core::time::Duration;

use crate::failure::{Reason, Reasons};
use crate::gate::Priority;
use crate::policy::Policy;
use crate::policy::decision::Tally;
use crate::time::Deadline;

/// An option that only sets a value.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// Set by `.timeout`.
    Timeout(Option<Duration>),
    /// Set by `.timeout_at`.
    TimeoutAt(Deadline),
    /// Set by `.attempt_timeout`.
    AttemptTimeout(Option<Duration>),
    /// Set by `.reset_after`.
    ResetAfter(Option<Duration>),
    /// Set by `.cost`.
    Cost(u64),
    /// Set by `.priority`.
    Priority(Priority),
    /// Set by `.tenant`.
    Tenant(u64),
}

#[derive(Default)]
pub(crate) struct Limits<'a> {
    pub(crate) timeout: Option<Duration>,
    pub(crate) timeout_at: Option<Duration>,
    pub(crate) attempt_timeout: Option<Duration>,
    pub(crate) reset_after: Option<Duration>,
    pub(crate) cost: Option<u64>,
    pub(crate) priority: Priority,
    pub(crate) tenant: Option<u64>,
    #[cfg(feature = "std")]
    pub(crate) hedge: Option<&'a crate::gate::hedge::Hedge>,
    /// The end of a hint that one attempt of a hedged pair got, while the other ran on.
    pub(crate) outlived_hint_ends: Option<Duration>,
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
    /// The running attempt's.
    #[cfg(feature = "tracing")]
    pub(crate) span: Option<&'a tracing::Span>,
}

impl Limit {
    #[expect(deprecated, reason = "it is the only hasher without `std`")]
    pub(crate) fn tenant(key: impl Hash) -> Self {
        let mut hasher = core::hash::SipHasher::new();
        key.hash(&mut hasher);
        Self::Tenant(hasher.finish())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn apply(self, limits: &mut Limits<'_>) {
        match self {
            Self::Timeout(limit) => limits.timeout = limit,
            Self::TimeoutAt(deadline) => limits.timeout_at = deadline.0,
            Self::AttemptTimeout(limit) => limits.attempt_timeout = limit,
            Self::ResetAfter(healthy) => limits.reset_after = healthy,
            Self::Cost(cost) => limits.cost = Some(cost),
            Self::Priority(priority) => limits.priority = priority,
            Self::Tenant(tenant) => limits.tenant = Some(tenant),
        }
    }
}

impl Limits<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn is_hedged(&self) -> bool {
        #[cfg(feature = "std")]
        return self.hedge.is_some();
        #[cfg(not(feature = "std"))]
        false
    }

    /// The longest hint that the gates may hear.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn longest_hint(&self) -> Option<Duration> {
        let policy = self.policy_for.map(|(policy, _)| policy).or(self.policy);
        policy.map(|policy| policy.max_retry_after)
    }
}
