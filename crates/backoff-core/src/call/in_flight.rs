use core::num::NonZeroU16;
use core::time::Duration;

use crate::failure::Reasons;
use crate::time::nanos;

/// An attempt that has begun and not ended. `Call::admit` makes one, and its driver keeps it beside
/// the attempt's future until `succeed`, `judge` or `stop` ends it.
///
/// Every call has one, so it is packed into 16 bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct InFlight {
    began_secs: u64,
    began_nanos: u32,
    /// Counted from 1.
    target: Option<NonZeroU16>,
    /// The reasons for which its own request must not be repeated.
    pub(super) forbidden: Reasons,
    /// Whether it has delivered output.
    pub(crate) is_committed: bool,
}

impl InFlight {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(began: Duration, target: Option<u16>) -> Self {
        Self {
            began_secs: began.as_secs(),
            began_nanos: began.subsec_nanos(),
            target: target.and_then(|target| NonZeroU16::new(target.wrapping_add(1))),
            ..Self::default()
        }
    }

    /// It is zero unless an option needed to know.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn began(&self) -> Duration {
        nanos::join(self.began_secs, self.began_nanos)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn target(&self) -> Option<u16> {
        self.target.map(|target| target.get() - 1)
    }
}
