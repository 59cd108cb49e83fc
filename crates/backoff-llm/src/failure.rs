//! What went wrong, in our words and in the provider's.

use std::fmt;

use backoff_core::Classify;
use backoff_http::{Secrets, Verdict};

use crate::keys::hide_keys;

/// The longest [`Failure::message`] or [`Failure::code`]: 512 bytes.
pub const MAX_MESSAGE_BYTES: usize = 512;

/// How much of a provider's message or code is read.
pub(crate) const MAX_READ_BYTES: usize = 8 * 1024;

const ELLIPSIS: char = '…';

/// Why a call to a model failed, whichever provider answered.
///
/// It says what might help: another key, a shorter prompt, another provider. Only the
/// [`Verdict`] says whether to send the same request again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The account has no money left, or has used its quota for the day or longer.
    SpentQuota,
    /// The key or token is missing, wrong or expired, or may not do this.
    BadKey,
    /// The request is too large for the model.
    ContextTooLong,
    /// The provider has no such model.
    UnknownModel,
    /// The provider does not serve the place that the request came from.
    UnservedRegion,
    /// A content policy refused the request.
    RefusedContent,
    /// The request is wrong in some other way.
    BadRequest,
    /// The provider has no room for the request now.
    Overload,
    /// Too many requests or tokens were sent in a short time.
    RateLimited,
    /// Anything else, such as a fault in the server or a cut answer.
    Unknown,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SpentQuota => "spent quota",
            Self::BadKey => "bad key",
            Self::ContextTooLong => "context too long",
            Self::UnknownModel => "unknown model",
            Self::UnservedRegion => "unserved region",
            Self::RefusedContent => "refused content",
            Self::BadRequest => "bad request",
            Self::Overload => "overload",
            Self::RateLimited => "rate limit",
            Self::Unknown => "unknown cause",
        })
    }
}

/// A failed reply or event: its verdict, its cause, and what the provider said.
///
/// It prints as `cause (code): message`, on one line. The provider's text has its
/// [keys hidden](hide_keys), is then cut to [`MAX_MESSAGE_BYTES`], and has spaces for characters
/// that could steer a terminal or forge a line of a log. It may quote the prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    verdict: Verdict,
    cause: Cause,
    code: Option<Box<str>>,
    message: Option<Box<str>>,
}

impl Failure {
    pub(crate) fn new(
        verdict: Verdict,
        cause: Cause,
        code: &str,
        message: &str,
        secrets: &Secrets,
    ) -> Self {
        Self {
            verdict,
            cause,
            code: printable(code, secrets),
            message: printable(message, secrets),
        }
    }

    /// A failure that the provider did not report.
    pub(crate) fn unreported(verdict: Verdict) -> Self {
        Self::new(verdict, Cause::Unknown, "", "", &Secrets::default())
    }

    /// Whether a retry may help, and the server's hint.
    pub const fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// What kind of thing went wrong.
    #[must_use]
    pub const fn cause(&self) -> Cause {
        self.cause
    }

    /// The provider's most exact name for the error, or the finish reason that showed it.
    #[must_use]
    pub fn code(&self) -> Option<&str> {
        self.code.as_deref()
    }

    /// The provider's message.
    #[must_use]
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// Overrules the verdict, and keeps the rest.
    #[must_use]
    pub const fn with_verdict(mut self, verdict: Verdict) -> Self {
        self.verdict = verdict;
        self
    }
}

impl Classify for Failure {
    fn classify(&self) -> Verdict {
        self.verdict
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.cause)?;
        if let Some(code) = &self.code {
            write!(f, " ({code})")?;
        }
        match &self.message {
            Some(message) => write!(f, ": {message}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Failure {}

/// The first [`MAX_READ_BYTES`] of `text`, and the rest of a character that begins in them.
pub(crate) fn read_part(text: &str) -> &str {
    let end = (MAX_READ_BYTES..text.len()).find(|at| text.is_char_boundary(*at));
    &text[..end.unwrap_or(text.len())]
}

/// Keys are hidden first, since one that has been cut may no longer be recognised.
fn printable(text: &str, secrets: &Secrets) -> Option<Box<str>> {
    let text = hide_keys(read_part(text), secrets);
    let text = text.trim_matches(|c: char| c.is_whitespace() || steers(c));
    let is_cut = text.len() > MAX_MESSAGE_BYTES;
    let room = MAX_MESSAGE_BYTES - if is_cut { ELLIPSIS.len_utf8() } else { 0 };
    let kept = text
        .char_indices()
        .take_while(|(at, c)| at + c.len_utf8() <= room);
    let kept = kept.map(|(_, c)| if steers(c) { ' ' } else { c });
    (!text.is_empty()).then(|| kept.chain(is_cut.then_some(ELLIPSIS)).collect())
}

/// Control characters, line separators, and the marks that change the direction of text.
fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
