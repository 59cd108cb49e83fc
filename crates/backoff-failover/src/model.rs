//! Model calls and streams through reqwest, where the provider's cause decides the blame.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use backoff_core::options::{Alarm, Detailed, Options};
use backoff_core::stream::{Flow, Once, ProgressBy, RetryStream, Stream};
use backoff_core::{AsPolicy, Attempt, Classify, Event, Policy, Progress, Reason, Retrying, Timer};
use backoff_reqwest::backoff_tokio::TokioTimer;
use backoff_reqwest::reqwest::{RequestBuilder, Response, StatusCode};
use backoff_reqwest::{
    BoxAttempt, Cause, Error, MODEL_ATTEMPT_TIMEOUT, ModelEvent, RetryExt, RetryModelStream,
    RetryRequest,
};

use crate::answer::Answer;
use crate::blame::{Blame, Overrule};
use crate::failover::Failover;
use crate::failures::Failures;
use crate::routed::Routed;
use crate::target::Target;

/// How long a target with a spent quota or a bad key is left alone between probes.
const REST: Duration = Duration::from_secs(30);
/// A 403 may be about one request, which goes on to be forbidden at every target.
const REST_IF_FORBIDDEN: Duration = Duration::from_secs(2);
/// For a target that cannot be reached, when the policy does not retry that.
const REST_IF_UNREACHED: Duration = Duration::from_secs(2);

type Events = Pin<Box<dyn Stream<Item = Result<ModelEvent, Error>> + Send>>;
type Timed<W> = Alarm<W, <TokioTimer as Timer>::Sleep>;
type Call<T, B> = Routed<BoxAttempt<'static, Response>, T, ByCause<B>>;
type Opening<T, B> = crate::stream::Opening<BoxAttempt<'static, Events>, T, ByCause<B>>;

/// A request for one target: a `RequestBuilder`, or what `.retry_model_call` or
/// `.retry_model_stream` makes of one, in order to overrule how its replies are judged. Of the policy
/// that those are given only its `only` and `except` are used. The call's options, such as `.cost` and a
/// stream's `.actual_cost`, belong on the failover's call and have no effect here.
pub trait ModelRequest<Form> {
    /// The request, ready for one attempt.
    fn into_form(self) -> Form;
}

impl ModelRequest<RetryRequest<'static>> for RequestBuilder {
    fn into_form(self) -> RetryRequest<'static> {
        self.retry_model_call(Policy::MODEL_CALL)
    }
}

impl ModelRequest<RetryModelStream<'static>> for RequestBuilder {
    fn into_form(self) -> RetryModelStream<'static> {
        self.retry_model_stream(Policy::MODEL_CALL)
    }
}

impl ModelRequest<Self> for RetryRequest<'static> {
    fn into_form(self) -> Self {
        self
    }
}

impl ModelRequest<Self> for RetryModelStream<'static> {
    fn into_form(self) -> Self {
        self
    }
}

impl<T, B: Overrule<Error>> Failover<T, B> {
    /// Makes a model call on tokio, with the request that `build` makes for each attempt's target.
    /// Add options, then await it. An error status is an `Err`, which holds the response.
    ///
    /// | [`Cause`] | [`Blame`] |
    /// | --- | --- |
    /// | Any that is worth a retry | `Target` |
    /// | `SpentQuota`, `BadKey` | `Rest`, for 30 seconds, or 2 for a key that is only forbidden (403) |
    /// | `ContextTooLong`, `UnknownModel`, `UnservedRegion` | `Mismatch` |
    /// | `BadRequest` with a status about the address: 404, 405, 407, 410, 421, 426, 451 | `Mismatch` |
    /// | Any other `BadRequest`, and `RefusedContent` | `Request` |
    /// | Any other, such as a bad certificate, a redirect or a web page | `Mismatch` |
    ///
    /// The request counts as safe to repeat. If a failed call may still be billed, use a policy
    /// with `only_rate_limited`: it then moves on only from a target that turned it away, or that
    /// could not be reached, which rests for 2 seconds.
    pub fn retry_model_call<P, F, R>(
        &self,
        policy: P,
        mut build: F,
    ) -> Retrying<
        TokioTimer,
        impl FnMut(Attempt) -> Call<T, B> + use<T, B, P, F, R>,
        Call<T, B>,
        impl Options<Failures<Error>> + use<T, B, P, F, R>,
        Detailed<Failures<Error>>,
        Timed<()>,
    >
    where
        P: AsPolicy,
        F: FnMut(&Target<T>) -> R,
        R: ModelRequest<RetryRequest<'static>>,
    {
        let send = move |target: Arc<Target<T>>, attempt: Attempt| {
            build(&target).into_form().into_attempt(attempt)
        };
        (self
            .by_cause(policy.as_ref())
            .retry_on(TokioTimer, policy, send))
        .attempt_timeout(MODEL_ATTEMPT_TIMEOUT)
        .observe(release)
    }

