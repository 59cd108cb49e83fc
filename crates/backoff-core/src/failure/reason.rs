use core::fmt;

/// The kind of failure that is worth another attempt.
///
/// The names from [`as_str`](Self::as_str), `Display` and serde are the same and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Reason {
    /// The server refused the call, and did no work, because too many were made.
    RateLimited,
    /// The server failed or is overloaded.
    ServerError,
    /// A stream or body ended before it was whole.
    StreamIncomplete,
    /// A connection could not be made, or broke.
    Network,
    /// No answer came in time.
    Timeout,
    /// Any other transient failure.
    Other,
}

impl Reason {
    pub(crate) const ALL: [Self; 6] = [
        Self::RateLimited,
        Self::ServerError,
        Self::StreamIncomplete,
        Self::Network,
        Self::Timeout,
        Self::Other,
    ];

    /// The reason's name, such as `rate_limited`.
    #[must_use]
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::RateLimited => "rate_limited",
            Self::ServerError => "server_error",
            Self::StreamIncomplete => "stream_incomplete",
            Self::Network => "network",
            Self::Timeout => "timeout",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A set of reasons, one bit each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Reasons(u8);

impl Reasons {
    pub(crate) const ALL: Self = Self::of(&Reason::ALL);

    #[inline]
    pub(crate) const fn of(mut reasons: &[Reason]) -> Self {
        let mut bits = 0;
        while let [reason, rest @ ..] = reasons {
            bits |= 1 << *reason as u8;
            reasons = rest;
        }
        Self(bits)
    }

    #[inline]
    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub(crate) const fn contains(self, reason: Reason) -> bool {
        self.0 & (1 << reason as u8) != 0
    }
}

impl fmt::Debug for Reasons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = Reason::ALL.iter().filter(|reason| self.contains(**reason));
        f.debug_set().entries(members).finish()
    }
}
