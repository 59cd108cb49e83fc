//! Why one attempt failed.

use std::error::Error as StdError;
use std::{fmt, io};

use backoff_tokio::{Classified, Classify, Reason, Verdict};
use reqwest::Response;

use crate::events::MAX_EVENT_BYTES;
use crate::{ModelEvent, transport};

/// Why one attempt failed: an error reply, a transport error, a timeout or an error event.
///
/// Its `Display` holds no URL, header or text of the server's, so it is safe to log. Those are in
/// its parts and its `source`, and so in its `Debug`.
#[derive(Debug)]
pub struct Error {
    cause: Box<Cause>,
    /// Wrapped so that `classify_error` finds it, and does not judge by the `source`.
    verdict: Classified<fmt::Error>,
    attempt: u32,
}

#[derive(Debug)]
enum Cause {
    Reply(Response),
    Transport(reqwest::Error),
    TimedOut,
    Event(ModelEvent),
    EventTooLarge,
    #[cfg(feature = "middleware")]
    Middleware(reqwest_middleware::Error),
}

impl Error {
    /// The response, if the server answered with an error.
    #[must_use]
    pub fn response(&self) -> Option<&Response> {
        match &*self.cause {
            Cause::Reply(response) => Some(response),
            _ => None,
        }
    }

    /// Takes the [`response`](Self::response), to read its body.
    #[must_use]
    pub fn into_response(self) -> Option<Response> {
        match *self.cause {
            Cause::Reply(response) => Some(response),
            _ => None,
        }
    }

    /// reqwest's error, if the request could not be built, sent or read.
    #[must_use]
    pub fn as_reqwest(&self) -> Option<&reqwest::Error> {
        match &*self.cause {
            Cause::Transport(error) => Some(error),
            _ => None,
        }
    }

    /// The event, if the provider reported an error in its stream.
    #[must_use]
    pub fn event(&self) -> Option<&ModelEvent> {
        match &*self.cause {
            Cause::Event(event) => Some(event),
            _ => None,
        }
    }

    /// Whether `attempt_timeout` or one of reqwest's own timeouts ended the attempt.
    #[must_use]
    pub fn is_timeout(&self) -> bool {
        matches!(*self.cause, Cause::TimedOut)
            || self.as_reqwest().is_some_and(reqwest::Error::is_timeout)
    }

    fn new(cause: Cause, verdict: Verdict) -> Self {
        Self {
            cause: Box::new(cause),
            verdict: Classified::new(fmt::Error, verdict),
            attempt: 0,
        }
    }

    pub(crate) fn reply(response: Response, verdict: Verdict) -> Self {
        Self::new(Cause::Reply(response), verdict)
    }

    pub(crate) fn transport(error: reqwest::Error) -> Self {
        let verdict = transport::classify(&error);
        Self::new(Cause::Transport(error), verdict)
    }

    pub(crate) fn timed_out() -> Self {
        Self::new(Cause::TimedOut, Verdict::retry(Reason::Timeout))
    }

    pub(crate) fn failed_event(event: ModelEvent, verdict: Verdict) -> Self {
        Self::new(Cause::Event(event), verdict)
    }

    pub(crate) fn event_too_large() -> Self {
        Self::new(Cause::EventTooLarge, Verdict::PERMANENT)
    }

    pub(crate) fn made_permanent(mut self) -> Self {
        self.verdict = Classified::permanent(fmt::Error);
        self
    }

    pub(crate) fn in_attempt(mut self, number: u32) -> Self {
        self.attempt = number;
        self
    }

    pub(crate) const fn attempt(&self) -> u32 {
        self.attempt
    }
}

#[cfg(feature = "middleware")]
impl Error {
    pub(crate) fn from_middleware(error: reqwest_middleware::Error) -> Self {
        match error {
            reqwest_middleware::Error::Reqwest(error) => Self::transport(error),
            reqwest_middleware::Error::Middleware(ref inner) => {
                let verdict = backoff_tokio::classify_error(inner.as_ref());
                Self::new(Cause::Middleware(error), verdict)
            }
        }
    }

    /// The error as it came from the next middleware, if it did.
    pub(crate) fn into_middleware(self) -> reqwest_middleware::Error {
        match *self.cause {
            Cause::Transport(error) => error.into(),
            Cause::Middleware(error) => error,
            _ => reqwest_middleware::Error::middleware(self),
        }
    }
}

/// The verdict is permanent if the request must not be sent again, whatever the failure was.
impl Classify for Error {
    fn classify(&self) -> Verdict {
        self.verdict.classify()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.cause {
            Cause::Reply(response) if response.status().is_success() => {
                write!(
                    f,
                    "status {}, with an unexpected body",
                    response.status().as_u16()
                )
            }
            Cause::Reply(response) => write!(f, "status {}", response.status().as_u16()),
            Cause::Transport(error) => describe(error, f),
            Cause::TimedOut => f.write_str("the attempt timed out"),
            Cause::Event(_) => f.write_str("the stream reported an error"),
            Cause::EventTooLarge => write!(f, "an event is over {} MiB", MAX_EVENT_BYTES >> 20),
            #[cfg(feature = "middleware")]
            Cause::Middleware(_) => f.write_str("a middleware failed"),
        }
    }
}

/// reqwest's own text holds the URL, and a cause's may hold anything.
fn describe(error: &reqwest::Error, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let stages = [
        (error.is_timeout(), "the request timed out"),
        (error.is_builder(), "the request is invalid"),
        (error.is_redirect(), "a redirect could not be followed"),
        (error.is_dns(), "the host's name could not be resolved"),
        (error.is_connect(), "no connection could be made"),
        (error.is_body() || error.is_decode(), "the body broke off"),
    ];
    let stage = stages.iter().find(|(applies, _)| *applies);
    f.write_str(stage.map_or("the request failed", |(_, text)| text))?;
    match transport::find::<io::Error>(error).and_then(io::Error::raw_os_error) {
        Some(code) => write!(f, ": {}", io::Error::from_raw_os_error(code)),
        None => Ok(()),
    }
}

impl StdError for Error {
    #[expect(deprecated, reason = "it is how `classify_error` finds a verdict")]
    fn cause(&self) -> Option<&dyn StdError> {
        self.verdict.cause()
    }

    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match &*self.cause {
            Cause::Transport(error) => Some(error),
            #[cfg(feature = "middleware")]
            Cause::Middleware(error) => Some(error),
            _ => None,
        }
    }
}