    /// As [`retry_model_call`](Self::retry_model_call), for a streamed answer. Add options, but not
    /// `.preamble`, `.complete_when` or `.progress`, and call `.into_stream()`.
    ///
    /// It fails over unseen until the first content, and after that only if it is `.restartable()`.
    pub fn retry_model_stream<P, F, R>(
        &self,
        policy: P,
        mut build: F,
    ) -> RetryStream<
        TokioTimer,
        Answer<T, ModelEvent>,
        Failures<Error>,
        Flow<
            Once<impl FnMut(Attempt) -> Opening<T, B> + use<T, B, P, F, R>>,
            (),
            ProgressBy<impl FnMut(&Answer<T, ModelEvent>) -> Progress + use<T, B, P, F, R>>,
        >,
        impl Options<Failures<Error>> + use<T, B, P, F, R>,
        Detailed<Failures<Error>>,
        Timed<Timed<()>>,
    >
    where
        P: AsPolicy,
        F: FnMut(&Target<T>) -> R,
        R: ModelRequest<RetryModelStream<'static>>,
    {
        let open = move |target: Arc<Target<T>>, attempt: Attempt| {
            build(&target).into_form().into_attempt(attempt)
        };
        (self
            .by_cause(policy.as_ref())
            .retry_stream_on(TokioTimer, policy, open))
        .attempt_timeout(MODEL_ATTEMPT_TIMEOUT)
        .stall_timeout(MODEL_ATTEMPT_TIMEOUT)
        .observe(release)
        .progress(|event| event.value.progress())
    }

    fn by_cause(&self, policy: &Policy) -> Failover<T, ByCause<B>> {
        self.with_overrule(ByCause {
            policy: *policy,
            then: self.overrule.clone(),
        })
    }
}

/// Blames by the provider's cause, and then lets the caller overrule that.
#[derive(Clone, Debug)]
pub struct ByCause<B> {
    policy: Policy,
    then: B,
}

impl<B: Overrule<Error>> Overrule<Error> for ByCause<B> {
    fn overrule(&self, error: &Error, by_verdict: Blame) -> Blame {
        let was_not_sent = error.was_not_sent();
        // Whether a request that a server may have worked on can be sent again.
        let may_repeat = self.policy.allows(Reason::ServerError) && error.is_safe_to_repeat();
        let is_left_out = (error.classify().reason()).is_some_and(|it| !self.policy.allows(it));
        let status = error.response().map(Response::status);
        let ours = match error
            .failure()
            .map_or(Cause::Unknown, |failure| failure.cause())
        {
            _ if was_not_sent && is_left_out => Blame::Rest(REST_IF_UNREACHED),
            _ if by_verdict == Blame::Target => Blame::Target,
            Cause::BadKey if status == Some(StatusCode::FORBIDDEN) => {
                Blame::Rest(REST_IF_FORBIDDEN)
            }
            Cause::SpentQuota | Cause::BadKey => Blame::Rest(REST),
            Cause::BadRequest if status.is_some_and(is_about_address) => Blame::Mismatch,
            Cause::BadRequest | Cause::RefusedContent => Blame::Request,
            Cause::ContextTooLong | Cause::UnknownModel | Cause::UnservedRegion => Blame::Mismatch,
            _ if may_repeat || was_not_sent => Blame::Mismatch,
            _ => Blame::Request,
        };
        self.then.overrule(error, ours)
    }
}

/// Whether the status faults where the request went, or by what way, and not what it asked.
fn is_about_address(status: StatusCode) -> bool {
    matches!(status.as_u16(), 404 | 405 | 407 | 410 | 421 | 426 | 451)
}

/// The call keeps each target's error to its end, and must not keep their HTTP/2 streams too.
fn release(event: Event<'_, Failures<Error>>) {
    if let Event::Retry { error, .. } | Event::Outlived { error, .. } = event {
        error
            .and_then(|it| it.latest().error())
            .inspect(|it| it.release());
    }
}
