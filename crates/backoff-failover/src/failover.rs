//! Ranked targets, and the calls that go to them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use backoff_core::blocking::{self, Sleeper};
use backoff_core::options::{Detailed, Options};
use backoff_core::{
    AsPolicy, Attempt, AttemptFuture, Classify, Policy, Reason, Retrying, Timer, Verdict, retry_on,
};

use crate::answer::Answer;
use crate::blame::{Blame, Overrule};
use crate::failures::Failures;
use crate::route::{Choice, Route, Targets};
use crate::routed::{At, Routed};
use crate::target::Target;

/// Calls the best of some ranked [`Target`]s that is available. Clones share the targets.
///
/// Each method returns core's own builder, so a call takes every usual option, and they cover all
/// its targets: one count of attempts, one deadline. Its value is an [`Answer`], and its error a
/// `Stopped<`[`Failures`]`<E>>`. Errors are judged by their own [`Classify`] and by
/// [`blame`](Self::blame), so leave out `.when`, `.classify` and `.any_error`.
///
/// After a failure, the policy's wait or the server's hint keeps the call from that target alone.
/// If no target is available the call waits for the soonest. With all of them down or resting, it
/// does so for no longer than the policy's own waits would take, nor than its `max_retry_after`, and
/// then stops with `Stop::Unavailable`.
pub struct Failover<T, B = ()> {
    targets: Arc<Targets<T>>,
    choice: Choice,
    pub(crate) overrule: B,
}

/// The error of [`Failover::new`], when it is given no targets, or more than 65,535.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetCountError;

impl<T> Failover<T> {
    /// Targets that are ranked in this order, unless they [say otherwise](Target::with_rank).
    ///
    /// # Errors
    /// If there are none, or more than 65,535.
    pub fn new(targets: impl IntoIterator<Item = Target<T>>) -> Result<Self, TargetCountError> {
        let placed = targets.into_iter().enumerate();
        let list: Vec<_> = placed.map(|(at, it)| Arc::new(it.placed(at))).collect();
        if list.is_empty() || u16::try_from(list.len()).is_err() {
            return Err(TargetCountError);
        }
        let turns = AtomicU64::new(0);
        let targets = Arc::new(Targets { list, turns });
        let (choice, overrule) = (Choice::default(), ());
        Ok(Self {
            targets,
            choice,
            overrule,
        })
    }
}

