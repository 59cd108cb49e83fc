//! A request as one attempt of somebody else's retry.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use backoff_core::{AttemptFuture, Reporter};
use backoff_http::Attempted;
use backoff_tokio::options::TypedSettings;
use backoff_tokio::{Attempt, Classify, Fault, Gate, Policy, Reason, TokioTimer, Verdict};

use crate::error::Error;

/// A request's attempt, for a call that takes any [`AttemptFuture`]. `into_attempt` makes one.
#[must_use = "an attempt is made only when its call polls it"]
pub struct BoxAttempt<'a, V>(Pin<Box<dyn AttemptFuture<Output = Result<V, Error>> + Send + 'a>>);

impl<'a, V> BoxAttempt<'a, V> {
    pub(crate) fn new(attempt: impl AttemptFuture<Output = Result<V, Error>> + Send + 'a) -> Self {
        Self(Box::pin(attempt))
    }
}

impl<V> AttemptFuture for BoxAttempt<'_, V> {
    type Output = Result<V, Error>;

    fn poll_attempt(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        reporter: &mut Reporter<'_>,
    ) -> Poll<Self::Output> {
        self.0.as_mut().poll_attempt(cx, reporter)
    }
}

impl<V> fmt::Debug for BoxAttempt<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoxAttempt").finish_non_exhaustive()
    }
}

/// An attempt that is only awaited cannot tell its call not to repeat it after a timeout or to
/// hedge it, so the next one declines to go.
pub(crate) fn may_follow(attempt: Attempt, guard: &Policy) -> Result<(), Error> {
    if (attempt.follows_timeout() || attempt.is_hedge()) && !guard.allows(Reason::Timeout) {
        return Err(Error::timed_out(
            Verdict::PERMANENT.with_fault(Fault::Local),
        ));
    }
    Ok(())
}

/// An attempt that is only awaited has no call to report to, so its own settings stand in for one.
pub(crate) fn on_its_own<V>(
    settings: &TypedSettings<'_, Error>,
    Attempted { result, quotas, .. }: Attempted<V, Error>,
) -> Result<V, Error> {
    (quotas.iter()).for_each(|quota| settings.gates().hear_quota(quota, &TokioTimer));
    result.map_err(|error| {
        let verdict = settings.policy().guard(error.classify());
        error.with_verdict(verdict)
    })
}
