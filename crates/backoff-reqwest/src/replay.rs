//! A fresh copy of the request for each attempt.

use std::fmt;

use backoff_http::Judge;
use backoff_tokio::gate::{Admission, Ask, Report};
use backoff_tokio::{Gate, Policy, Stop, Verdict};
use reqwest::Request;

use crate::Error;

/// A request that failed to build counts as one that cannot be copied: its one attempt fails.
pub(crate) struct Replay(Option<reqwest::Result<Request>>);

impl Replay {
    pub(crate) const fn new(request: reqwest::Result<Request>) -> Self {
        Self(Some(request))
    }

    /// The policy and the gate to run under, which allow one attempt if there is only the original
    /// to send.
    pub(crate) fn limit(&self, policy: Policy) -> (Policy, Option<&'static NoRetry>) {
        match self.copy() {
            Some(_) => (policy, None),
            None => (policy.max_attempts(1), Some(&NoRetry)),
        }
    }

    /// The verdict on an attempt that is dropped for taking too long.
    pub(crate) fn on_timeout(&self, judge: &Judge<'_>) -> Verdict {
        let timed_out = |it: &Request| judge.exchange(it.method(), it.headers()).timed_out();
        self.request().map_or(Verdict::PERMANENT, timed_out)
    }

    fn request(&self) -> Option<&Request> {
        self.0.as_ref()?.as_ref().ok()
    }

    pub(crate) fn next(&mut self) -> Result<Request, Error> {
        let request = self.copy().map(Ok).or_else(|| self.0.take());
        let request = request.expect("`limit` allows no attempt after the original");
        request.map_err(Error::from)
    }

    fn copy(&self) -> Option<Request> {
        self.request()?.try_clone()
    }
}

/// A request's URL and headers may hold credentials.
impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").finish_non_exhaustive()
    }
}

/// Refuses the retries that `.policy_for` and `.reset_after` allow beyond the policy's count.
pub(crate) struct NoRetry;

impl Gate for NoRetry {
    type Pass = ();

    fn reserve(&self, _: &mut (), _: &Ask<'_>) -> Result<(), Stop> {
        Err(Stop::Exhausted)
    }

    fn admit(&self, _: &mut (), _: &Ask<'_>) -> Admission {
        Admission::Go
    }

    fn end(&self, _: &mut (), _: &Report<'_>) {}
}
