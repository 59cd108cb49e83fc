//! The service for tonic's requests.

use std::sync::Arc;
use std::task::{Context, Poll};

use backoff_core::{Attempt, Reason, Reporter, Stop, Stopped, Verdict};
use backoff_http::{Attempted, ReadAhead, Reported, until_body_ends};
use bytes::Bytes;
use http::{Request, Response};
use tokio::time::Instant;
use tonic::body::Body;
use tonic::{Code, Status};
use tower::timeout::error::Elapsed;
use tower::{BoxError, Service};

use super::{Grpc, SafeToRepeat, resend, status, timeout};
use crate::layer::RetryService;
use crate::requests::ResponseFuture;
use crate::requests::call::{Call, Failed, Failure};
use crate::requests::replay::Replay;

const PREVIOUS_ATTEMPTS: &str = "grpc-previous-rpc-attempts";

impl<S, Answer> Service<Request<Body>> for RetryService<S, Grpc>
where
    S: Service<Request<Body>, Response = Response<Answer>> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    Answer: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = ResponseFuture<Response<Body>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let (mut rules, (head, body)) = (self.kind.clone(), request.into_parts());
        rules.is_safe |= head.extensions.get::<SafeToRepeat>().is_some();
        // Only the request's own timeout goes to the server, which would end a committed stream at
        // any other.
        let limit = timeout::read(&head.headers);
        let call = Call::new(&self.options, &mut self.inner, head.extensions.get(), limit);
        ResponseFuture::new(async move {
            let (rules, replay) = (&rules, &Replay::new(body, rules.max_bytes));
            let start = Instant::now();
            let time_left = move || limit.map(|limit| limit.saturating_sub(start.elapsed()));
            let attempt = |service: Result<S, Failure<Body>>, attempt: Attempt| {
                let mut head = head.clone();
                match attempt.number() - 1 {
                    0 => head.headers.remove(PREVIOUS_ATTEMPTS),
                    previous => head.headers.insert(PREVIOUS_ATTEMPTS, previous.into()),
                };
                let made = async move {
                    let mut service = service?;
                    if let Some(left) = time_left() {
                        timeout::write(&mut head.headers, left);
                    }
                    let request = Request::from_parts(head, Body::new(replay.body()));
                    let sent = service.call(request).await.map_err(Into::into);
                    match judge(rules, sent.map(|response| response.map(Body::new))) {
                        // The channel and the server race us to the deadline, with other codes.
                        Err(_) if time_left().is_some_and(|left| left.is_zero()) => {
                            Err(timed_out(rules))
                        }
                        judged => judged,
                    }
                };
                Reported::new(async { Attempted::from(made.await) }, until_trailers)
            };
            let outcome = call.run(replay, || timed_out(rules), attempt).await;
            outcome.map_err(interrupted)?
        })
    }
}

fn judge(
    rules: &Grpc,
    sent: Result<Response<Body>, BoxError>,
) -> Result<Response<Body>, Failure<Body>> {
    let (mut head, body) = sent.map(Response::into_parts).map_err(|error| {
        let (status, ours) = status::of_error(&*error, &rules.codes);
        let unprocessed = resend::was_not_processed(&*error);
        Failed::error(
            error,
            rules.if_safe(rules.overruled(&status, ours), unprocessed),
        )
    })?;
    let Some((status, ours)) = status::of_head(&mut head, &rules.codes) else {
        return Ok(Response::from_parts(head, body));
    };
    let verdict = rules.if_safe(
        rules.overruled(&status, ours),
        resend::was_declined(head.status),
    );
    // The head says it all. A proxy's page would hold its stream, and be misread as a message.
    let response = Response::from_parts(head, Body::empty());
    let summary = format!("gRPC {:?}", status.code());
    Err(Failed::reply(response, summary, verdict))
}

/// A committed call is never retried, but its gates hear of the status that ends it.
fn until_trailers(response: Response<Body>, reporter: &mut Reporter<'_>) -> Response<Body> {
    until_body_ends(response.map(ReadAhead::new), reporter, status::of_trailers).map(Body::new)
}

/// The source tells a layer further out that this status is not the server's.
fn timed_out(rules: &Grpc) -> Failure<Body> {
    let mut status = Status::deadline_exceeded("the attempt ran out of time");
    status.set_source(Arc::new(Elapsed::new()));
    Failed::error(
        status,
        rules.if_safe(Verdict::retry(Reason::Timeout), false),
    )
}

/// tonic finds a `Status` in the box, and would call any other error `Unknown`.
fn interrupted(stopped: Stopped<BoxError>) -> BoxError {
    let code = match stopped.stop() {
        Stop::Deadline => Code::DeadlineExceeded,
        _ => Code::Unavailable,
    };
    let mut status = Status::new(code, stopped.to_string());
    status.set_source(Arc::new(stopped.erased()));
    status.into()
}
