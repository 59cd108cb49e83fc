//! What an HTTP attempt tells its gates: its quotas with its reply, and its end when its body has arrived.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use backoff_core::gate::{Outcome, Permit};
use backoff_core::{AttemptFuture, Policy, Reason, Reporter, StdClock, Verdict};
use http::{HeaderMap, Response};
use http_body::Body;
use pin_project_lite::pin_project;
use tokio::runtime::Handle;
use tokio::time::Instant;

use crate::attempt::Attempted;
use crate::body::ReadAhead;
use crate::unread::watch;

pin_project! {
    /// An attempt that ends in an [`Attempted`], as a call runs it.
    ///
    /// `F` turns its success into the call's value, and can keep it running with [`until_body_ends`].
    #[must_use = "an attempt is made only when its call polls it"]
    pub struct Reported<Fut, F> {
        #[pin]
        attempt: Fut,
        finish: F,
        guard: Option<Policy>,
    }
}

impl<Fut, F> Reported<Fut, F> {
    /// Reports the quotas of `attempt`, and gives its success to `finish`.
    pub const fn new<X, V, E>(attempt: Fut, finish: F) -> Self
    where
        Fut: Future<Output = Attempted<X, E>>,
        F: FnMut(X, &mut Reporter<'_>) -> V,
    {
        let guard = None;
        Self {
            attempt,
            finish,
            guard,
        }
    }

    /// Adds the `only` and `except` of the request's own policy to those of the call.
    pub fn guarded_by(self, policy: Policy) -> Self {
        let guard = Some(policy);
        Self { guard, ..self }
    }
}

impl<Fut, F, X, V, E> AttemptFuture for Reported<Fut, F>
where
    Fut: Future<Output = Attempted<X, E>>,
    F: FnMut(X, &mut Reporter<'_>) -> V,
{
    type Output = Result<V, E>;

    fn poll_attempt(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        reporter: &mut Reporter<'_>,
    ) -> Poll<Self::Output> {
        let this = self.project();
        this.guard.take().inspect(|policy| reporter.guard(policy));
        let attempted = ready!(this.attempt.poll(cx));
        reporter.quotas(&attempted.quotas);
        reporter.actual_cost(attempted.actual_cost);
        if attempted.is_final {
            reporter.guard(&Policy::DEFAULT.only(&[]));
        }
        Poll::Ready((attempted.result).map(|success| (this.finish)(success, reporter)))
    }
}

impl<Fut, F> fmt::Debug for Reported<Fut, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reported").finish_non_exhaustive()
    }
}

/// Lets a successful response carry its attempt's permit, so that the gates take it to be running
/// until its body ends or is dropped. A body that breaks is a failure, and `judge` says whether one
/// with these trailers, or with none, is.
///
/// While nobody reads the body, a task reads up to 1 MiB ahead. If that then lies unread for 5 s, the
/// attempt counts as over, so that responses that are kept cannot block other calls for ever.
pub fn until_body_ends<B: Body<Error: Send> + Unpin + Send + 'static>(
    mut response: Response<ReadAhead<B>>,
    reporter: &mut Reporter<'_>,
    judge: fn(Option<&HeaderMap>) -> Option<Verdict>,
) -> Response<ReadAhead<B>> {
    let permit = response.body().is_arriving().then(|| reporter.detach());
    let Some(permit) = permit.filter(|permit| !permit.is_empty()) else {
        return response;
    };
    let mut running = Running(Some(permit));
    let on_end = move |ended: Result<Option<&HeaderMap>, ()>| {
        let failure = ended.map_or(Some(Verdict::retry(Reason::StreamIncomplete)), judge);
        running.end(failure.map_or(Outcome::Succeeded, Outcome::Failed));
    };
    let parked = response.body_mut().park(Some(Box::new(on_end)));
    if let Ok(runtime) = Handle::try_current() {
        runtime.spawn(watch(parked));
    }
    response
}

struct Running(Option<Permit>);

impl Running {
    fn end(&mut self, outcome: Outcome) {
        if let Some(permit) = self.0.take() {
            permit.end(outcome, &|| StdClock::at(Instant::now().into_std()));
        }
    }
}

/// The server accepted the request, and the caller wants no more of the answer.
impl Drop for Running {
    fn drop(&mut self) {
        self.end(Outcome::Succeeded);
    }
}
