//! What attempts use of a limit.

/// What a limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Unit {
    Requests,
    Cost,
}

/// Some attempts, and what they cost in all. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Usage {
    pub(crate) requests: u64,
    pub(crate) cost: u64,
}

impl Usage {
    pub(crate) const NONE: Self = Self::of(0).times(0);

    /// One attempt.
    pub(crate) const fn of(cost: u64) -> Self {
        Self { requests: 1, cost }
    }

    /// The difference between an attempt's estimated and actual cost. It concerns only the known limits:
    /// the server counts its quotas itself, and the law learns in estimates.
    pub(crate) const fn only_cost(cost: u64) -> Self {
        Self { requests: 0, cost }
    }

    pub(crate) const fn get(self, unit: Unit) -> u64 {
        match unit {
            Unit::Requests => self.requests,
            Unit::Cost => self.cost,
        }
    }

    pub(crate) const fn plus(self, other: Self) -> Self {
        Self {
            requests: self.requests.saturating_add(other.requests),
            cost: self.cost.saturating_add(other.cost),
        }
    }

    pub(crate) const fn minus(self, other: Self) -> Self {
        Self {
            requests: self.requests.saturating_sub(other.requests),
            cost: self.cost.saturating_sub(other.cost),
        }
    }

    pub(crate) const fn times(self, factor: u64) -> Self {
        Self {
            requests: self.requests.saturating_mul(factor),
            cost: self.cost.saturating_mul(factor),
        }
    }

    pub(crate) const fn covers(self, other: Self) -> bool {
        self.requests >= other.requests && self.cost >= other.cost
    }

    /// The cost, in which no attempt counts for nothing.
    pub(crate) fn weight(self) -> f64 {
        self.cost.max(self.requests) as f64
    }

    pub(crate) fn mean_cost(self) -> u64 {
        self.cost.div_ceil(self.requests.max(1))
    }
}