impl<T, B> Failover<T, B> {
    /// The targets, in the order that they were given.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &Target<T>> {
        self.targets.list.iter().map(Arc::as_ref)
    }

    /// The same targets, with `hook` to say whom each error concerns. It gets the error and our
    /// answer, and returns the one that counts. It replaces an earlier hook.
    #[must_use]
    pub fn blame<E, F: Fn(&E, Blame) -> Blame + Clone>(&self, hook: F) -> Failover<T, F> {
        self.with_overrule(hook)
    }

    /// The same targets and gates, for calls that may go only where `is_allowed` says. It narrows an
    /// earlier `only`. If that leaves none, a call stops with `Stop::Refused`.
    #[must_use]
    pub fn only(&self, mut is_allowed: impl FnMut(&Target<T>) -> bool) -> Self
    where
        B: Clone,
    {
        let (mut narrowed, targets) = (self.clone(), self.targets().enumerate());
        let allowed = targets.map(|(place, it)| self.choice.allows(place) && is_allowed(it));
        narrowed.choice.allowed = Some(allowed.collect());
        narrowed
    }

    /// The same targets and gates, for calls that wait out the best rank's limits and hints, in place
    /// of spilling to a worse one. They still move on from a target that fails or is down.
    #[must_use]
    pub fn wait_for_preferred(&self) -> Self
    where
        B: Clone,
    {
        let mut patient = self.clone();
        patient.choice.waits = true;
        patient
    }

    /// Calls `operation` with a target until it succeeds or `policy` stops. `timer` is an
    /// adapter's, such as `TokioTimer`. Add options, then await it.
    pub fn retry_on<Tm, P, Op, Fut, V, E>(
        &self,
        timer: Tm,
        policy: P,
        mut operation: Op,
    ) -> Retrying<
        Tm,
        impl FnMut(Attempt) -> Routed<Fut, T, B> + use<T, B, Tm, P, Op, Fut, V, E>,
        Routed<Fut, T, B>,
        impl Options<Failures<E>> + use<T, B, Tm, P, Op, Fut, V, E>,
        Detailed<Failures<E>>,
    >
    where
        Tm: Timer,
        P: AsPolicy,
        Op: FnMut(Arc<Target<T>>, Attempt) -> Fut,
        Fut: AttemptFuture<Output = Result<V, E>>,
        E: Classify,
        B: Overrule<E>,
    {
        let (route, at) = self.route(policy.as_ref());
        let attempt = move |attempt: Attempt| {
            let at = at(attempt);
            let inner = operation(at.target.clone(), attempt);
            Routed { inner, at }
        };
        retry_on(timer, policy, attempt)
            .gate(route)
            .merge_errors(self.merge())
    }

    /// As [`retry_on`](Self::retry_on), for blocking code. `sleeper` is an adapter's, such as
    /// `ThreadSleeper`. Add options, then `.call()` it.
    pub fn blocking_retry_on<S, P, Op, V, E>(
        &self,
        sleeper: S,
        policy: P,
        mut operation: Op,
    ) -> blocking::Retrying<
        S,
        impl FnMut(Attempt) -> Result<Answer<T, V>, Failures<E>> + use<T, B, S, P, Op, V, E>,
        Failures<E>,
        impl Options<Failures<E>> + use<T, B, S, P, Op, V, E>,
        Detailed<Failures<E>>,
    >
    where
        S: Sleeper,
        P: AsPolicy,
        Op: FnMut(Arc<Target<T>>, Attempt) -> Result<V, E>,
        E: Classify,
        B: Overrule<E>,
    {
        let (route, at) = self.route(policy.as_ref());
        let attempt = move |attempt: Attempt| {
            let at = at(attempt);
            at.result(operation(at.target.clone(), attempt))
        };
        blocking::retry_on(sleeper, policy, attempt)
            .gate(route)
            .merge_errors(self.merge())
    }

    pub(crate) fn with_overrule<B2>(&self, overrule: B2) -> Failover<T, B2> {
        let (targets, choice) = (self.targets.clone(), self.choice.clone());
        Failover {
            targets,
            choice,
            overrule,
        }
    }

    /// A new call's gate, and what finds the target that it chose for an attempt.
    pub(crate) fn route(
        &self,
        policy: &Policy,
    ) -> (Route<T>, impl Fn(Attempt) -> At<T, B> + use<T, B>)
    where
        B: Clone,
    {
        let (targets, choice, policy) = (self.targets.clone(), self.choice.clone(), *policy);
        let this = self.clone();
        let at = move |attempt: Attempt| At {
            target: this.targets.at(attempt.target()).clone(),
            overrule: this.overrule.clone(),
        };
        (
            Route {
                targets,
                choice,
                policy,
            },
            at,
        )
    }

    /// Gives a timeout or a cut its target's name, and keeps each target's last failure.
    pub(crate) fn merge<E>(
        &self,
    ) -> impl FnMut(Option<u16>, Result<Failures<E>, Reason>, Option<Failures<E>>) -> Failures<E>
    + use<T, B, E> {
        let targets = self.targets.clone();
        move |target, latest, earlier| {
            let target = &targets.at(target).gates;
            let errorless =
                |reason| Failures::at(target, None, Verdict::retry(reason), Blame::Target);
            latest.unwrap_or_else(errorless).after(earlier)
        }
    }
}

impl<T, B: Clone> Clone for Failover<T, B> {
    fn clone(&self) -> Self {
        self.with_overrule(self.overrule.clone())
    }
}

impl<T, B> fmt::Debug for Failover<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Failover").field(&self.targets.list).finish()
    }
}

impl fmt::Display for TargetCountError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a failover needs at least one target, and at most 65,535")
    }
}

impl std::error::Error for TargetCountError {}
