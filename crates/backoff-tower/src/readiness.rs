//! The inner service, as one call holds it.

use std::task::{Context, Poll, ready};

use tower::Service;

/// A service that is ready, or waiting to be, may hold capacity such as a permit. Its clone holds none.
pub(crate) struct Readiness<S, E> {
    asked: Option<Result<S, E>>,
    spare: S,
}

impl<S: Clone, E> Readiness<S, E> {
    /// Holds no capacity yet.
    pub(crate) const fn new(spare: S) -> Self {
        Self { asked: None, spare }
    }

    /// Takes the service that `poll_ready` was called on, and leaves a clone.
    pub(crate) fn take_from(inner: &mut S) -> Self {
        let spare = inner.clone();
        let asked = Some(Ok(std::mem::replace(inner, spare.clone())));
        Self { asked, spare }
    }

    pub(crate) fn poll_ready<R>(
        &mut self,
        cx: &mut Context<'_>,
        failed: fn(S::Error) -> E,
    ) -> Poll<()>
    where
        S: Service<R>,
    {
        if let Ok(service) = self.asked.get_or_insert_with(|| Ok(self.spare.clone())) {
            if let Err(error) = ready!(service.poll_ready(cx)) {
                self.asked = Some(Err(failed(error)));
            }
        }
        Poll::Ready(())
    }

    /// The service that is ready, or the error of one that never will be.
    pub(crate) fn take(&mut self) -> Result<S, E> {
        self.asked.take().expect("an attempt follows `poll_ready`")
    }

    /// A service that has failed holds nothing, and its error is still to be returned.
    pub(crate) fn release(&mut self) {
        self.asked.take_if(|asked| asked.is_ok());
    }
}
