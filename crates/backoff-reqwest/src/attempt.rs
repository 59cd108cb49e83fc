//! One attempt: reqwest's types, to and from those of `backoff-http`, which makes it.

use std::time::Duration;

use backoff_core::Reporter;
use backoff_http::{Attempted, Failed, ReadAhead, Redirected, until_body_ends};
use backoff_tokio::{Classify, Event, Policy, Reason};
use futures_util::TryFutureExt;
use reqwest::{Body, Request, Response, ResponseBuilderExt, Url};

use crate::error::Error;
use crate::setup::Setup;

pub(crate) type Answer = http::Response<ReadAhead<Body>>;

pub(crate) async fn attempt<Sent: Future<Output = Result<Response, Error>>>(
    (policy, setup): (&Policy, &Setup<'_>),
    request: Result<Request, Error>,
    time_left: Option<Duration>,
    send: impl FnOnce(Request) -> Sent,
) -> Attempted<Answer, Error> {
    let request = match request {
        Ok(request) => request,
        Err(unbuilt) => return Err(unbuilt).into(),
    };
    let exchange = setup.judge.exchange(request.method(), request.headers());
    let is_safe = exchange.is_safe_to_repeat() && policy.allows(Reason::ServerError);
    #[cfg(feature = "llm")]
    let secrets = crate::secrets::Secrets::of(&request);
    let url = request.url().clone();
    let sent = send(request).map_ok(|response| {
        (setup.response_hooks.iter()).for_each(|hook| hook(&response));
        into_http(response, url)
    });
    exchange.attempt(sent, time_left).await.map(|result| {
        result.map_err(|failed| {
            let verdict = failed.classify();
            let mut error = match failed.into_inner() {
                Failed::Reply(response) => Error::reply(into_reqwest(*response), verdict),
                Failed::Transport(error) => error.with_verdict(verdict),
            };
            error.is_safe_to_repeat = is_safe;
            #[cfg(feature = "llm")]
            let error = error.with_failure(&secrets);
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

/// The response to a request for `url`, as `backoff-http` judges it. Unlike reqwest's own
/// conversion, it keeps the response's URL, and says if that was reached by a redirect.
pub fn into_http(response: Response, mut url: Url) -> http::Response<Body> {
    url.set_fragment(None);
    let is_redirected = *response.url() != url;
    // The URL survives the round trip only as an extension, which only a builder can make.
    let mut carrier = http::Response::builder().url(response.url().clone());
    let notes = carrier.extensions_mut().map(std::mem::take);
    let mut response = http::Response::from(response);
    response.extensions_mut().extend(notes.unwrap_or_default());
    if is_redirected {
        response.extensions_mut().insert(Redirected);
    }
    response
}

/// An observer. A call keeps its latest error through the wait and the next attempt.
pub(crate) fn release_if_retried(event: Event<'_, Error>) {
    if let Event::Retry { error, .. } = event {
        error.inspect(|error| error.release());
    }
}
