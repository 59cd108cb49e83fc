//! What went wrong, in words that are safe to log.

use std::fmt;

use redis::RedisError;

/// The most of the server's own words that an error keeps.
const MAX_DETAIL_CHARS: usize = 200;

/// Why a fleet cannot be opened, or is out of touch. It never holds a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    detail: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The URL or a certificate cannot be used, or the background thread cannot be started.
    Setup,
    /// The connection could not be made, broke, or timed out.
    Unreachable,
    /// The password was missing or wrong, or the user may not use the key or a command.
    Denied,
    /// The server answered with another error, as a replica or a Sentinel does.
    Refused,
    /// The answer could not be read, or the key is in the format of another release.
    Unreadable,
    /// A key had lost its data or held rubbish. The fleet fills it again.
    DataLost,
}

impl Error {
    /// The cause.
    #[must_use]
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, detail: &str) -> Self {
        let printable = |it: char| if it.is_control() { ' ' } else { it };
        let detail = detail.chars().take(MAX_DETAIL_CHARS).map(printable);
        Self {
            kind,
            detail: detail.collect(),
        }
    }

    /// Only the client's own description: its detail can quote the URL.
    pub(crate) fn of_setup(error: &RedisError) -> Self {
        let text = error.to_string();

        Self::new(
            ErrorKind::Setup,
            text.split(" - ").next().unwrap_or_default(),
        )
    }

    /// A server that does not know `AUTH` quotes it back, cut short or changed, so nothing that it
    /// says while connecting is kept.
    pub(crate) fn of_link(error: &RedisError) -> Self {
        match error.kind() {
            _ if error.is_timeout() => Self::new(ErrorKind::Unreachable, "timed out"),
            redis::ErrorKind::Io => Self::new(ErrorKind::Unreachable, &error.to_string()),
            redis::ErrorKind::InvalidClientConfig => Self::of_setup(error),
            redis::ErrorKind::Parse => Self::new(ErrorKind::Unreadable, "it is not Redis"),
            redis::ErrorKind::AuthenticationFailed => {
                Self::new(ErrorKind::Denied, "the user or password is wrong")
            }
            _ => Self::new(
                ErrorKind::Refused,
                "check the password, database and protocol",
            ),
        }
    }

    /// An error in answer to the script.
    pub(crate) fn of_reply(error: &RedisError, password: Option<&str>) -> Self {
        let (code, detail) = (error.code().unwrap_or(""), error.detail().unwrap_or(""));
        let kind = match code {
            "NOAUTH" | "NOPERM" | "WRONGPASS" => ErrorKind::Denied,
            "FORMAT" => ErrorKind::Unreadable,
            _ if detail.starts_with("ACL failure") => ErrorKind::Denied,
            _ => ErrorKind::Refused,
        };
        let text = format!("{code} {detail}");
        match password.filter(|it| !it.is_empty()) {
            Some(password) => Self::new(kind, &text.replace(password, "***")),
            None => Self::new(kind, &text),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            ErrorKind::Setup => "cannot set up the link to Redis",
            ErrorKind::Unreachable => "cannot reach Redis",
            ErrorKind::Denied => "Redis denied access",
            ErrorKind::Refused => "Redis refused the exchange",
            ErrorKind::Unreadable => "cannot read the answer from Redis",
            ErrorKind::DataLost => "Redis lost the fleet's data",
        };
        write!(f, "{what}: {}", self.detail)
    }
}

impl std::error::Error for Error {}
