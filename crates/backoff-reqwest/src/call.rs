//! A call that ends in a response, whether it is sent by a client or by the next middleware.

use std::time::Duration;

use backoff_http::{is_idempotent, was_turned_away};
use backoff_tokio::{Attempt, Classify, Stop, Stopped, retry};
use reqwest::{Request, Response, Url};

use crate::Error;
use crate::replay::Replay;
use crate::settings::{Settings, configure};

pub(crate) async fn call<Sent>(
    settings: &Settings<'_>,
    mut replay: Replay,
    send: impl Fn(Request) -> Sent,
) -> Result<Response, Stopped<Error>>
where
    Sent: Future<Output = Result<Response, Error>>,
{
    let send = &send;
    let policy = replay.limit(settings.policy);
    let operation = |attempt: Attempt| {
        let request = replay.next();
        async move {
            let outcome = send_once(settings, request?, attempt.remaining(), send).await;
            outcome.map_err(|error| error.in_attempt(attempt.number()))
        }
    };
    configure!(retry(policy, operation), settings)
        .await
        .or_else(last_response)
}

async fn send_once<Sent>(
    settings: &Settings<'_>,
    request: Request,
    remaining: Option<Duration>,
    send: impl Fn(Request) -> Sent,
) -> Result<Response, Error>
where
    Sent: Future<Output = Result<Response, Error>>,
{
    let safe = settings.safe_to_repeat || is_idempotent(request.method(), request.headers());
    let mut target = request.url().clone();
    target.set_fragment(None);
    let limits = [remaining, settings.attempt_timeout];
    let judged = settings.judge.attempt(send(request), limits);
    // The runtime's own attempt timeout would be retried without asking whether that is safe.
    let outcome = match settings.attempt_timeout {
        Some(limit) => tokio::time::timeout(limit, judged).await,
        None => Ok(judged.await),
    };
    match outcome.unwrap_or_else(|_| Err(Error::timed_out())) {
        Err(error) if !safe && !was_not_processed(&error, &target) => Err(error.made_permanent()),
        outcome => outcome,
    }
}

/// A refusal from another URL says nothing of `target`, which may have redirected after its work.
fn was_not_processed(error: &Error, target: &Url) -> bool {
    if let Some(response) = error.response() {
        return was_turned_away(response.status(), error.classify()) && response.url() == target;
    }
    error.as_reqwest().is_some_and(reqwest::Error::is_connect)
}

/// The last attempt's error, if that is how the call ended and it is `wanted`.
///
/// `Stopped` also keeps an error that a cancelled wait or a dropped attempt followed.
pub(crate) fn final_error(
    stopped: Stopped<Error>,
    wanted: fn(&Error) -> bool,
) -> Result<Error, Stopped<Error>> {
    let is_final = |error: &Error| error.attempt() == stopped.attempts() && wanted(error);
    if stopped.stop() == Stop::Cancelled || !stopped.error().is_some_and(is_final) {
        return Err(stopped);
    }
    Ok(stopped.into_error().expect("an error was found above"))
}

fn last_response(stopped: Stopped<Error>) -> Result<Response, Stopped<Error>> {
    let stop = stopped.stop();
    // A 200 that holds an error would pass the caller's `error_for_status`.
    let shows_failure =
        |error: &Error| error.response().is_some_and(|it| !it.status().is_success());
    let error = final_error(stopped, shows_failure)?;
    let mut response = error.into_response().expect("only a reply is wanted");
    response.extensions_mut().insert(stop);
    Ok(response)
}
