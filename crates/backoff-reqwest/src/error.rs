//! Why one attempt failed.

use std::error::Error as StdError;
use std::{fmt, io};

use backoff_http::{TransportError, was_never_processed};
#[cfg(feature = "llm")]
use backoff_llm::Failure;
use backoff_tokio::{Classified, Classify, Verdict, error_chain};
use reqwest::Response;

#[cfg(feature = "llm")]
use crate::event::{MAX_EVENT_BYTES, ModelEvent};
#[cfg(feature = "llm")]
use crate::secrets::Secrets;
use crate::transport;

/// Why one attempt failed: an error reply, a transport error, a timeout or an error event.
///
/// Its `Display` holds no URL or header. After a model call it ends with the provider's
/// [`failure`](Self::failure): one bounded line of plain text, in which any credential that was set
/// on the request is blanked out. The alternate form, `{:#}`, holds no text of the server's at all,
/// and is what `.logged` writes. Its `source` and `Debug` may hold anything.
#[derive(Debug)]
pub struct Error {
    kind: Box<Kind>,
    /// Wrapped so that `classify_error` finds it, and does not judge by the `source`.
    verdict: Classified<fmt::Error>,
    pub(crate) is_safe_to_repeat: bool,
    pub(crate) may_follow_redirect: bool,
    #[cfg(feature = "llm")]
    said: Option<Box<Said>>,
}

/// What a model provider said.
#[cfg(feature = "llm")]
#[derive(Debug)]
struct Said {
    failure: Failure,
    redacted: String,
}

#[derive(Debug)]
enum Kind {
    Reply(Response),
    Transport(reqwest::Error),
    TimedOut,
    /// `None` if the error came in place of an event.
    #[cfg(feature = "llm")]
    Event(Option<ModelEvent>),
    #[cfg(feature = "llm")]
    EventTooLarge,
    #[cfg(feature = "middleware")]
    Middleware(reqwest_middleware::Error),
}

impl Error {
    /// The response, if the server answered with an error.
    #[must_use]
    pub fn response(&self) -> Option<&Response> {
        match &*self.kind {
            Kind::Reply(response) => Some(response),
            _ => None,
        }
    }

    /// Takes the [`response`](Self::response), to read its body.
    #[must_use]
    pub fn into_response(self) -> Option<Response> {
        match *self.kind {
            Kind::Reply(response) => Some(response),
            _ => None,
        }
    }

    /// Frees the HTTP/2 stream of a reply that is being retried. What is unread of its body is lost.
    pub fn release(&self) {
        if let Some(response) = self.response() {
            backoff_http::release(response.extensions());
        }
    }

    /// reqwest's error, if the request could not be built, sent or read.
    #[must_use]
    pub fn as_reqwest(&self) -> Option<&reqwest::Error> {
        match &*self.kind {
            Kind::Transport(error) => Some(error),
            _ => None,
        }
    }

    /// The event, if the provider reported an error in its stream.
    #[cfg(feature = "llm")]
    #[must_use]
    pub fn event(&self) -> Option<&ModelEvent> {
        match &*self.kind {
            Kind::Event(event) => event.as_ref(),
            _ => None,
        }
    }

    /// The cause, and the provider's code and message, if a model call failed by its reply or events.
    ///
    /// A response that is the call's result has it in its extensions, as it was before any
    /// `classify_reply`.
    #[cfg(feature = "llm")]
    #[must_use]
    pub fn failure(&self) -> Option<&Failure> {
        self.said.as_ref().map(|said| &said.failure)
    }

    /// Whether `attempt_timeout` or one of reqwest's own timeouts ended the attempt.
    #[must_use]
    pub fn is_timeout(&self) -> bool {
        matches!(*self.kind, Kind::TimedOut)
            || self.as_reqwest().is_some_and(reqwest::Error::is_timeout)
    }

    /// Whether its request, by its method and its own policy, may be sent again even if a server has
    /// worked on it. A failover asks this of a permanent failure.
    #[must_use]
    pub const fn is_safe_to_repeat(&self) -> bool {
        self.is_safe_to_repeat
    }

    /// Whether the request could not be built, or no connection was made to its first server.
    #[must_use]
    pub fn was_not_sent(&self) -> bool {
        let is_early = |error: &reqwest::Error| error.is_builder() || error.is_connect();
        !self.may_follow_redirect && self.as_reqwest().is_some_and(is_early)
    }

