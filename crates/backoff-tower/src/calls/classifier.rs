//! The ways to say what a service's error means.

use backoff_core::{ClassifyOrBoxed, Reason, Verdict};

use crate::error::classify_chain;

/// Says what a service's error means. A closure that returns a [`Verdict`] is one.
pub trait Classifier<E>: Clone {
    /// What this failure means.
    fn verdict(&self, error: &E) -> Verdict;
}

/// The default: the error's own `Classify`, or for a boxed error [`classify_chain`].
#[derive(Clone, Debug)]
pub struct OwnVerdict(pub(super) ());

/// Set by `.when`.
#[derive(Clone, Debug)]
pub struct When<F>(pub(super) F);

/// Set by `.any_error`.
#[derive(Clone, Debug)]
pub struct AnyError(pub(super) ());

impl<E: ClassifyOrBoxed> Classifier<E> for OwnVerdict {
    fn verdict(&self, error: &E) -> Verdict {
        error.classify_or(classify_chain)
    }
}

impl<E, F: Fn(&E) -> Verdict + Clone> Classifier<E> for F {
    fn verdict(&self, error: &E) -> Verdict {
        self(error)
    }
}

impl<E, F: Fn(&E) -> bool + Clone> Classifier<E> for When<F> {
    fn verdict(&self, error: &E) -> Verdict {
        match (self.0)(error) {
            true => Verdict::retry(Reason::Other),
            false => Verdict::PERMANENT,
        }
    }
}

impl<E> Classifier<E> for AnyError {
    fn verdict(&self, _: &E) -> Verdict {
        Verdict::retry(Reason::Other)
    }
}
