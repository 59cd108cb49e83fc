use core::time::Duration;

/// What a reply says is left of a limit, for [`Gate::hear_quota`](super::Gate::hear_quota).
///
/// Servers leave out much, so each part is optional. A throttle needs what remains, and how it
/// comes back: a [`reset`](Self::with_reset), or a limit with a [`window`](Self::with_window) or
/// the time until it is [full](Self::with_full_in).
///
/// ```
/// use backoff_core::Quota;
/// use core::time::Duration;
///
/// let tokens = Quota::cost().with_limit(300_000).with_remaining(150_000);
/// let tokens = tokens.with_full_in(Duration::from_secs(30));
/// assert_eq!((tokens.is_cost(), tokens.window()), (true, None));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Quota {
    is_cost: bool,
    name: Option<u64>,
    limit: Option<u64>,
    remaining: Option<u64>,
    window: Option<Duration>,
    full_in: Option<Duration>,
    reset: Option<Duration>,
}

impl Quota {
    /// A quota of attempts, of which nothing is known yet.
    pub const fn requests() -> Self {
        Self {
            is_cost: false,
            name: None,
            limit: None,
            remaining: None,
            window: None,
            full_in: None,
            reset: None,
        }
    }

    /// A quota in the unit of a call's `.cost`, such as tokens.
    pub const fn cost() -> Self {
        Self {
            is_cost: true,
            ..Self::requests()
        }
    }

    /// Names it, so that it is told from the server's other quotas in the same unit.
    pub fn with_name(mut self, name: &str) -> Self {
        // FNV-1a: a hash keeps a quota `Copy`, whatever the server calls it.
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.name = Some(name.bytes().fold(0xcbf2_9ce4_8422_2325, mix));
        self
    }

    /// Whether `other` is news of the same limit: one of the same unit, name and period, or with no
    /// name, of the same size too.
    #[must_use]
    pub fn is_same_limit(&self, other: &Self) -> bool {
        (self.is_cost, self.name, self.window) == (other.is_cost, other.name, other.window)
            && (self.name.is_some() || self.limit == other.limit)
    }

    /// Sets how much there is when none is spent.
    pub const fn with_limit(mut self, limit: u64) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Sets how much is left.
    pub const fn with_remaining(mut self, remaining: u64) -> Self {
        self.remaining = Some(remaining);
        self
    }

    /// Sets the period that the limit is for.
    pub const fn with_window(mut self, window: Duration) -> Self {
        self.window = Some(window);
        self
    }

    /// Says that it refills steadily, and is full after `time`. This replaces a reset.
    pub const fn with_full_in(mut self, time: Duration) -> Self {
        (self.full_in, self.reset) = (Some(time), None);
        self
    }

    /// Says that nothing comes back before `time` has passed. This replaces a time until full.
    pub const fn with_reset(mut self, time: Duration) -> Self {
        (self.full_in, self.reset) = (None, Some(time));
        self
    }

    /// Whether it counts cost, and not attempts.
    #[must_use]
    pub const fn is_cost(&self) -> bool {
        self.is_cost
    }

    /// How much there is when none is spent.
    #[must_use]
    pub const fn limit(&self) -> Option<u64> {
        self.limit
    }

    /// How much is left.
    #[must_use]
    pub const fn remaining(&self) -> Option<u64> {
        self.remaining
    }

    /// The period that the limit is for.
    #[must_use]
    pub const fn window(&self) -> Option<Duration> {
        self.window
    }

    /// The time until it is full, if it refills steadily.
    #[must_use]
    pub const fn full_in(&self) -> Option<Duration> {
        self.full_in
    }

    /// The time until more comes, if nothing does before.
    #[must_use]
    pub const fn reset(&self) -> Option<Duration> {
        self.reset
    }
}
