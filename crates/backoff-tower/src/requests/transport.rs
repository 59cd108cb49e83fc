//! The inner service's errors, as `backoff-http` asks about them.

use std::error::Error;

use backoff_core::{Verdict, classify_error_with, error_chain};
use backoff_http::{TransportError, classify_link, was_never_processed};
use tower::BoxError;
use tower::load_shed::error::Overloaded;

use crate::error::classify_layer;

/// An error of the inner service, or of its response's body.
pub(crate) struct Transport {
    pub(crate) error: BoxError,
    pub(crate) may_follow_redirect: bool,
}

impl<E: Into<BoxError>> From<E> for Transport {
    fn from(error: E) -> Self {
        Self {
            error: error.into(),
            may_follow_redirect: false,
        }
    }
}

impl TransportError for Transport {
    fn as_error(&self) -> &(dyn Error + 'static) {
        &*self.error
    }

    fn usual_verdict(&self) -> Verdict {
        classify(&*self.error)
    }

    fn was_never_processed(&self) -> bool {
        !self.may_follow_redirect && was_not_sent(&*self.error)
    }
}

/// The usual verdict, by the outermost of tower's, reqwest's and hyper's errors.
pub(crate) fn classify(error: &(dyn Error + 'static)) -> Verdict {
    classify_error_with(error, |link| {
        #[cfg(feature = "reqwest")]
        if let Some(error) = link.downcast_ref() {
            return Some(backoff_reqwest::classify(error));
        }
        classify_layer(link).or_else(|| classify_link(link))
    })
}

/// Whether the error proves that no server processed the request.
pub(crate) fn was_not_sent(error: &(dyn Error + 'static)) -> bool {
    error_chain(error).any(|link| link.is::<Overloaded>()) || was_never_processed(error)
}
