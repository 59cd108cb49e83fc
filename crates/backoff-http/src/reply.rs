//! A reply as it is judged, and the rules that an API adds to HTTP's.

use std::fmt;
use std::time::Duration;

use backoff_core::Verdict;
use http::response::Parts;
use http::{Extensions, HeaderMap, Method, StatusCode};

use crate::secrets::Secrets;

/// A reply, with as much of its body as was read to judge it.
#[derive(Clone, Copy)]
pub struct Reply<'a> {
    pub(crate) method: &'a Method,
    pub(crate) path: &'a str,
    pub(crate) head: &'a Parts,
    pub(crate) body: &'a [u8],
    pub(crate) is_whole: bool,
    pub(crate) secrets: &'a Secrets,
}

impl<'a> Reply<'a> {
    /// The method of the request that it answers.
    #[must_use]
    pub const fn method(&self) -> &'a Method {
        self.method
    }

    /// The path of that request's URL, or `/` if the [`Judge`](crate::Judge) was not told it.
    #[must_use]
    pub const fn path(&self) -> &'a str {
        self.path
    }

    /// Its status, version, headers and extensions.
    #[must_use]
    pub const fn head(&self) -> &'a Parts {
        self.head
    }

    /// Its status.
    #[must_use]
    pub const fn status(&self) -> StatusCode {
        self.head.status
    }

    /// Its headers.
    #[must_use]
    pub const fn headers(&self) -> &'a HeaderMap {
        &self.head.headers
    }

    /// The start of an error's body, or what was buffered of a success's, which may be nothing.
    #[must_use]
    pub const fn body(&self) -> &'a [u8] {
        self.body
    }

    /// Whether [`body`](Self::body) was read to a proper end.
    #[must_use]
    pub const fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// The request's credentials, for a [`Dialect`] to hide in what it keeps of the body.
    #[must_use]
    pub const fn secrets(&self) -> &'a Secrets {
        self.secrets
    }
}

impl fmt::Debug for Reply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reply = f.debug_struct("Reply");
        reply
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}

/// What a reply amounts to. A [`Verdict`] alone cannot tell a success from a permanent failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplyKind {
    /// The call is over, and the reply is its result.
    Success,
    /// The attempt failed.
    Failure(Verdict),
}

/// The rules of a kind of API whose bodies say more than its statuses, for a [`Judge`](crate::Judge).
///
/// `backoff-llm` has those of model providers.
pub trait Dialect: fmt::Debug + Send + Sync {
    /// Whether a request for this path is safe to repeat, whatever its method.
    fn is_safe_to_repeat(&self, path: &str) -> bool;

    /// How long a success's body may keep its reader waiting. An attempt that had more time than
    /// that lends it to the body, and one with no limit sets none.
    fn stall_limit(&self) -> Option<Duration> {
        None
    }

    /// How many bytes of the body to buffer, if this head may be a success's. `None` means that it
    /// is an error's, whose body is read only briefly.
    fn bytes_to_buffer(&self, head: &Parts) -> Option<usize>;

    /// What the reply amounts to. What is put in `notes` joins the response's extensions.
    fn classify(&self, reply: &Reply<'_>, notes: &mut Extensions) -> ReplyKind;
}
