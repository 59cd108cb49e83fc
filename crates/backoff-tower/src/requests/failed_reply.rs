//! A 2xx that was judged a failure, which must not pass for an answer.

use std::error::Error;
use std::fmt;

use backoff_core::Stop;
use backoff_http::ReadAhead;
use bytes::Bytes;
use http::Response;
use http_body::Body;
use tower::BoxError;

/// What an HTTP layer's error downcasts to if the last reply was a 2xx that was judged a failure.
///
/// It prints no text of the server's.
pub struct FailedReply(Response<Bytes>);

impl FailedReply {
    /// The reply, with as much of its body as was read to judge it. Its extensions hold the [`Stop`].
    #[must_use]
    pub const fn response(&self) -> &Response<Bytes> {
        &self.0
    }
}

/// A call's last response, unless its status would hide that it failed.
pub(super) fn unless_hidden<B: Body + Unpin>(
    response: Response<ReadAhead<B>>,
) -> Result<Response<ReadAhead<B>>, BoxError> {
    if !response.status().is_success() || response.extensions().get::<Stop>().is_none() {
        return Ok(response);
    }
    Err(FailedReply(response.map(|body| Bytes::copy_from_slice(body.bytes()))).into())
}

impl fmt::Display for FailedReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}, with an unexpected body", self.0.status())
    }
}

impl fmt::Debug for FailedReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reply = f.debug_struct("FailedReply");
        reply
            .field("status", &self.0.status())
            .finish_non_exhaustive()
    }
}

impl Error for FailedReply {}
