use core::error::Error;
use core::fmt;

use crate::call::Stopped;
use crate::failure::{Classify, Stop, Verdict};

/// The error of a call with `.until`: why it stopped, and the last value that was not ready.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Unfinished<V, E> {
    last: Option<V>,
    stopped: Stopped<E>,
}

impl<V, E> Unfinished<V, E> {
    pub(super) const fn new(last: Option<V>, stopped: Stopped<E>) -> Self {
        Self { last, stopped }
    }

    /// Why the retries ended.
    #[must_use]
    pub const fn stop(&self) -> Stop {
        self.stopped.stop()
    }

    /// The last value, unless every attempt failed.
    #[must_use]
    pub const fn value(&self) -> Option<&V> {
        self.last.as_ref()
    }

    /// Takes the last value, unless every attempt failed.
    #[must_use]
    pub fn into_value(self) -> Option<V> {
        self.last
    }

    /// The count of attempts, and the latest error if any attempt failed.
    #[must_use]
    pub const fn stopped(&self) -> &Stopped<E> {
        &self.stopped
    }

    /// Takes [`stopped`](Self::stopped).
    #[must_use]
    pub fn into_stopped(self) -> Stopped<E> {
        self.stopped
    }
}

impl<V, E> Classify for Unfinished<V, E> {
    fn classify(&self) -> Verdict {
        self.stopped.classify()
    }
}

impl<V, E: fmt::Display> fmt::Display for Unfinished<V, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.last.is_some() && !self.stopped.is_fresh() {
            f.write_str("not ready: ")?;
        }
        self.stopped.fmt(f)
    }
}

impl<V: fmt::Debug, E: Error + 'static> Error for Unfinished<V, E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.stopped.source()
    }

    fn cause(&self) -> Option<&dyn Error> {
        Some(&self.stopped.verdict)
    }
}

/// As for a [`Stopped`]. The last value is dropped.
#[cfg(feature = "std")]
impl<V, E> From<Unfinished<V, E>> for std::io::Error
where
    E: Into<std::boxed::Box<dyn Error + Send + Sync>>,
{
    fn from(unfinished: Unfinished<V, E>) -> Self {
        unfinished.stopped.into()
    }
}

/// `.until`'s test, and the last value that failed it.
pub(super) struct Readiness<V, F> {
    is_ready: F,
    pub(super) last: Option<V>,
}

impl<V, F> Readiness<V, F> {
    pub(super) const fn new(is_ready: F) -> Self {
        let last = None;
        Self { is_ready, last }
    }

    pub(super) fn accept(&mut self, value: V) -> Option<V>
    where
        F: FnMut(&V) -> bool,
    {
        if (self.is_ready)(&value) {
            return Some(value);
        }
        self.last = Some(value);
        None
    }
}
