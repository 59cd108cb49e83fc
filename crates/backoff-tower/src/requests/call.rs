//! A call that ends in an `http::Response`, whoever judges it: HTTP's rules or gRPC's.

use std::fmt;
use std::marker::PhantomData;
use std::task::{Context, Poll};
use std::time::Duration;

use backoff_core::gate::SharedGate;
use backoff_core::options::TypedSettings;
use backoff_core::{
    Attempt, AttemptFuture, Classified, Classify, Event, Operation, Retrying, Settings, Stopped,
    Verdict, error_chain,
};
use backoff_http::{Attempted, Exchange, ReadAhead};
use backoff_tokio::TokioTimer;
use http::Response;
use http_body::Body;
use tower::timeout::error::Elapsed;
use tower::{BoxError, Service};

use super::transport::Transport;
use crate::error::NEVER_READY;
use crate::readiness::Readiness;

pub(crate) type Failure<B> = Classified<Failed<B>>;

/// How an attempt failed. It displays no URL and no text of the server's, since it is logged.
pub(crate) enum Failed<B> {
    /// With a summary of it.
    Reply(Box<Response<B>>, String),
    Error(BoxError),
}

impl<B> Failed<B> {
    pub(crate) fn error(error: impl Into<BoxError>, verdict: Verdict) -> Failure<B> {
        let error = error.into();
        #[cfg(feature = "reqwest")]
        let error = backoff_reqwest::without_credentials(error);
        Classified::new(Self::Error(error), verdict)
    }

    pub(crate) fn reply(response: Response<B>, summary: String, verdict: Verdict) -> Failure<B> {
        Classified::new(Self::Reply(Box::new(response), summary), verdict)
    }

    pub(super) fn timed_out(verdict: Verdict) -> Failure<B> {
        Self::error(Elapsed::new(), verdict)
    }
}

impl<B> fmt::Display for Failed<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reply(_, summary) => f.write_str(summary),
            // The outer links say only that a request failed, and perhaps to which URL.
            Self::Error(error) => {
                (error_chain(&**error).last()).map_or(Ok(()), |it| write!(f, "{it}"))
            }
        }
    }
}

/// One attempt by HTTP's rules.
pub(super) async fn http_attempt<B: Body<Error: Into<BoxError> + Send> + Unpin + Send + 'static>(
    exchange: Exchange<'_>,
    sent: impl Future<Output = Result<Response<B>, Transport>>,
    attempt: Attempt,
) -> Attempted<Response<ReadAhead<B>>, Failure<ReadAhead<B>>> {
    let attempted = exchange.attempt(sent, attempt.remaining()).await;
    attempted.map(|result| {
        result.map_err(|failed| match (failed.classify(), failed.into_inner()) {
            (verdict, backoff_http::Failed::Reply(response)) => {
                let summary = format!("HTTP {}", response.status());
                Failed::reply(*response, summary, verdict)
            }
            (verdict, backoff_http::Failed::Transport(error)) => {
                Failed::error(error.error, verdict)
            }
        })
    })
}

/// Gives each attempt to `make`, with a service that is ready for an `R`.
struct Attempts<S, R, B, F> {
    service: Readiness<S, Failure<B>>,
    make: F,
    request: PhantomData<fn(R)>,
}

impl<S, R, B, F, Fut> Operation for Attempts<S, R, B, F>
where
    S: Service<R, Error: Into<BoxError>> + Clone,
    F: FnMut(Result<S, Failure<B>>, Attempt) -> Fut,
    Fut: AttemptFuture,
{
    type Future = Fut;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        (self.service).poll_ready(cx, |error| Failed::error(error, NEVER_READY))
    }

    fn release(&mut self) {
        self.service.release();
    }

    fn begin(&mut self, attempt: Attempt) -> Fut {
        (self.make)(self.service.take(), attempt)
    }
}

pub(crate) struct Call<S, B> {
    settings: TypedSettings<'static, Failure<B>>,
    service: Readiness<S, Failure<B>>,
}

impl<S: Clone, B> Call<S, B> {
    /// The request's `own` options and its `timeout` come after those of the layer's `settings`.
    pub(crate) fn new(
        settings: &Settings,
        inner: &mut S,
        own: Option<&Settings>,
        timeout: Option<Duration>,
    ) -> Self {
        let settings = own
            .into_iter()
            .fold(settings.into(), TypedSettings::options_of);
        Self {
            settings: timeout.into_iter().fold(settings, TypedSettings::timeout),
            service: Readiness::take_from(inner),
        }
    }

    /// The last attempt's response or error, or else why there is none. A response that is a
    /// failure has the `Stop` in its extensions.
    ///
    /// `body` is asked about a retry after every other gate, so its consent is the decision.
    pub(crate) async fn run<R, Fut>(
        self,
        body: impl SharedGate,
        timed_out: impl FnMut() -> Failure<B>,
        make: impl FnMut(Result<S, Failure<B>>, Attempt) -> Fut,
    ) -> Result<Result<Response<B>, BoxError>, Stopped<BoxError>>
    where
        S: Service<R, Error: Into<BoxError>>,
        Fut: AttemptFuture<Output = Result<Response<B>, Failure<B>>>,
    {
        let (service, request) = (self.service, PhantomData);
        let attempts = Attempts {
            service,
            make,
            request,
        };
        let call = Retrying::on(TokioTimer, *self.settings.policy(), attempts)
            .options_of(self.settings)
            .gate(body)
            .timeout_error(timed_out)
            .observe(|event: Event<'_, Failure<B>>| {
                if let Event::Retry { error, .. } | Event::Outlived { error, .. } = event {
                    if let Some(Failed::Reply(response, _)) = error.map(Classified::get_ref) {
                        backoff_http::release(response.extensions());
                    }
                }
            });
        call.await.map(Ok).or_else(last_outcome)
    }
}

fn last_outcome<B>(
    stopped: Stopped<Failure<B>>,
) -> Result<Result<Response<B>, BoxError>, Stopped<BoxError>> {
    let (stop, stopped) = (stopped.stop(), stopped.map(Classified::into_inner));
    if !stopped.is_fresh() {
        return Err(stopped.map(|failed| match failed {
            Failed::Reply(_, summary) => summary.into(),
            Failed::Error(error) => error,
        }));
    }
    Ok(match stopped.into_error().expect("a fresh error") {
        Failed::Reply(mut response, _) => {
            response.extensions_mut().insert(stop);
            Ok(*response)
        }
        Failed::Error(error) => Err(error),
    })
}
