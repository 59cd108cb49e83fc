use crate::{Reason, Stop, Stopped};

/// What a call that fails with `E` returns: [`Plain`] or [`Detailed`]. It is sealed.
pub trait Output<E>: Record<E, Self::Error> {
    /// `E` itself, or [`Stopped<E>`].
    type Error;
}

pub trait Record<E, Returned> {
    /// Whether the call can end without a fresh error. Every option that can cause that makes the
    /// output `Detailed`, so the code for it is left out of a plain call.
    const DETAILED: bool;

    /// Counts an attempt that ended without success.
    fn count_attempt(&mut self);

    fn set_reason(&mut self, reason: Option<Reason>);

    /// Takes the error of an attempt that is retried.
    fn keep(&mut self, error: Option<E>);

    fn finish(&mut self, stop: Stop, error: Option<E>) -> Returned;

    /// Forgets the call so far.
    fn clear(&mut self);
}

/// The call returns its last error, unchanged.
#[derive(Clone, Debug)]
pub struct Plain(pub(crate) ());

impl<E> Output<E> for Plain {
    type Error = E;
}

impl<E> Record<E, E> for Plain {
    const DETAILED: bool = false;

    #[inline]
    fn count_attempt(&mut self) {}

    #[inline]
    fn set_reason(&mut self, _: Option<Reason>) {}

    #[inline]
    fn keep(&mut self, _: Option<E>) {}

    #[inline]
    fn finish(&mut self, _: Stop, error: Option<E>) -> E {
        error.expect("a plain call ends only on a fresh error")
    }

    #[inline]
    fn clear(&mut self) {}
}

/// The call returns [`Stopped`].
#[derive(Clone, Debug)]
pub struct Detailed<E> {
    attempts: u32,
    reason: Option<Reason>,
    latest: Option<E>,
    /// Whether `latest` is the last attempt's.
    fresh: bool,
}

impl<E> Detailed<E> {
    pub(crate) const fn new() -> Self {
        Self {
            attempts: 0,
            reason: None,
            latest: None,
            fresh: false,
        }
    }
}

impl<E> Output<E> for Detailed<E> {
    type Error = Stopped<E>;
}

impl<E> Record<E, Stopped<E>> for Detailed<E> {
    const DETAILED: bool = true;

    fn count_attempt(&mut self) {
        self.attempts = self.attempts.saturating_add(1);
        self.fresh = false;
    }

    fn set_reason(&mut self, reason: Option<Reason>) {
        self.reason = reason;
    }

    fn keep(&mut self, error: Option<E>) {
        if error.is_some() {
            (self.latest, self.fresh) = (error, true);
        }
    }

    fn finish(&mut self, stop: Stop, error: Option<E>) -> Stopped<E> {
        self.keep(error);
        Stopped {
            stop,
            attempts: self.attempts,
            reason: self.reason,
            error: self.latest.take(),
            fresh: self.fresh,
        }
    }

    #[inline]
    fn clear(&mut self) {
        *self = Self::new();
    }
}
