//! The service for `http::Request`s, whose bodies are replayed or cloned.

use std::task::{Context, Poll};

use backoff_core::Attempt;
use backoff_http::{Judge, ReadAhead, Reported, until_body_ends};
use http::request::Parts;
use http::{Request, Response};
use http_body::Body;
use tower::{BoxError, Service};

use super::call::{Call, Failed, Failure, http_attempt};
use super::failed_reply::unless_hidden;
use super::future::ResponseFuture;
use super::replay::{Replay, ReplayBody};
use super::transport::Transport;
use super::{Cloned, Http};
use crate::error::last_error;
use crate::layer::RetryService;

impl<S, B, Answer> Service<Request<B>> for RetryService<S, Http>
where
    S: Service<Request<ReplayBody<B>>, Response = Response<Answer>> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    B: Body + Send + 'static,
    Answer: Body<Error: Into<BoxError> + Send> + Unpin + Send + 'static,
{
    type Response = Response<ReadAhead<Answer>>;
    type Error = BoxError;
    type Future = ResponseFuture<Self::Response>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let call = Call::new(
            &self.options,
            &mut self.inner,
            request.extensions().get(),
            None,
        );
        let (judge, (head, body)) = (self.kind.judge.clone(), request.into_parts());
        let replay = Replay::new(body, self.kind.bodies.max_bytes);
        ResponseFuture::new(async move {
            send(call, judge, head, Some(&replay), || replay.body()).await
        })
    }
}

impl<S, B, Answer> Service<Request<B>> for RetryService<S, Http<Cloned>>
where
    S: Service<Request<B>, Response = Response<Answer>> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    B: Body + Clone + Send + 'static,
    Answer: Body<Error: Into<BoxError> + Send> + Unpin + Send + 'static,
{
    type Response = Response<ReadAhead<Answer>>;
    type Error = BoxError;
    type Future = ResponseFuture<Self::Response>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let call = Call::new(
            &self.options,
            &mut self.inner,
            request.extensions().get(),
            None,
        );
        let (judge, (head, body)) = (self.kind.judge.clone(), request.into_parts());
        ResponseFuture::new(send(call, judge, head, None::<&Replay<B>>, move || {
            body.clone()
        }))
    }
}

async fn send<S, B: Body, Sent, Answer>(
    call: Call<S, ReadAhead<Answer>>,
    rules: Judge<'static>,
    head: Parts,
    replay: Option<&Replay<B>>,
    mut body: impl FnMut() -> Sent,
) -> Result<Response<ReadAhead<Answer>>, BoxError>
where
    S: Service<Request<Sent>, Response = Response<Answer>, Error: Into<BoxError>> + Clone,
    Answer: Body<Error: Into<BoxError> + Send> + Unpin + Send + 'static,
{
    let (rules, head) = (&rules, &head);
    let exchange = move || rules.exchange_at(&head.method, head.uri.path(), &head.headers);
    let attempt = move |service: Result<S, Failure<_>>, attempt: Attempt| {
        let request = Request::from_parts(head.clone(), body());
        let made = async move {
            let sending = match service {
                Ok(mut service) => service.call(request),
                Err(failure) => return Err(failure).into(),
            };
            let sent = async {
                let response = sending.await.map_err(Transport::from)?;
                replay.inspect(|replay| replay.was_answered());
                Ok(response)
            };
            http_attempt(exchange().with_query(head.uri.query()), sent, attempt).await
        };
        Reported::new(made, |response, reporter| {
            until_body_ends(response, reporter, |_| None)
        })
    };
    let outcome = call
        .run(
            replay,
            || Failed::timed_out(exchange().timed_out()),
            attempt,
        )
        .await;
    unless_hidden(outcome.map_err(last_error)??)
}
