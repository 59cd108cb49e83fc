//! A fresh copy of the request for each attempt.

use std::fmt;
use std::sync::Arc;

use backoff_http::Judge;
use backoff_tokio::{Policy, Reason, Verdict};
use reqwest::{Body, Request};

use crate::Error;
use crate::attempt::exchange;

type Upload = Arc<backoff_http::replay::Replay<Body>>;

pub(crate) struct Replay {
    /// The error of one that failed to build is permanent, so it is taken only once.
    request: Result<Request, Option<Error>>,
    /// In place of a body that reqwest cannot copy, such as a stream or a multipart form.
    upload: Option<Upload>,
}

impl Replay {
    pub(crate) fn new(mut request: Result<Request, Error>, max_bytes: usize) -> Self {
        let stream = (request.as_mut().ok())
            .and_then(|it| it.body_mut().take_if(|body| body.as_bytes().is_none()));
        let record = |body: Body| Arc::new(backoff_http::replay::Replay::new(body, max_bytes));
        Self {
            request: request.map_err(Some),
            upload: stream.map(record),
        }
    }

    /// The call's last gate, which refuses a retry that could not send the whole body.
    pub(crate) fn gate(&self) -> Option<Upload> {
        self.upload.clone()
    }

    /// The verdict on an attempt that is dropped for taking too long.
    pub(crate) fn on_timeout(&self, judge: &Judge<'_>) -> Verdict {
        let timed_out = |request: &Request| exchange(judge, request).timed_out();
        self.request.as_ref().map_or(Verdict::PERMANENT, timed_out)
    }

    /// `policy`, for a call that may drop the attempt, which then has no error to say that it must
    /// not be repeated.
    pub(crate) fn guard(&self, policy: &Policy, judge: &Judge<'_>) -> Policy {
        match self.on_timeout(judge).reason() {
            Some(_) => *policy,
            None => policy.except(&[Reason::Timeout]),
        }
    }

    pub(crate) fn next(&mut self) -> Result<Request, Error> {
        let request = self.request.as_mut();
        let request =
            request.map_err(|error| error.take().expect("a permanent error is not retried"))?;
        let mut copy = request.try_clone().expect("a stream was taken out");
        if let Some(upload) = &self.upload {
            *copy.body_mut() = Some(Body::wrap(upload.body()));
        }
        Ok(copy)
    }
}

/// A request's URL and headers may hold credentials.
impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").finish_non_exhaustive()
    }
}
