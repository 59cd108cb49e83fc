//! When a call may be sent again without doing its work twice.

use std::error::Error;

use http::StatusCode;
use tonic::Status;

use super::status::never_reached_a_server;

/// In a request's extensions, it says that sending this call twice does no harm.
///
/// The layer's `safe_to_repeat` says it of every call.
///
/// ```
/// let mut request = tonic::Request::new("a read");
/// request.extensions_mut().insert(backoff_tower::grpc::SafeToRepeat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SafeToRepeat;

/// Whether a head that ends a call, with this HTTP status, shows that the call was declined.
///
/// A gRPC server answers 200, so the code is its own word. Any other status is a proxy's, whatever
/// code it adds, and only a 4xx says that it did not pass the call on.
pub(super) fn was_declined(status: StatusCode) -> bool {
    status == StatusCode::OK || status.is_client_error()
}

/// Whether an error of the inner service shows that no server worked on the call.
///
/// A status with no source is somebody's answer. One with a source only stands for that error.
pub(super) fn was_not_processed(error: &(dyn Error + 'static)) -> bool {
    (error.is::<Status>() && error.source().is_none()) || never_reached_a_server(error)
}
