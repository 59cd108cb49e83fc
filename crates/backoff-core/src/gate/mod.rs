//! What many calls share, and each of their attempts must pass.
//!
//! [`Budget`](crate::Budget) and [`Throttle`](crate::Throttle) are gates, and a [`Gate`] of your
//! own joins a call in the same way, with `.gate(&gate)`.

mod ask;
#[cfg(target_has_atomic = "32")]
pub(crate) mod budget;
mod error;
#[cfg(feature = "std")]
mod list;
mod quota;
mod report;
pub(crate) mod seat;
pub(crate) mod shared;
#[cfg(feature = "std")]
pub(crate) mod throttle;

use core::time::Duration;

pub use ask::Ask;
pub use error::GateError;
#[cfg(feature = "std")]
pub use list::Gates;
pub use quota::Quota;
pub use report::{Outcome, Report};
pub use shared::SharedGate;
#[cfg(feature = "std")]
pub use throttle::share;

use crate::failure::Stop;
use crate::time::Clock;

/// Something shared that each attempt must pass, such as a rate limit or a circuit breaker.
///
/// A gate does no I/O and never blocks: it answers, and the call does the waiting. So one gate
/// serves async and blocking callers alike. Only [`admit`](Self::admit) and [`end`](Self::end)
/// need be written. For each attempt, the order is:
///
/// ```text
/// reserve (a retry only) -> its wait -> admit ... admit: Go -> commit (a stream only) -> end
///                               '-------------'-> leave, if the caller gives up
/// ```
///
/// A call's gates admit together or not at all. If one does not say `Go`, those that did hear
/// [`Outcome::NotMade`], and are asked again later unless the call ends.
pub trait Gate {
    /// What the gate remembers of one call, such as its place in a line. Each call begins with the
    /// default, and keeps it through all its attempts. A gate that wraps another names that one's
    /// as `<Throttle as Gate>::Pass`.
    type Pass: Default;

    /// Whether an attempt may begin now. After a wait it is asked again, and perhaps sooner.
    fn admit(&self, pass: &mut Self::Pass, ask: &Ask<'_>) -> Admission;

    /// How an attempt ended. It is called exactly once for each [`Admission::Go`], even if the
    /// call is dropped or panics.
    fn end(&self, pass: &mut Self::Pass, report: &Report<'_>);

    /// A stream's attempt has delivered its first item. It runs on until [`end`](Self::end).
    fn commit(&self, _pass: &mut Self::Pass, _clock: &dyn Clock) {}

    /// Whether a retry that the policy allows may be made. It is asked before the retry's wait, so
    /// a refusal here spares the caller that wait.
    fn reserve(&self, _pass: &mut Self::Pass, _ask: &Ask<'_>) -> Result<(), Stop> {
        Ok(())
    }

    /// Sends a retry to another server, so that the one that failed does not set its wait. It is
    /// asked just before [`reserve`](Self::reserve), until a gate answers.
    ///
    /// `wait` is the policy's, or `None` if the hint is too long to wait for. Return the wait to
    /// make in its place, and keep that server's next attempt back yourself. The retry still counts.
    fn divert(
        &self,
        _pass: &mut Self::Pass,
        _ask: &Ask<'_>,
        _wait: Option<Duration>,
    ) -> Option<Duration> {
        None
    }

    /// The caller has stopped asking, so take back its place in line and whatever is kept for it.
    /// It may return with the same pass, as when it has been waiting at another gate.
    fn leave(&self, _pass: &mut Self::Pass) {}

    /// How an attempt ended that never asked: a `Retrier`'s first, made without `ready()`.
    fn overhear(&self, _pass: &mut Self::Pass, _report: &Report<'_>) {}

    /// What a reply said is left of a limit. Tell it before the attempt that got the reply ends.
    fn hear_quota(&self, _quota: &Quota, _clock: &dyn Clock) {}

    /// Shows the gate's state, as a name and a value for each gauge, to a call that is `.metered`.
    /// Show the same gauges every time, and hold no lock while you do.
    fn gauges(&self, _clock: &dyn Clock, _show: &mut dyn FnMut(&'static str, f64)) {}
}

/// A gate's answer to a caller that would begin an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[must_use]
pub enum Admission {
    /// The attempt may begin.
    Go,
    /// Not for this long. A call that would run out of time first stops at once.
    Wait(Duration),
    /// Not until the gate wakes [`Ask::waker`]. The call waits for as long as it has time.
    Queue {
        /// How long that is likely to be, for `.on_wait`.
        expected: Option<Duration>,
        /// When to ask again even if it has not been woken.
        ask_in: Option<Duration>,
    },
    /// The call ends, for this reason.
    Refuse(Stop),
}
