use super::layer::{Additive, Layer};
use crate::{Event, Retry};

/// Set by `.on_retry`.
#[derive(Clone, Debug)]
pub struct OnRetry<F>(pub(crate) F);

impl<F> Additive for OnRetry<F> {}

impl<E, F: FnMut(&E, &Retry)> Layer<E> for OnRetry<F> {
    #[inline]
    fn observe(&mut self, event: Event<'_, E>) {
        if let Event::Retry {
            retry,
            error: Some(error),
        } = event
        {
            (self.0)(error, &retry);
        }
    }
}

/// Set by `.observe`.
#[derive(Clone, Debug)]
pub struct Observe<F>(pub(crate) F);

impl<F> Additive for Observe<F> {}

impl<E, F: FnMut(Event<'_, E>)> Layer<E> for Observe<F> {
    #[inline]
    fn observe(&mut self, event: Event<'_, E>) {
        (self.0)(event);
    }
}
