//! One HTTP attempt, from the request's sending to its verdict. reqwest and tower both make theirs here.

use std::error::Error;
use std::time::{Duration, SystemTime};

use backoff_core::{Classified, Fault, Quota, Repeat, Verdict};
use http::Response;
use http_body::Body;
use tokio::time::{Instant, sleep};

use crate::body::ReadAhead;
use crate::judge::Exchange;
use crate::quota::quotas;
use crate::reply::ReplyKind;
use crate::stall::Stall;
use crate::status::should_retry;
use crate::transport::in_body;

/// A client's error, in place of a reply or in a reply's body.
pub trait TransportError {
    /// The error, as a `classify_transport` hook sees it.
    fn as_error(&self) -> &(dyn Error + 'static);

    /// What it usually means.
    fn usual_verdict(&self) -> Verdict;

    /// Whether it proves that no server processed the request.
    fn was_never_processed(&self) -> bool;
}

/// In a response's extensions, it says that the response came from another URL than the request's.
#[derive(Clone, Copy, Debug)]
pub struct Redirected;

/// How an attempt failed.
#[derive(Debug)]
pub enum Failed<B: Body, X> {
    /// The server answered with a failure.
    Reply(Box<Response<ReadAhead<B>>>),
    /// There was no reply, or its body broke while it was buffered.
    Transport(X),
}

/// What came of an attempt, with the quotas that its reply reported.
#[derive(Debug)]
pub struct Attempted<V, E> {
    /// Its success or failure.
    pub result: Result<V, E>,
    /// What the reply said is left of the server's limits.
    pub quotas: Vec<Quota>,
    /// Whether it succeeded, and must not be made again if its body then fails.
    pub is_final: bool,
    /// What a success really cost, if the judge was told how to read that.
    pub actual_cost: Option<u64>,
}

impl<V, E> Attempted<V, E> {
    /// Converts the result, and keeps the quotas.
    pub fn map<V2, E2>(
        self,
        convert: impl FnOnce(Result<V, E>) -> Result<V2, E2>,
    ) -> Attempted<V2, E2> {
        Attempted {
            result: convert(self.result),
            quotas: self.quotas,
            is_final: self.is_final,
            actual_cost: self.actual_cost,
        }
    }
}

/// An attempt with no reply, or one that reports no quotas.
impl<V, E> From<Result<V, E>> for Attempted<V, E> {
    fn from(result: Result<V, E>) -> Self {
        Self {
            result,
            quotas: Vec::new(),
            is_final: false,
            actual_cost: None,
        }
    }
}

impl Exchange<'_> {
    /// Awaits `sent`, and judges what comes of it, on tokio. `time_left` is the attempt's.
    pub async fn attempt<B, X>(
        mut self,
        sent: impl Future<Output = Result<Response<B>, X>>,
        time_left: Option<Duration>,
    ) -> Attempted<Response<ReadAhead<B>>, Classified<Failed<B, X>>>
    where
        B: Body<Error: Into<X> + Send> + Unpin + Send + 'static,
        X: TransportError,
    {
        let start = Instant::now();
        let response = match sent.await {
            Ok(response) => response,
            Err(error) => {
                let usual = error.usual_verdict();
                let unprocessed = error.was_never_processed();
                let verdict = self.failed(error.as_error(), usual, unprocessed);
                // Whatever a hook makes of it, an error of this process is still not the server's.
                let is_local = usual.fault() == Fault::Local;
                let verdict = if is_local {
                    verdict.with_fault(Fault::Local)
                } else {
                    verdict
                };
                return Err(Classified::new(Failed::Transport(error), verdict)).into();
            }
        };
        let quotas = quotas(response.headers(), SystemTime::now());
        if response.extensions().get::<Redirected>().is_some() {
            self.redirected();
        }
        let is_forbidden = should_retry(response.headers()) == Some(false);
        let stall_limit = (self.stall_limit().zip(time_left)).map(|(least, had)| least.max(had));
        let time_left = time_left.map(|left| left.saturating_sub(start.elapsed()));
        let mut actual_cost = None;
        let result = match self.reply(response, time_left, sleep).await {
            Ok((response, ReplyKind::Failure(verdict))) => {
                Err(Classified::new(Failed::Reply(Box::new(response)), verdict))
            }
            Ok((response, _)) => {
                let (head, mut body) = response.into_parts();
                actual_cost = self.actual_cost(&head, &body);
                body.stall = stall_limit.map(Stall::new);
                Ok(Response::from_parts(head, body))
            }
            Err(error) => {
                let error: X = error.into();
                let mut usual = in_body(error.usual_verdict());
                if is_forbidden && usual.reason().is_some() {
                    usual = usual.with_repeat(Repeat::Elsewhere);
                }
                let verdict = self.failed(error.as_error(), usual, false);
                Err(Classified::new(Failed::Transport(error), verdict))
            }
        };
        Attempted {
            is_final: result.is_ok() && (is_forbidden || !self.is_safe_to_repeat()),
            result,
            quotas,
            actual_cost,
        }
    }
}
