//! When a slow attempt is joined by a second: the delay, and the cap on extra attempts.

mod times;

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use times::Times;

use super::GateError;

/// The cap is counted in thousandths of an attempt, and the delay's stretch in these parts.
const ATTEMPT: u32 = 1000;
const UNSTRETCHED: u32 = 1 << 16;
/// The hedges that may be made before calls have earned them, since stalls do not come evenly.
const BURST: u32 = 5 * ATTEMPT;
/// A hedge that loses was only load. It stretches a learned delay by one part in `LOSS`, and each
/// attempt takes back one in `RECOVERY`, so that about one call in a hundred has such a hedge.
const LOSS: u32 = 10;
const RECOVERY: u32 = 1000;
/// A stall is still hedged, however many hedges have lost.
const LONGEST_STRETCH: u32 = 3 * UNSTRETCHED;
/// For this long after a rate limit and its hint, the server has no room for hedges.
const CALM: Duration = Duration::from_secs(5);

/// Begins a second attempt when the first is slower than most. The first success wins.
///
/// Give one to `.hedge` on all the calls of one kind, which must read the same clock. It learns the
/// time within which 95% of their recent attempts succeed, or reach a stream's first content, and waits
/// up to three times that while hedges keep losing. It hedges nothing until it has seen 20 attempts.
///
/// ```
/// use backoff_core::{Clock, Hedge, ManualClock, Policy, Reason, retry_on};
/// use std::time::Duration;
///
/// static HEDGE: Hedge = Hedge::after(Duration::from_secs(2));
///
/// let clock = ManualClock::new();
/// let call = retry_on(clock.clone(), &Policy::DEFAULT, |attempt| {
///     let seconds = if attempt.is_hedge() { 1 } else { 30 };
///     let answer = clock.sleep(Duration::from_secs(seconds));
///     async { Ok::<_, Reason>(answer.await) }
/// });
/// clock.block_on(call.hedge(&HEDGE)).unwrap();
/// assert_eq!(clock.now().as_secs(), 3);
/// ```
///
/// A hedge is one of the policy's attempts, and passes every gate. It is skipped if it would have to
/// wait, if the server is rate limiting, or if the call may not be repeated after a timeout.
pub struct Hedge {
    fixed: Option<Duration>,
    /// What each call earns.
    share: u32,
    /// What calls have earned, and how much of that is spent or has lapsed. Both wrap.
    earned: AtomicU32,
    spent: AtomicU32,
    times: Times,
    stretch: AtomicU32,
    /// The second of the callers' clock from which a rate limit is past.
    calm_at: AtomicU32,
}

/// What had been earned when an attempt began. Its hedge may use what was earned since, so a wave of
/// calls has the same share as a steady flow, and a long quiet saves nothing up.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u32);

impl Hedge {
    /// Learns its delay, and makes extra attempts for at most about a tenth of the calls.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            fixed: None,
            share: ATTEMPT / 10,
            earned: AtomicU32::new(BURST),
            spent: AtomicU32::new(0),
            times: Times::new(),
            stretch: AtomicU32::new(UNSTRETCHED),
            calm_at: AtomicU32::new(0),
        }
    }

    /// As [`new`](Self::new), with a fixed delay.
    #[must_use]
    pub const fn after(delay: Duration) -> Self {
        Self {
            fixed: Some(delay),
            ..Self::new()
        }
    }

    /// Caps the extra attempts at this share of the calls, and five more.
    ///
    /// # Panics
    /// Unless `ratio` is from 0.001 to 1.
    #[must_use]
    #[track_caller]
    pub const fn max_ratio(mut self, ratio: f64) -> Self {
        GateError::insist(check_ratio(ratio));
        self.share = (ratio * ATTEMPT as f64 + 0.5) as u32;
        self
    }

    /// As [`max_ratio`](Self::max_ratio), for a value from outside the program.
    ///
    /// # Errors
    /// Where that would panic.
    pub fn try_max_ratio(self, ratio: f64) -> Result<Self, GateError> {
        check_ratio(ratio).map(|()| self.max_ratio(ratio))
    }

    /// How long an attempt that began now would run alone. `None` until that has been learned.
    #[must_use]
    pub fn delay(&self) -> Option<Duration> {
        let learned = || Some(self.times.usual_most()? * self.stretch.load(Relaxed) / UNSTRETCHED);
        self.fixed.or_else(learned)
    }

    /// Only a call's first attempt earns.
    pub(crate) fn begin(&self, is_retry: bool) -> Mark {
        Mark(
            self.earned
                .fetch_add(if is_retry { 0 } else { self.share }, Relaxed),
        )
    }

    /// Takes a hedge from the cap, unless that is spent or the server is rate limiting.
    pub(crate) fn take(&self, Mark(mark): Mark, now: Duration) -> bool {
        let spend = |spent: u32| {
            let earned = self.earned.load(Relaxed);
            let usable = earned.wrapping_sub(mark).saturating_add(BURST);
            let left = earned
                .wrapping_sub(spent)
                .min(usable)
                .checked_sub(ATTEMPT)?;
            Some(earned.wrapping_sub(left))
        };
        now.as_secs() >= self.calm_at.load(Relaxed).into()
            && self.spent.fetch_update(Relaxed, Relaxed, spend).is_ok()
    }

    pub(crate) fn give_back(&self) {
        self.spent.fetch_sub(ATTEMPT, Relaxed);
    }

    /// An attempt took this long, or was dropped after this long having outlasted the delay. That is
    /// all that matters of it: it was among the slow ones, so dropping it does not shorten the delay.
    pub(crate) fn learn(&self, time: Duration) {
        self.times.add(time);
        self.change_stretch(|it| it - it / RECOVERY);
    }

    /// The first attempt won after all.
    pub(crate) fn lost(&self) {
        self.change_stretch(|it| it + it / LOSS);
    }

    pub(crate) fn rate_limited(&self, until: Duration) {
        let seconds = until.saturating_add(CALM).as_secs();
        (self.calm_at).fetch_max(seconds.try_into().unwrap_or(u32::MAX), Relaxed);
    }

    fn change_stretch(&self, change: fn(u32) -> u32) {
        let changed = |it: u32| Some(change(it).clamp(UNSTRETCHED, LONGEST_STRETCH));
        _ = self.stretch.fetch_update(Relaxed, Relaxed, changed);
    }
}

const fn check_ratio(ratio: f64) -> Result<(), GateError> {
    let holds = matches!(ratio, 0.001..=1.0);
    GateError::unless(&[(holds, "a hedge's `max_ratio` must be from 0.001 to 1")])
}

impl Default for Hedge {
    fn default() -> Self {
        Self::new()
    }
}

impl core::fmt::Debug for Hedge {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        (f.debug_struct("Hedge").field("delay", &self.delay())).finish_non_exhaustive()
    }
}
