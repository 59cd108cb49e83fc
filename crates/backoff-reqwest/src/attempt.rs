//! One attempt: reqwest's types, to and from those of `backoff-http`, which makes it.

use std::time::Duration;

use backoff_core::Reporter;
use backoff_http::{Attempted, Exchange, Failed, Judge, ReadAhead, until_body_ends};
use backoff_tokio::{Attempt, Classify, Event, Policy, Reason};
use futures_util::TryFutureExt;
use reqwest::{Body, Request, Response};

use crate::error::Error;
use crate::redirects::Redirects;
use crate::setup::Setup;

pub(crate) type Answer = http::Response<ReadAhead<Body>>;

pub(crate) async fn attempt<Sent: Future<Output = Result<Response, Error>>>(
    (policy, setup): (&Policy, &Setup<'_>),
    request: Result<Request, Error>,
    (this, time_left): (Attempt, Option<Duration>),
    send: impl FnOnce(Request) -> Sent,
) -> Attempted<Answer, Error> {
    let mut request = match request {
        Ok(request) => request,
        Err(unbuilt) => return Err(unbuilt).into(),
    };
    (setup.request_hooks.iter()).for_each(|hook| hook(&mut request, this));
    let exchange = exchange(&setup.judge, &request);
    let is_safe = exchange.is_safe_to_repeat() && policy.allows(Reason::ServerError);
    let mut redirects = Redirects::of(&mut request, !setup.has_layers);
    let sent = send(request).inspect_ok(|response| {
        (setup.response_hooks.iter()).for_each(|hook| hook(response));
    });
    let sent = async move {
        let followed = redirects.follow(sent).await;
        followed.map_err(|mut error| {
            error.may_follow_redirect = redirects.may_have_happened();
            error
        })
    };
    exchange.attempt(sent, time_left).await.map(|result| {
        result.map_err(|failed| {
            let verdict = failed.classify();
            let mut error = match failed.into_inner() {
                Failed::Reply(response) => Error::reply(into_reqwest(*response), verdict),
                Failed::Transport(error) => error.with_verdict(verdict),
            };
            error.is_safe_to_repeat = is_safe;
            error
        })
    })
}

/// The response of a call's last attempt, which runs until its body ends.
pub(crate) fn running_on(answer: Answer, reporter: &mut Reporter<'_>) -> Response {
    into_reqwest(until_body_ends(answer, reporter, |_| None))
}

pub(crate) fn into_reqwest(answer: Answer) -> Response {
    answer.map(Body::wrap).into()
}

pub(crate) fn exchange<'j>(judge: &'j Judge<'_>, request: &Request) -> Exchange<'j> {
    let exchange = judge.exchange_at(request.method(), request.url().path(), request.headers());
    exchange.with_query(request.url().query())
}

/// An observer. A call keeps its latest error through the wait and the next attempt.
pub(crate) fn release_if_retried(event: Event<'_, Error>) {
    if let Event::Retry { error, .. } | Event::Outlived { error, .. } = event {
        error.inspect(|error| error.release());
    }
}
