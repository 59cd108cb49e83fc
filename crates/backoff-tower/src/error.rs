//! Boxed errors: what tower's own mean, and the one that a call ends with.

use std::error::Error;
use std::sync::Arc;

use backoff_core::{Fault, Reason, Stopped, Verdict, classify_error_with};
use tower::BoxError;
use tower::load_shed::error::Overloaded;
use tower::timeout::error::Elapsed;

/// What a layer's [`BoxError`] downcasts to if the call ended with no error of its last attempt's:
/// it ran out of time, or a gate refused it. `RetryLayer::grpc` ends with a `Status` instead.
pub type Interrupted = Stopped<Arc<dyn Error + Send + Sync>>;

/// By tower's contract, a service that cannot become ready is finished. No server saw the request.
pub(crate) const NEVER_READY: Verdict = Verdict::PERMANENT.with_fault(Fault::Local);

/// As [`classify_error`](crate::classify_error), and it knows the errors of tower's layers too:
/// a timeout's is `Timeout`, and a shed load's is a local `Other`. For hyper's errors, use
/// `RetryLayer::http`, or the function of this name in `backoff-http`.
pub fn classify_chain(error: &(dyn Error + 'static)) -> Verdict {
    classify_error_with(error, classify_layer)
}

/// What [`classify_chain`] knows of one link.
pub(crate) fn classify_layer(link: &(dyn Error + 'static)) -> Option<Verdict> {
    if link.is::<Elapsed>() || link.is::<tokio::time::error::Elapsed>() {
        return Some(Verdict::retry(Reason::Timeout));
    }
    (link.is::<Overloaded>()).then_some(Verdict::retry(Reason::Other).with_fault(Fault::Local))
}

/// The last attempt's error, unchanged, or else an [`Interrupted`].
pub(crate) fn last_error(stopped: Stopped<BoxError>) -> BoxError {
    stopped.flatten_with(|stopped| Box::<Interrupted>::new(stopped.erased()))
}
