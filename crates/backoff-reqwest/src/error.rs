//! Why one attempt failed.

use std::error::Error as StdError;
use std::{fmt, io};

use backoff_http::{Secrets, TransportError, was_never_processed};
#[cfg(feature = "llm")]
use backoff_llm::Failure;
use backoff_tokio::{Classified, Classify, Verdict, error_chain};
use reqwest::Response;

#[cfg(feature = "llm")]
use crate::event::{MAX_EVENT_BYTES, ModelEvent};
use crate::secrets::{StandIn, stand_in, trim_url};
use crate::transport;

/// Why one attempt failed: an error reply, a transport error, a timeout or an error event.
///
/// Its `Display` holds no URL or header. After a model call it ends with the provider's
/// [`failure`](Self::failure), as one bounded line of plain text. The alternate form, `{:#}`, holds
/// no text of the server's at all, and is what `.logged` writes.
///
/// No form prints a credential, and nor do its `Debug` and its `source`, whose URL is only an
/// origin.
pub struct Error {
    kind: Box<Kind>,
    /// Wrapped so that `classify_error` finds it, and does not judge by the `source`.
    verdict: Classified<fmt::Error>,
    pub(crate) is_safe_to_repeat: bool,
    pub(crate) may_follow_redirect: bool,
    /// The `source`, if the true one would print a credential.
    stand_in: Option<StandIn>,
    #[cfg(feature = "llm")]
    failure: Option<Box<Failure>>,
}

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

    /// reqwest's error, if the request could not be built, sent or read. Its URL is only an origin.
    #[must_use]
    pub fn as_reqwest(&self) -> Option<&reqwest::Error> {
        match &*self.kind {
            Kind::Transport(error) => Some(error),
            _ => None,
        }
    }

    /// The event, if the provider reported an error in its stream. Keys in it are hidden.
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
        self.failure.as_deref()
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
            stand_in: None,
            #[cfg(feature = "llm")]
            failure: None,
        }
    }

    #[cfg(feature = "llm")]
    fn saying(mut self, failure: Option<Failure>) -> Self {
        self.failure = failure.map(|failure| Box::new(failure.with_verdict(self.classify())));
        self
    }

    fn hiding(mut self, secrets: Secrets) -> Self {
        let source = self.source();
        self.stand_in = source.and_then(|source| stand_in(source, self.classify(), secrets));
        self
    }

    /// It has what the provider said in the reply, if a model call's judge noted that.
    pub(crate) fn reply(response: Response, verdict: Verdict) -> Self {
        #[cfg(feature = "llm")]
        let failure = response.extensions().get().cloned();
        let error = Self::new(Kind::Reply(response), verdict);
        #[cfg(feature = "llm")]
        let error = error.saying(failure);
        error
    }

    pub(crate) fn timed_out(verdict: Verdict) -> Self {
        Self::new(Kind::TimedOut, verdict)
    }

    #[cfg(feature = "llm")]
    pub(crate) fn in_stream(event: Option<ModelEvent>, failure: Failure) -> Self {
        Self::new(Kind::Event(event), failure.verdict()).saying(Some(failure))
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
    /// `secrets` are the request's, which another middleware's error may quote.
    pub(crate) fn from_middleware(mut error: reqwest_middleware::Error, secrets: Secrets) -> Self {
        match error {
            reqwest_middleware::Error::Reqwest(error) => error.into(),
            reqwest_middleware::Error::Middleware(ref mut inner) => {
                inner.downcast_mut().into_iter().for_each(trim_url);
                let verdict = transport::classify_chain(inner.as_ref());
                Self::new(Kind::Middleware(error), verdict).hiding(secrets)
            }
        }
    }

    /// The error as it came from the next middleware, if it did.
    pub(crate) fn into_middleware(self) -> reqwest_middleware::Error {
        if let Some(stand_in) = self.stand_in {
            return reqwest_middleware::Error::middleware(*stand_in);
        }
        match *self.kind {
            Kind::Transport(error) => error.into(),
            Kind::Middleware(error) => error,
            _ => reqwest_middleware::Error::middleware(self),
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(mut error: reqwest::Error) -> Self {
        trim_url(&mut error);
        let verdict = transport::classify(&error);
        Self::new(Kind::Transport(error), verdict).hiding(Secrets::default())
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
        if let Some(failure) = self.failure().filter(|_| !f.alternate()) {
            write!(f, ": {failure}")?;
        }
        Ok(())
    }
}

/// It leaves out a response's URL and headers, which may hold credentials.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut error = f.debug_struct("Error");
        error.field("kind", &format_args!("{}", self.kind));
        error.field("verdict", &self.classify());
        if let Some(source) = self.source() {
            error.field("source", &source);
        }
        #[cfg(feature = "llm")]
        if let Some(failure) = self.failure() {
            error.field("failure", failure);
        }
        error.finish_non_exhaustive()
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
        if let Some(stand_in) = &self.stand_in {
            return Some(&**stand_in);
        }
        match &*self.kind {
            Kind::Transport(error) => Some(error),
            #[cfg(feature = "middleware")]
            Kind::Middleware(error) => Some(error),
            _ => None,
        }
    }
}
