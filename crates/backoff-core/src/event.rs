use crate::{Retry, Stop};

/// What the `.observe` option sees.
///
/// `error` is the error that the attempt just returned. It is `None` when there is none: after a
/// timeout, a cut stream or a cancelled wait.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event<'a, E> {
    /// An attempt failed, and the wait for the next is about to begin.
    #[non_exhaustive]
    Retry {
        /// The decision.
        retry: Retry,
        /// The attempt's error.
        error: Option<&'a E>,
    },
    /// The call ended without success.
    #[non_exhaustive]
    Stop {
        /// Why it ended.
        stop: Stop,
        /// The attempt's error.
        error: Option<&'a E>,
    },
}

impl<E> Clone for Event<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Event<'_, E> {}