    fn new(kind: Kind, verdict: Verdict) -> Self {
        Self {
            kind: Box::new(kind),
            verdict: Classified::new(fmt::Error, verdict),
            is_safe_to_repeat: false,
            may_follow_redirect: false,
            #[cfg(feature = "llm")]
            said: None,
        }
    }

    #[cfg(feature = "llm")]
    fn saying(mut self, failure: Option<Failure>, secrets: &Secrets) -> Self {
        self.said = failure.map(|failure| {
            let redacted = secrets.redact(failure.to_string());
            let failure = failure.with_verdict(self.classify());
            Box::new(Said { failure, redacted })
        });
        self
    }

    pub(crate) fn reply(response: Response, verdict: Verdict) -> Self {
        Self::new(Kind::Reply(response), verdict)
    }

    /// Adds what the provider said in the reply, if a model call's judge noted that.
    #[cfg(feature = "llm")]
    pub(crate) fn with_failure(self, secrets: &Secrets) -> Self {
        let failure = self
            .response()
            .and_then(|it| it.extensions().get().cloned());
        self.saying(failure, secrets)
    }

    pub(crate) fn timed_out(verdict: Verdict) -> Self {
        Self::new(Kind::TimedOut, verdict)
    }

    #[cfg(feature = "llm")]
    pub(crate) fn in_stream(
        event: Option<ModelEvent>,
        failure: Failure,
        secrets: &Secrets,
    ) -> Self {
        Self::new(Kind::Event(event), failure.verdict()).saying(Some(failure), secrets)
    }

    #[cfg(feature = "llm")]
    pub(crate) fn event_too_large() -> Self {
        Self::new(Kind::EventTooLarge, Verdict::PERMANENT)
    }

    pub(crate) fn with_verdict(mut self, verdict: Verdict) -> Self {
        self.verdict = Classified::new(fmt::Error, verdict);
        self
    }
}

#[cfg(feature = "middleware")]
impl Error {
    pub(crate) fn from_middleware(error: reqwest_middleware::Error) -> Self {
        match error {
            reqwest_middleware::Error::Reqwest(error) => error.into(),
            reqwest_middleware::Error::Middleware(ref inner) => {
                let verdict = transport::classify_chain(inner.as_ref());
                Self::new(Kind::Middleware(error), verdict)
            }
        }
    }

    /// The error as it came from the next middleware, if it did.
    pub(crate) fn into_middleware(self) -> reqwest_middleware::Error {
        match *self.kind {
            Kind::Transport(error) => error.into(),
            Kind::Middleware(error) => error,
            _ => reqwest_middleware::Error::middleware(self),
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let verdict = transport::classify(&error);
        Self::new(Kind::Transport(error), verdict)
    }
}

impl TransportError for Error {
    fn as_error(&self) -> &(dyn StdError + 'static) {
        self
    }

    fn usual_verdict(&self) -> Verdict {
        self.classify()
    }

    /// A later middleware's error proves nothing, since it may be from a request of that one's own.
    fn was_never_processed(&self) -> bool {
        !self.may_follow_redirect && self.as_reqwest().is_some_and(|it| was_never_processed(it))
    }
}

/// The verdict forbids a repeat if the request must not be sent again, whatever the failure was.
impl Classify for Error {
    fn classify(&self) -> Verdict {
        self.verdict.classify()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.kind, f)?;
        #[cfg(feature = "llm")]
        if let Some(said) = self.said.as_ref().filter(|_| !f.alternate()) {
            write!(f, ": {}", said.redacted)?;
        }
        Ok(())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Kind::Reply(response) if response.status().is_success() => {
                write!(
                    f,
                    "status {}, with an unexpected body",
                    response.status().as_u16()
                )
            }
            Kind::Reply(response) => write!(f, "status {}", response.status().as_u16()),
            Kind::Transport(error) => describe(error, f),
            Kind::TimedOut => f.write_str("the attempt timed out"),
            #[cfg(feature = "llm")]
            Kind::Event(_) => f.write_str("the stream reported an error"),
            #[cfg(feature = "llm")]
            Kind::EventTooLarge => write!(f, "an event is over {} MiB", MAX_EVENT_BYTES >> 20),
            #[cfg(feature = "middleware")]
            Kind::Middleware(_) => f.write_str("a middleware failed"),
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
    match error_chain(error).find_map(|link| link.downcast_ref::<io::Error>()?.raw_os_error()) {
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
        match &*self.kind {
            Kind::Transport(error) => Some(error),
            #[cfg(feature = "middleware")]
            Kind::Middleware(error) => Some(error),
            _ => None,
        }
    }
}
