//! A call that ends in a response, whether it is sent by a client or by the next middleware.

use backoff_core::retry_on;
use backoff_http::Reported;
use backoff_tokio::options::TypedSettings;
use backoff_tokio::{Attempt, Stop, Stopped, TokioTimer};
use reqwest::{Request, Response};

use crate::Error;
use crate::attempt::{attempt, release_if_retried, running_on};
use crate::replay::Replay;
use crate::setup::Setup;

pub(crate) async fn call<Sent>(
    settings: &TypedSettings<'_, Error>,
    setup: &Setup<'_>,
    mut replay: Replay,
    send: impl Fn(Request) -> Sent,
) -> Result<Response, Stopped<Error>>
where
    Sent: Future<Output = Result<Response, Error>>,
{
    let upload = replay.gate();
    let on_timeout = replay.on_timeout(&setup.judge);
    let send = &send;
    let operation = |this: Attempt| {
        let made = attempt(
            (settings.policy(), setup),
            replay.next(),
            (this, this.remaining()),
            send,
        );
        Reported::new(made, running_on)
    };
    retry_on(TokioTimer, *settings.policy(), operation)
        .options_of(settings)
        .gate(upload)
        .timeout_error(|| Error::timed_out(on_timeout))
        .observe(release_if_retried)
        .cancel_on(setup.cancelled())
        .await
}

/// The last attempt's error, if that is how the call ended and it is `wanted`.
///
/// `Stopped` also keeps an error that a cancelled wait or a dropped attempt followed.
pub(crate) fn final_error(
    stopped: Stopped<Error>,
    wanted: fn(&Error) -> bool,
) -> Result<Error, Stopped<Error>> {
    let is_final = stopped.is_fresh() && stopped.stop() != Stop::Cancelled;
    if !is_final || !stopped.error().is_some_and(wanted) {
        return Err(stopped);
    }
    Ok(stopped.into_error().expect("an error was found above"))
}

/// An error status is the result, as it is without retries.
pub(crate) fn last_response(stopped: Stopped<Error>) -> Result<Response, Stopped<Error>> {
    let stop = stopped.stop();
    // A 200 that holds an error would pass the caller's `error_for_status`.
    let shows_failure =
        |error: &Error| error.response().is_some_and(|it| !it.status().is_success());
    let error = final_error(stopped, shows_failure)?;
    let mut response = error.into_response().expect("only a reply is wanted");
    response.extensions_mut().insert(stop);
    Ok(response)
}
