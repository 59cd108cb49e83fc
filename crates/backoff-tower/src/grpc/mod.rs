//! The types of [`RetryLayer::grpc`].

mod resend;
mod service;
pub(crate) mod status;
mod timeout;

use std::fmt;
use std::sync::Arc;

use backoff_core::{Repeat, Settings, Verdict};
pub use resend::SafeToRepeat;
use tonic::{Code, Status};

use crate::layer::RetryLayer;
use crate::requests::replay::MAX_REPLAYED_BYTES;

type Hook = dyn Fn(&Status, Verdict) -> Verdict + Send + Sync;

/// The kind of [`RetryLayer::grpc`].
#[derive(Clone)]
pub struct Grpc {
    codes: Arc<[Code]>,
    hooks: Vec<Arc<Hook>>,
    max_bytes: usize,
    is_safe: bool,
}

impl Grpc {
    fn overruled(&self, status: &Status, ours: Verdict) -> Verdict {
        (self.hooks.iter()).fold(ours, |verdict, hook| hook(status, verdict))
    }

    /// It comes after the hooks, since a guard only narrows.
    const fn if_safe(&self, verdict: Verdict, unprocessed: bool) -> Verdict {
        match self.is_safe || unprocessed {
            true => verdict,
            false => verdict.with_repeat(Repeat::Never),
        }
    }
}

impl fmt::Debug for Grpc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grpc = f.debug_struct("Grpc");
        grpc.field("codes", &self.codes).finish_non_exhaustive()
    }
}

impl RetryLayer<Grpc> {
    /// Retries a tonic client's calls, unary or streaming, by gRPC's retry design (A6).
    ///
    /// Statuses are judged as by [`classify_status`](crate::classify_status). A call is committed,
    /// and never retried, once the server has sent its response's headers, or the request has
    /// passed 4 MiB. A request's timeout covers all the attempts, each of which is told what is
    /// left of it.
    ///
    /// A call that a server may have processed, as after a broken connection, a proxy's 5xx or an
    /// attempt's timeout, is sent again only if the layer or the request is [`SafeToRepeat`].
    ///
    /// ```no_run
    /// use backoff_tower::{Policy, RetryLayer};
    /// use tonic::transport::Channel;
    /// # use tonic_health::pb::health_client::HealthClient;
    ///
    /// let channel = tower::ServiceBuilder::new()
    ///     .layer(RetryLayer::grpc(Policy::DEFAULT))
    ///     .service(Channel::from_static("http://localhost:50051").connect_lazy());
    /// let client = HealthClient::new(channel);
    /// ```
    pub fn grpc(policy: impl Into<Settings>) -> Self {
        let kind = Grpc {
            codes: status::USUAL_CODES.into(),
            hooks: Vec::new(),
            max_bytes: MAX_REPLAYED_BYTES,
            is_safe: false,
        };
        let options = policy.into();
        Self { kind, options }
    }

    /// Says that sending any call twice does no harm. It is then retried after a broken connection,
    /// a proxy's 502, 503 or 504, or an attempt's timeout too. For one call, see [`SafeToRepeat`].
    pub const fn safe_to_repeat(mut self) -> Self {
        self.kind.is_safe = true;
        self
    }

    /// Retries these codes, in place of `Unavailable` alone. A call that never reached a server is
    /// retried whatever they are.
    pub fn retry_codes(mut self, codes: impl AsRef<[Code]>) -> Self {
        self.kind.codes = codes.as_ref().into();
        self
    }

    /// Overrules the verdict on a call that failed before it was committed. `hook` gets the verdict
    /// so far. An error of the transport is shown as a status with only a code. A call that is not
    /// safe to repeat is sent again only if it was declined, or never reached a server.
    pub fn classify_status(
        mut self,
        hook: impl Fn(&Status, Verdict) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        self.kind.hooks.push(Arc::new(hook));
        self
    }

    /// Records up to `max_bytes` of each request's messages for a retry, in place of 4 MiB.
    pub fn replay_body(mut self, max_bytes: usize) -> Self {
        self.kind.max_bytes = max_bytes;
        self
    }
}
