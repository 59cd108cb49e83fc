//! The options that say what a failure means.

use super::stack::{Additive, With};
use crate::call::{CallOption, Classifies, Draws, Failed};
use crate::failure::{Reason, Verdict};

/// Set by `.classify`, and around [`When`] and [`AnyError`] by their options.
#[derive(Clone, Debug)]
pub struct Classifier<F>(pub(crate) F);

/// Set by `.when`.
#[derive(Clone, Debug)]
pub struct When<F>(pub(crate) F);

/// Set by `.any_error`.
#[derive(Clone, Debug)]
pub struct AnyError(pub(crate) ());

impl<E, F> CallOption<E> for Classifier<F> {}

impl<O: Draws, F> Draws for With<O, Classifier<F>> {
    fn draw(&mut self) -> u64 {
        self.0.draw()
    }
}

impl<E, O, F: FnMut(&E) -> Verdict> Classifies<E> for With<O, Classifier<F>> {
    fn verdict(&mut self, error: &E) -> Verdict {
        (self.1.0)(error)
    }
}

impl<E, O, F: FnMut(&E) -> bool> Classifies<E> for With<O, Classifier<When<F>>> {
    fn verdict(&mut self, error: &E) -> Verdict {
        let Classifier(When(retryable)) = &mut self.1;
        match retryable(error) {
            true => Verdict::retry(Reason::Other),
            false => Verdict::PERMANENT,
        }
    }
}

impl<E, O> Classifies<E> for With<O, Classifier<AnyError>> {
    fn verdict(&mut self, _: &E) -> Verdict {
        Verdict::retry(Reason::Other)
    }
}

/// Set by `.timeout_error` and `.cut_error`: the error for a failure that has only this reason.
#[derive(Clone, Debug)]
pub struct OwnError<F>(pub(crate) Reason, pub(crate) F);

impl<F> Additive for OwnError<F> {}

impl<E, F: FnMut() -> E> CallOption<E> for OwnError<F> {
    fn amend(&mut self, failed: &mut Failed<'_, E>) {
        if failed.reason == self.0 {
            failed.error.get_or_insert_with(&mut self.1);
        }
    }
}

/// Set by `.merge_errors`.
#[derive(Clone, Debug)]
pub struct MergeErrors<F>(pub(crate) F);

impl<F> Additive for MergeErrors<F> {}

impl<E, F: FnMut(Option<u16>, Result<E, Reason>, Option<E>) -> E> CallOption<E> for MergeErrors<F> {
    fn amend(&mut self, failed: &mut Failed<'_, E>) {
        let latest = failed.error.take().ok_or(failed.reason);
        failed.error = Some((self.0)(failed.target, latest, failed.earlier.take()));
    }
}
