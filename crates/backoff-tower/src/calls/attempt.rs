//! A call's attempts: `poll_ready`, `call`, and the verdict on each error.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use backoff_core::{Attempt, Classified, Operation};
use pin_project_lite::pin_project;
use tower::Service;

use super::classifier::Classifier;
use crate::error::NEVER_READY;
use crate::readiness::Readiness;

pub(super) struct Attempts<S: Service<R>, R, C> {
    pub(super) service: Readiness<S, Classified<S::Error>>,
    pub(super) request: R,
    pub(super) classifier: C,
    /// The error of a first attempt that has been made already.
    pub(super) made: Option<S::Error>,
}

impl<S: Service<R> + Clone, R: Clone, C: Classifier<S::Error>> Operation for Attempts<S, R, C> {
    type Future = OneAttempt<S, R, C>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        match self.made {
            Some(_) => Poll::Ready(()),
            None => (self.service).poll_ready(cx, |error| Classified::new(error, NEVER_READY)),
        }
    }

    fn release(&mut self) {
        self.service.release();
    }

    fn begin(&mut self, _: Attempt) -> Self::Future {
        let failed = match self.made.take() {
            Some(error) => judged(&self.classifier, error),
            None => match self.service.take() {
                Ok(mut service) => {
                    let future = service.call(self.request.clone());
                    let classifier = self.classifier.clone();
                    return OneAttempt::Called { future, classifier };
                }
                Err(failure) => failure,
            },
        };
        OneAttempt::Failed {
            error: Some(failed),
        }
    }
}

pin_project! {
    #[project = Projection]
    pub(super) enum OneAttempt<S: Service<R>, R, C> {
        Called { #[pin] future: S::Future, classifier: C },
        Failed { error: Option<Classified<S::Error>> },
    }
}

impl<S: Service<R>, R, C: Classifier<S::Error>> Future for OneAttempt<S, R, C> {
    type Output = Result<S::Response, Classified<S::Error>>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(match self.project() {
            Projection::Called { future, classifier } => {
                ready!(future.poll(cx)).map_err(|error| judged(classifier, error))
            }
            Projection::Failed { error } => Err(error.take().expect("a future completes once")),
        })
    }
}

fn judged<E>(classifier: &impl Classifier<E>, error: E) -> Classified<E> {
    let verdict = classifier.verdict(&error);
    Classified::new(error, verdict)
}
