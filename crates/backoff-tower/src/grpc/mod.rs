//! The types of [`RetryLayer::grpc`].

mod service;
pub(crate) mod status;
mod timeout;

use std::fmt;
use std::sync::Arc;

use backoff_core::{Settings, Verdict};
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
}

impl Grpc {
    fn overruled(&self, status: &Status, ours: Verdict) -> Verdict {
        (self.hooks.iter()).fold(ours, |verdict, hook| hook(status, verdict))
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
        };
        let options = policy.into();
        Self { kind, options }
    }

    /// Retries these codes, in place of `Unavailable` alone. A call that never reached a server is
    /// retried whatever they are.
    pub fn retry_codes(mut self, codes: impl AsRef<[Code]>) -> Self {
        self.kind.codes = codes.as_ref().into();
        self
    }

    /// Overrules the verdict on a call that failed before it was committed. `hook` gets the verdict
    /// so far. An error of the transport is shown as a status with only a code.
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
