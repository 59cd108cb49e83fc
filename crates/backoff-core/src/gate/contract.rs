//! The trait that every gate implements.

use core::time::Duration;

use super::{Admission, Ask, GateId, Quota, Report};
#[cfg(feature = "std")]
use super::{Gates, Permit};
use crate::failure::Stop;
use crate::time::Clock;

/// Something shared that each attempt must pass, such as a rate limit or a circuit breaker.
///
/// A gate does no I/O and never blocks: it answers, and the call does the waiting. So one gate
/// serves async and blocking callers alike. Only [`admit`](Self::admit) and [`end`](Self::end)
/// need be written. For each attempt, the order is:
///
/// ```text
/// divert, reserve (a retry only) -> its wait -> admit ... admit: Go -> hear_reply, commit -> end
///                                       '-------------'-> leave, if the caller gives up   '-> detach
/// ```
///
/// A call's gates admit together or not at all. If one does not say `Go`, those that did hear
/// [`Outcome::NotMade`](super::Outcome), and are asked again later unless the call ends.
pub trait Gate {
    /// What the gate remembers of one call, such as its place in a queue. Each call begins with the
    /// default, and keeps it through all its attempts. A gate that wraps another names that one's
    /// as `<Throttle as Gate>::Pass`.
    type Pass: Default;

    /// Whether an attempt may begin now. After a wait it is asked again, and perhaps sooner.
    fn admit(&self, pass: &mut Self::Pass, ask: &Ask<'_>) -> Admission;

    /// How an attempt ended. It is called exactly once for each [`Admission::Go`], even if the
    /// call is dropped or panics.
    fn end(&self, pass: &mut Self::Pass, report: &Report<'_>);

    /// The attempt has delivered a stream's first item, or a response whose body is still to come.
    /// It runs on until [`end`](Self::end).
    fn commit(&self, _pass: &mut Self::Pass, _clock: &dyn Clock) {}

    /// Whether a retry that the policy allows may be made. It is asked before the retry's wait, so
    /// a refusal here spares the caller that wait.
    fn reserve(&self, _pass: &mut Self::Pass, _ask: &Ask<'_>) -> Result<(), Stop> {
        Ok(())
    }

    /// Whether this gate keeps the coming retry from adding to an overload: it will pace it, or send it
    /// to a server that the call has not tried. It is asked just before `reserve`, and a budget then
    /// takes no token.
    fn covers_retry(&self, _pass: &mut Self::Pass, _ask: &Ask<'_>) -> bool {
        false
    }

    /// Sends a retry to another server, so that the one that failed does not set its wait. It is
    /// asked just before [`reserve`](Self::reserve), until a gate answers.
    ///
    /// `wait` is the policy's, or `None` if the call may not return to that server. Return the wait
    /// to make in its place, and keep that server's next attempt back yourself. The retry still counts.
    fn divert(
        &self,
        _pass: &mut Self::Pass,
        _ask: &Ask<'_>,
        _wait: Option<Duration>,
    ) -> Option<Duration> {
        None
    }

    /// The caller has stopped asking, so take back its place in a queue and whatever is kept for
    /// it. It may return with the same pass, as when it has been waiting at another gate.
    fn leave(&self, _pass: &mut Self::Pass) {}

    /// How an attempt ended that never asked: a `Retrier`'s first, made without `ready()`, or one
    /// that timed out before it could be sent.
    fn overhear(&self, _pass: &mut Self::Pass, _report: &Report<'_>) {}

    /// What a reply said is left of a limit. Tell it before the attempt that got the reply ends.
    fn hear_quota(&self, _quota: &Quota, _clock: &dyn Clock) {}

    /// The quotas in the reply to a running attempt. A gate that holds others passes them to those
    /// that admitted it.
    fn hear_reply(&self, _pass: &mut Self::Pass, quotas: &[Quota], clock: &dyn Clock) {
        (quotas.iter()).for_each(|quota| self.hear_quota(quota, clock));
    }

    /// Hands a running attempt over to a [`Permit`], which takes the place of `end`, so that it can
    /// run on after the gate's borrow is over. With `None`, it has succeeded when its call does.
    ///
    /// A gate in `Settings` needs no such method, since it is not borrowed.
    #[cfg(feature = "std")]
    fn detach(&self, _pass: &mut Self::Pass, _clock: &dyn Clock) -> Option<Permit> {
        None
    }

    /// A hedge begins with a default pass, and the call goes on with the pass of whichever attempt
    /// ends last. So this is called when a hedge is about to ask, and when one of the two has ended, for
    /// a gate that remembers something of the whole call.
    fn copy_history(&self, _from: &mut Self::Pass, _to: &mut Self::Pass) {}

    /// Names this gate, or those that it stands for. A call leaves out a gate whose every name comes
    /// again later.
    #[inline]
    fn identify(&self, name: &mut dyn FnMut(GateId)) {
        name(GateId::of(self));
    }

    /// Shows the gate's state, as a name and a value for each gauge, to a call that is `.metered`.
    /// Show the same gauges every time, and hold no lock while you do.
    fn gauges(&self, _clock: &dyn Clock, _show: &mut dyn FnMut(&'static str, f64)) {}

    /// For a gate that chooses among servers: the name and the own gates of the target with this
    /// number, for logs and metrics. Targets are numbered from 0, with no gaps.
    #[cfg(feature = "std")]
    fn target(&self, _number: u16) -> Option<(&str, &Gates<'static>)> {
        None
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn includes(gate: &(impl Gate + ?Sized), id: GateId) -> bool {
    let mut found = false;
    gate.identify(&mut |own| found |= own == id);
    found
}
