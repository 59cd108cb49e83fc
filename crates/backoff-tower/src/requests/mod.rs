//! The types of [`RetryLayer::http`]: how a request is sent again, and how its reply is judged.

pub(crate) mod call;
mod failed_reply;
mod future;
#[cfg(feature = "reqwest")]
mod sdk;
mod service;
pub(crate) mod transport;

use std::error::Error;

use backoff_core::{Settings, Verdict};
use backoff_http::Judge;
pub(crate) use backoff_http::replay;
#[doc(no_inline)]
pub use backoff_http::{ReadAhead, Reply, ReplyKind};
pub use failed_reply::FailedReply;
pub use future::ResponseFuture;
pub use replay::ReplayBody;
#[cfg(feature = "reqwest")]
pub use sdk::Rebuilt;

use crate::layer::RetryLayer;

/// The kind of [`RetryLayer::http`]. `M` is how each attempt gets its body.
#[derive(Clone, Debug)]
pub struct Http<M = Replayed> {
    judge: Judge<'static>,
    bodies: M,
}

/// The inner service gets a [`ReplayBody`].
#[derive(Clone, Debug)]
pub struct Replayed {
    max_bytes: usize,
}

/// Set by [`RetryLayer::clone_bodies`].
#[derive(Clone, Debug)]
pub struct Cloned(());

impl RetryLayer<Http> {
    /// Retries `http::Request`s with any body, by the rules of `backoff-http`.
    ///
    /// A request is sent again only if that is safe: its method is idempotent, it has an
    /// `Idempotency-Key`, or the server cannot have processed it. Its body is recorded as it is
    /// sent, up to 4 MiB; a larger one is sent once.
    ///
    /// A call ends with its last response, whatever the status, or with its last error, boxed. If
    /// it has neither, the error is an [`Interrupted`](crate::Interrupted). A response that failed
    /// has the [`Stop`](crate::Stop) in its extensions. A 2xx that was judged a failure is an error,
    /// a [`FailedReply`].
    ///
    /// The inner service gets a [`ReplayBody`], so let the compiler infer a hyper client's body
    /// type. For a client that already has one, see [`clone_bodies`](Self::clone_bodies).
    pub fn http(policy: impl Into<Settings>) -> Self {
        Self::judged_by(Judge::new(), policy.into())
    }

    /// As [`http`](Self::http), by the rules of `backoff-llm`: an error's body counts, and so does
    /// an error in a 200. A POST whose path is one of inference counts as safe to repeat. A streamed
    /// answer is retried only until its headers arrive. An attempt has 600 seconds, unless
    /// `.attempt_timeout` says otherwise.
    #[cfg(feature = "llm")]
    pub fn model_calls(policy: impl Into<Settings>) -> Self {
        let settings = backoff_llm::with_defaults(&policy.into());
        Self::judged_by(Judge::with_dialect(&backoff_llm::ModelApi), settings)
    }

    fn judged_by(judge: Judge<'static>, options: Settings) -> Self {
        let max_bytes = replay::MAX_REPLAYED_BYTES;
        let bodies = Replayed { max_bytes };
        let kind = Http { judge, bodies };
        Self { kind, options }
    }

    /// Records up to `max_bytes` of each request's body for a retry, in place of 4 MiB.
    pub fn replay_body(mut self, max_bytes: usize) -> Self {
        self.kind.bodies.max_bytes = max_bytes;
        self
    }

    /// Gives each attempt a clone of the body, whatever its size. The inner service then gets the
    /// caller's own type, as a `Client<_, Full<Bytes>>` needs.
    pub fn clone_bodies(self) -> RetryLayer<Http<Cloned>> {
        self.with_bodies(Cloned(()))
    }

    fn with_bodies<M>(self, bodies: M) -> RetryLayer<Http<M>> {
        self.map_kind(|Http { judge, .. }| Http { judge, bodies })
    }
}

impl<M> RetryLayer<Http<M>> {
    /// Says that sending a request twice does no harm, whatever its method. It is then retried
    /// after a timeout, a reset or a 5xx too.
    pub fn safe_to_repeat(self) -> Self {
        self.map_judge(Judge::safe_to_repeat)
    }

    /// Reads a success's body as part of the attempt, so that one cut short is retried. Reading
    /// stops with the chunk that passes `max_bytes`, and the rest then streams to you as usual.
    pub fn buffer_body(self, max_bytes: usize) -> Self {
        self.map_judge(|judge| judge.buffer_body(max_bytes))
    }

    /// Reads from a success's headers and buffered body what it really cost, as `tokens_used` does for
    /// a model's answer. The difference from `.cost` goes back to a throttle's known limits, or is owed
    /// to them. With `None` the estimate stands.
    pub fn actual_cost(
        self,
        cost: impl Fn(&Reply<'_>) -> Option<u64> + Send + Sync + 'static,
    ) -> Self {
        self.map_judge(|judge| judge.actual_cost(cost))
    }

    /// Overrules what a reply amounts to. `hook` gets the kind so far, and returns the one to use.
    /// A request that is not safe to repeat is sent again only if it was unprocessed or rate limited.
    pub fn classify_reply(
        self,
        hook: impl Fn(&Reply<'_>, ReplyKind) -> ReplyKind + Send + Sync + 'static,
    ) -> Self {
        self.map_judge(|judge| judge.classify_reply(hook))
    }

    /// Overrules the verdict on an error of the inner service. `hook` gets the verdict so far.
    /// A request that is not safe to repeat is sent again only if it was unprocessed or rate limited.
    pub fn classify_transport(
        self,
        hook: impl Fn(&(dyn Error + 'static), Verdict) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        self.map_judge(|judge| judge.classify_transport(hook))
    }

    fn map_judge(mut self, change: impl FnOnce(Judge<'static>) -> Judge<'static>) -> Self {
        self.kind.judge = change(self.kind.judge);
        self
    }
}
