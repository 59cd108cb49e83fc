//! Whom a failure concerns, which decides where the call goes next.

use std::time::Duration;

use backoff_core::{Fault, Repeat, Verdict};

/// Whom a failure concerns. [`Failover::blame`](crate::Failover::blame) overrules it.
///
/// Anything but `Request` sends the request again, so keep that for one that must not be repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blame {
    /// It would fail anywhere, as bad input does, or must not be sent again. The call stops.
    Request,
    /// The target is down, overloaded or held. The call moves on, and may come back to it after the
    /// policy's wait, unless its retries are spent. If the failure is permanent, this is `Mismatch`.
    Target,
    /// The target cannot serve this request, as when its context is too short. This call moves on
    /// for good, and others are not affected.
    Mismatch,
    /// The target can serve nobody, as with a spent quota or a bad key. This call moves on for
    /// good, and others try it only once in this long, until one gets another answer.
    Rest(Duration),
}

/// What the verdict itself says.
impl From<Verdict> for Blame {
    fn from(verdict: Verdict) -> Self {
        match (verdict.repeat(), verdict.fault()) {
            (Repeat::Never, _) => Self::Request,
            (_, Fault::Denied) => Self::Rest(verdict.retry_after().unwrap_or_default()),
            (Repeat::Elsewhere, Fault::Request | Fault::Local) => Self::Mismatch,
            _ => Self::Target,
        }
    }
}

impl Blame {
    /// The verdict that says the same as this blame, of a failure whose own verdict is `own`.
    pub(crate) fn verdict(self, own: Verdict) -> Verdict {
        // Whoever is blamed, the target has not answered what never left this process.
        let fault = match own.fault() {
            Fault::Local => Fault::Local,
            _ => Fault::Request,
        };
        let answer = Verdict::PERMANENT.with_fault(fault);
        let declined = answer.with_repeat(Repeat::Elsewhere);
        match self {
            _ if self == own.into() => own,
            Self::Request => answer,
            Self::Target | Self::Mismatch => declined,
            Self::Rest(span) => declined.with_fault(Fault::Denied).after(span),
        }
    }
}

/// What overrules a [`Blame`]: `()` for nothing, or a closure that is given an error and its blame
/// so far.
pub trait Overrule<E>: Clone {
    /// The blame that counts.
    fn overrule(&self, error: &E, ours: Blame) -> Blame;
}

impl<E> Overrule<E> for () {
    fn overrule(&self, _: &E, ours: Blame) -> Blame {
        ours
    }
}

impl<E, F: Fn(&E, Blame) -> Blame + Clone> Overrule<E> for F {
    fn overrule(&self, error: &E, ours: Blame) -> Blame {
        self(error, ours)
    }
}
