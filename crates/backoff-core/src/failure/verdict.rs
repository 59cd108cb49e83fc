use core::time::Duration;

use super::reason::{Reason, Reasons};

/// What a failure means, as three facts: what happened, whether the call may be repeated, and the
/// server's hint.
///
/// A policy reads the second, and gates the first. So a write that meets a 503 is not sent again,
/// and still counts against the server:
///
/// ```
/// use backoff_core::{Fault, Reason, Repeat, Verdict};
///
/// let verdict = Verdict::retry(Reason::ServerError).with_repeat(Repeat::Never);
/// assert_eq!(verdict.reason(), None);
/// assert_eq!(verdict.fault(), Fault::Server(Reason::ServerError));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Verdict {
    fault: Fault,
    repeat: Repeat,
    hint: Option<Duration>,
}

/// What happened to an attempt that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// The server is working, and will not serve this request.
    Request,
    /// The server, or the way to it, failed or set a limit.
    Server(Reason),
    /// The server will serve none of this caller's requests, as with a spent quota or a bad key.
    /// The hint is how long to leave it alone.
    Denied,
    /// It arose in this process, as when load is shed, and says nothing of the server.
    Local,
}

/// Whether a call that failed may be made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Repeat {
    /// It would fail in the same way, or might do its work twice.
    Never,
    /// Only at another server, as a failover can: this one will not serve it, or has had its retries.
    Elsewhere,
    /// Another attempt may succeed.
    Retry(Reason),
}

impl Verdict {
    /// Another attempt would fail in the same way.
    pub const PERMANENT: Self = Self {
        fault: Fault::Request,
        repeat: Repeat::Never,
        hint: None,
    };

    /// The server, or the way to it, failed, and another attempt may succeed.
    pub const fn retry(reason: Reason) -> Self {
        Self {
            fault: Fault::Server(reason),
            repeat: Repeat::Retry(reason),
            hint: None,
        }
    }

    /// Sets the server's hint. A zero hint is no hint, and a request that is at fault takes none.
    pub const fn after(mut self, hint: Duration) -> Self {
        let usable = !matches!(self.fault, Fault::Request) && !hint.is_zero();
        self.hint = if usable { Some(hint) } else { None };
        self
    }

    /// Replaces what happened.
    pub const fn with_fault(mut self, fault: Fault) -> Self {
        self.fault = fault;
        self
    }

    /// Replaces whether the call may be repeated.
    pub const fn with_repeat(mut self, repeat: Repeat) -> Self {
        self.repeat = repeat;
        self
    }

    /// What happened.
    #[must_use]
    pub const fn fault(&self) -> Fault {
        self.fault
    }

    /// Whether the call may be repeated.
    #[must_use]
    pub const fn repeat(&self) -> Repeat {
        self.repeat
    }

    /// Why a retry may help, or `None` if the call is not to be sent to this server again.
    #[must_use]
    pub const fn reason(&self) -> Option<Reason> {
        match self.repeat {
            Repeat::Retry(reason) => Some(reason),
            Repeat::Never | Repeat::Elsewhere => None,
        }
    }

    /// The server's hint, which is never zero.
    #[must_use]
    pub const fn retry_after(&self) -> Option<Duration> {
        self.hint
    }

    /// The reason that a guard must allow for a repeat. A guard concerns work that may have been done,
    /// so there is none for passing over a server that only declined the request.
    pub(crate) const fn guarded_reason(&self) -> Option<Reason> {
        match (self.repeat, self.fault) {
            (Repeat::Retry(reason), _) | (Repeat::Elsewhere, Fault::Server(reason)) => Some(reason),
            _ => None,
        }
    }

    pub(crate) const fn guarded(self, allowed: Reasons) -> Self {
        match self.guarded_reason() {
            Some(reason) if !allowed.contains(reason) => self.with_repeat(Repeat::Never),
            _ => self,
        }
    }
}

/// An error that knows whether it is worth a retry.
///
/// ```
/// use backoff_core::{Classify, Reason, Verdict};
///
/// enum SensorError { Busy, Missing }
///
/// impl Classify for SensorError {
///     fn classify(&self) -> Verdict {
///         match self {
///             Self::Busy => Verdict::retry(Reason::Other),
///             Self::Missing => Verdict::PERMANENT,
///         }
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say which failures are worth a retry",
    note = "add `.when(|e| ..)`, `.classify(|e| ..)` or `.any_error()`, or implement `Classify` for `{Self}`",
    note = "for `anyhow::Error` or `Box<dyn Error>`, add `.classify(|e| classify_error(e.as_ref()))`"
)]
pub trait Classify {
    /// What this failure means.
    fn classify(&self) -> Verdict;
}

impl Classify for Verdict {
    fn classify(&self) -> Verdict {
        *self
    }
}

impl Classify for Reason {
    fn classify(&self) -> Verdict {
        Verdict::retry(*self)
    }
}

impl<E: Classify + ?Sized> Classify for &E {
    fn classify(&self) -> Verdict {
        E::classify(self)
    }
}

#[cfg(feature = "alloc")]
impl<E: Classify + ?Sized> Classify for alloc::boxed::Box<E> {
    fn classify(&self) -> Verdict {
        E::classify(self)
    }
}
