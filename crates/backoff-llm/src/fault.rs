//! A provider's error, taken apart for the rules, and what a rule may say of it.

use backoff_http::http::{HeaderMap, StatusCode};
use backoff_http::{Reason, Verdict};

use crate::failure::{Cause, MAX_READ_BYTES, read_part};
use crate::json::Json;

/// What the rules look at. A name that the error lacks is empty.
pub(crate) struct Fault<'a> {
    /// The status that the error names, or else the reply's.
    pub(crate) status: StatusCode,
    pub(crate) headers: &'a HeaderMap,
    /// The whole body or event.
    pub(crate) reply: Json<'a>,
    pub(crate) error: Json<'a>,
    pub(crate) code: &'a str,
    /// Its `type`.
    pub(crate) kind: &'a str,
    /// A `status` that is a name, as Google's are.
    pub(crate) status_name: &'a str,
    /// OpenRouter's and TGI's `error_type`, wherever it is.
    pub(crate) error_type: &'a str,
    /// A name from outside the error: a finish reason, or an exception's in a header, key or frame.
    pub(crate) label: &'a str,
    pub(crate) message: String,
}

impl<'a> Fault<'a> {
    pub(crate) fn new(
        status: StatusCode,
        headers: &'a HeaderMap,
        reply: Json<'a>,
        error: Json<'a>,
    ) -> Self {
        let error = error.items().next().unwrap_or(error);
        // An error that is only text, or only `true`, has its code beside it.
        let is_bare = !error.is_object() && !error.is_missing();
        let holder = if is_bare { reply } else { error };
        let [code, error_code, kind, exception] =
            holder.fields(["code", "error_code", "type", "__type"]);
        let [status_name, status_code, camel, http_status] =
            holder.fields(["status", "status_code", "statusCode", "http_status_code"]);
        // After a 200, the status in the error is the only true one.
        let late = [status_code, camel, http_status, status_name, error_code];
        let late = late.into_iter().filter(|_| status.is_success());
        let header = headers.get("x-amzn-errortype");
        let label = header.and_then(|value| value.to_str().ok());
        let codes = [code, error_code, status_code];
        Self {
            status: [code]
                .into_iter()
                .chain(late)
                .find_map(named_status)
                .unwrap_or(status),
            headers,
            reply,
            error,
            code: codes.into_iter().find_map(Json::code).unwrap_or_default(),
            // Where an event is its own error, its type says no more than that.
            kind: kind
                .name()
                .filter(|kind| *kind != "error")
                .unwrap_or_default(),
            status_name: status_name.name().unwrap_or_default(),
            error_type: error_type(reply, error).unwrap_or_default(),
            label: label.or(exception.name()).unwrap_or_default(),
            message: message(error)
                .or_else(|| message(reply))
                .unwrap_or_default(),
        }
    }

    /// For an error that is plain text.
    pub(crate) fn set_message(&mut self, text: &str) {
        self.message = read_part(text).to_owned();
    }

    /// All its names, the most exact first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> {
        let names = [
            self.error_type,
            self.code,
            self.status_name,
            self.label,
            self.kind,
        ];
        names.into_iter().filter(|name| !name.is_empty())
    }

    /// Whether the message has any of `phrases`, which are in lower case.
    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_ascii_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }
}

/// OpenRouter and Gemini repeat the status as a number, and Azure as a string.
pub(crate) fn named_status(code: Json<'_>) -> Option<StatusCode> {
    let status: StatusCode = code.code()?.parse().ok()?;
    (status.is_client_error() || status.is_server_error()).then_some(status)
}

fn error_type<'a>(reply: Json<'a>, error: Json<'a>) -> Option<&'a str> {
    let places = [error.get("metadata"), error, reply.get("response"), reply];
    places
        .iter()
        .find_map(|place| place.get("error_type").name())
}

fn message(error: Json<'_>) -> Option<String> {
    let keys = [
        "message",
        "Message",
        "msg",
        "status_msg",
        "error_msg",
        "error_message",
        "detail",
    ];
    let mut places = error.fields(keys).into_iter().chain([error]);
    // FastAPI's `detail` may be an object with a message, or a list of them.
    places
        .find_map(|place| place.text(MAX_READ_BYTES))
        .or_else(|| {
            let detail = error.get("detail");
            let inner = detail.items().next().unwrap_or(detail).fields(keys);
            inner
                .into_iter()
                .find_map(|place| place.text(MAX_READ_BYTES))
        })
}

/// What a rule makes of a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub(crate) cause: Cause,
    pub(crate) verdict: Verdict,
}

pub(crate) const RATE_LIMIT: Meaning = Meaning::passing(Cause::RateLimited, Reason::RateLimited);
pub(crate) const OVERLOAD: Meaning = Meaning::passing(Cause::Overload, Reason::ServerError);
pub(crate) const SERVER_ERROR: Meaning = Meaning::passing(Cause::Unknown, Reason::ServerError);
pub(crate) const SPENT_QUOTA: Meaning = Meaning::lasting(Cause::SpentQuota);
pub(crate) const BAD_KEY: Meaning = Meaning::lasting(Cause::BadKey);
pub(crate) const TOO_LONG: Meaning = Meaning::lasting(Cause::ContextTooLong);
pub(crate) const UNKNOWN_MODEL: Meaning = Meaning::lasting(Cause::UnknownModel);
pub(crate) const UNSERVED_REGION: Meaning = Meaning::lasting(Cause::UnservedRegion);
pub(crate) const REFUSED: Meaning = Meaning::lasting(Cause::RefusedContent);
pub(crate) const BAD_REQUEST: Meaning = Meaning::lasting(Cause::BadRequest);
pub(crate) const PERMANENT: Meaning = Meaning::lasting(Cause::Unknown);

impl Meaning {
    const fn passing(cause: Cause, reason: Reason) -> Self {
        let verdict = Verdict::retry(reason);
        Self { cause, verdict }
    }

    const fn lasting(cause: Cause) -> Self {
        let verdict = Verdict::PERMANENT;
        Self { cause, verdict }
    }

    pub(crate) fn is_permanent(self) -> bool {
        self.verdict == Verdict::PERMANENT
    }
}
