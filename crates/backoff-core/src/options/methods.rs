//! The option methods, written once for every builder.
//!
//! Each macro expands inside an `impl` that has `E`, `O`, `M` and `W` in scope, for a builder whose
//! last three parameters are `O, M, W` and which has a `map` method to replace them.

/// The options of every form: call, loop and stream, async and blocking.
macro_rules! shared_options {
    ($builder:ident<$($fixed:ty),*>) => {
        /// Retries the errors for which `retryable` is true, as [`Reason::Other`](crate::Reason).
        ///
        /// It replaces the error's own [`Classify`](crate::Classify), hints included. To keep a
        /// reason or a hint, use [`classify`](Self::classify).
        #[inline]
        pub fn when<F: FnMut(&E) -> bool>(
            self,
            retryable: F,
        ) -> $builder<$($fixed,)* With<O, Classifier<When<F>>>, M, W> {
            self.map(|o, m, w| (With(o, Classifier(When(retryable))), m, w))
        }

        /// Says what each error means, in place of its own [`Classify`](crate::Classify).
        #[inline]
        pub fn classify<F: FnMut(&E) -> $crate::failure::Verdict>(
            self,
            verdict: F,
        ) -> $builder<$($fixed,)* With<O, Classifier<F>>, M, W> {
            self.map(|o, m, w| (With(o, Classifier(verdict)), m, w))
        }

        /// Retries every error, as [`Reason::Other`](crate::Reason).
        #[inline]
        pub fn any_error(self) -> $builder<$($fixed,)* With<O, Classifier<AnyError>>, M, W> {
            self.map(|o, m, w| (With(o, Classifier(AnyError(()))), m, w))
        }

        /// Calls `hook` before each wait that follows an error, and never after the last attempt.
        ///
        /// To see timeouts, cut streams and the final stop too, use [`observe`](Self::observe).
        #[inline]
        pub fn on_retry<F: FnMut(&E, &$crate::policy::Retry)>(
            self,
            hook: F,
        ) -> $builder<$($fixed,)* With<O, OnRetry<F>>, M, W> {
            self.map(|o, m, w| (With(o, OnRetry(hook)), m, w))
        }

        /// Calls `observer` for every retry, with or without an error, and for the final stop.
        #[inline]
        pub fn observe<F: FnMut($crate::call::Event<'_, E>)>(
            self,
            observer: F,
        ) -> $builder<$($fixed,)* With<O, Observe<F>>, M, W> {
            self.map(|o, m, w| (With(o, Observe(observer)), m, w))
        }

        /// Calls `hook` before each wait, a gate's included, and again if a gate's grows. So a
        /// countdown that is built on it is true. A wait of zero is not reported.
        #[inline]
        pub fn on_wait<F: FnMut($crate::call::Waiting)>(
            self,
            hook: F,
        ) -> $builder<$($fixed,)* With<O, OnWait<F>>, M, W> {
            self.map(|o, m, w| (With(o, OnWait(hook)), m, w))
        }

        /// Calls `hook` once when the call ends, in success or not. A call that is dropped, like a
        /// stream that is not read to its end, does not end.
        #[inline]
        pub fn on_end<F: FnMut($crate::call::Ended)>(
            self,
            hook: F,
        ) -> $builder<$($fixed,)* With<O, OnEnd<F>>, M, W> {
            self.map(|o, m, w| (With(o, OnEnd::new(hook)), m, w))
        }

        /// Emits one `tracing` WARN event, with the target `backoff`, for each retried failure.
        ///
        /// Its fields are `operation`, `number`, `limit`, `delay`, `reason` and `error` (the first
        /// 1,024 bytes of its text). The failure that is returned is the caller's to log. A wait
        /// of a second or more at a gate is an INFO event.
        ///
        /// The text of an `anyhow::Error` has its causes. For another error's, use
        /// [`logged_with_sources`](Self::logged_with_sources).
        #[cfg(feature = "tracing")]
        #[inline]
        pub fn logged<N: Shared<str>>(
            self,
            operation: N,
        ) -> $builder<$($fixed,)* With<O, Logged<N>>, M, W>
        where
            E: core::fmt::Display,
        {
            self.map(|o, m, w| (With(o, Logged(operation)), m, w))
        }

        /// As [`logged`](Self::logged), with the error's chain of sources after its text.
        ///
        /// `source` finds the first: write `|e| e.source()`, with `Error` in scope.
        #[cfg(feature = "tracing")]
        #[inline]
        pub fn logged_with_sources<N: Shared<str>, F>(
            self,
            operation: N,
            source: F,
        ) -> $builder<$($fixed,)* With<O, LoggedWithSources<N, F>>, M, W>
        where
            E: core::fmt::Display,
            F: Fn(&E) -> Option<&(dyn core::error::Error + 'static)>,
        {
            self.map(|o, m, w| (With(o, LoggedWithSources(operation, source)), m, w))
        }

        /// Records the call through the `metrics` crate, with the label `operation`.
        ///
        /// | Metric | Other label |
        /// | --- | --- |
        /// | counter `backoff_calls_total` | `outcome`: `success`, `dropped` or the [`Stop`](crate::Stop)'s name |
        /// | counter `backoff_retries_total` | `reason`: the [`Reason`](crate::Reason)'s name, or `not_ready` |
        /// | histogram `backoff_wait_seconds` | `cause`: `schedule`, `hint` or `gate` |
        /// | the [gauges](crate::Gate::gauges) of its gates | |
        #[cfg(feature = "metrics")]
        #[inline]
        pub fn metered<N: Shared<str>>(
            self,
            operation: N,
        ) -> $builder<$($fixed,)* With<O, Metered<N>>, M, W> {
            self.map(|o, m, w| (With(o, Metered::new(operation)), m, w))
        }

        /// Draws jitter from `rng`, for repeatable runs. Without `std` this option is required.
        #[inline]
        pub fn rng<R: rand_core::Rng>(self, rng: R) -> $builder<$($fixed,)* With<O, Random<R>>, M, W> {
            self.map(|o, m, w| (With(o, Random(rng)), m, w))
        }

        /// Restarts the count and the deadline when an attempt fails after lasting `healthy`.
        ///
        /// This is for reconnect loops. Time that an attempt spent hanging until a timeout
        /// dropped it does not count.
        #[inline]
        pub fn reset_after(
            self,
            healthy: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, ResetAfter>, M, W> {
            self.map(|o, m, w| (With(o, ResetAfter::new(healthy.into())), m, w))
        }

        /// Gives failures for `reason` a policy of their own, which spends none of the main one's
        /// count. The main policy's deadline still bounds them, but its `only` and `except` do not.
        ///
        /// [`Attempt::number`](crate::Attempt::number) counts all attempts, and a
        /// [`Retry`](crate::Retry)'s number and limit are those of the policy that decided it.
        #[inline]
        pub fn policy_for<P2: $crate::policy::AsPolicy>(
            self,
            reason: $crate::failure::Reason,
            policy: P2,
        ) -> $builder<$($fixed,)* With<O, PolicyFor<P2>>, M, W> {
            self.map(|o, m, w| (With(o, PolicyFor::new(reason, policy)), m, w))
        }

        /// Retries at once whenever `signal` fires, as when the network is back.
        ///
        /// A signal counts if it came after the failed attempt began. It never shortens a server's
        /// hint or a gate's hold, and resets no count.
        #[inline]
        pub fn wake_on<X: WakeSignal>(
            self,
            signal: X,
        ) -> $builder<$($fixed,)* With<O, WakeOn<X>>, M, W> {
            self.map(|o, m, w| (With(o, WakeOn::new(signal)), m, w))
        }

        /// Makes each attempt pass a shared [`Gate`](crate::Gate): `&gate`, an `Arc` of one, or an
        /// `Option` of those. The error becomes [`Stopped`](crate::Stopped).
        #[inline]
        pub fn gate<G: $crate::gate::SharedGate>(
            self,
            gate: G,
        ) -> $builder<$($fixed,)* With<O, Gated<G>>, Detailed<E>, W> {
            self.map(|o, _, w| (With(o, Gated::new(gate)), Detailed::new(), w))
        }

        /// Says what each attempt weighs at a gate, such as its tokens. It is otherwise 1.
        #[inline]
        pub fn cost(self, cost: u64) -> $builder<$($fixed,)* With<O, Cost>, M, W> {
            self.map(|o, m, w| (With(o, Cost(cost)), m, w))
        }

        /// Takes each retry from a shared [`Budget`](crate::Budget), which successes refill.
        ///
        /// Pass `&budget` or an `Arc`. With several, a retry is taken from all or from none.
        #[cfg(target_has_atomic = "32")]
        #[inline]
        pub fn budget<B: Shared<$crate::gate::budget::Budget>>(
            self,
            budget: B,
        ) -> $builder<$($fixed,)* With<O, Budgeted<B>>, M, W> {
            self.map(|o, m, w| (With(o, Budgeted::new(budget)), m, w))
        }

        /// Waits for a turn at a shared [`Throttle`](crate::Throttle) before each attempt.
        /// The error becomes [`Stopped`](crate::Stopped).
        #[cfg(feature = "std")]
        #[inline]
        pub fn throttle<H: Shared<$crate::gate::throttle::Throttle>>(
            self,
            throttle: H,
        ) -> $builder<$($fixed,)* With<O, Throttled<H>>, Detailed<E>, W> {
            self.map(|o, _, w| (With(o, Throttled::new(throttle)), Detailed::new(), w))
        }

        /// Makes the error a [`Stopped`](crate::Stopped), which also says why the retries ended.
        #[inline]
        pub fn detailed(self) -> $builder<$($fixed,)* O, Detailed<E>, W> {
            self.map(|o, _, w| (o, Detailed::new(), w))
        }
    };
}

/// The options of the async forms that own the running attempt, and so can drop it.
/// The timer `T` is in scope.
macro_rules! async_options {
    ($builder:ident<$($fixed:ty),*>) => {
        /// Ends a wait, or drops the running attempt, when `signal` completes.
        ///
        /// If it already has, no attempt is made. A call whose success is ready still returns it.
        /// The error becomes [`Stopped`](crate::Stopped).
        pub fn cancel_on<F: IntoFuture>(
            self,
            signal: F,
        ) -> $builder<$($fixed,)* O, Detailed<E>, Cancel<W, F::IntoFuture>> {
            self.map(|o, _, w| (o, Detailed::new(), Cancel::new(w, signal.into_future())))
        }

        /// Drops an attempt that takes `limit`, and retries it as
        /// [`Reason::Timeout`](crate::Reason). A stream's attempt has that long to commit.
        /// The error becomes [`Stopped`](crate::Stopped).
        ///
        /// **The dropped attempt may have done its work, and is retried whatever `.when` or
        /// `.classify` say,** since it has no error to show them. For a write that must not be
        /// repeated, use `policy.except(&[Reason::Timeout])` or [`timeout_error`](Self::timeout_error).
        pub fn attempt_timeout(
            self,
            limit: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, AttemptTimeout>, Detailed<E>, Alarm<W, T::Sleep>> {
            let option = AttemptTimeout::new(limit.into());
            self.map(|o, _, w| (With(o, option), Detailed::new(), Alarm::new(w)))
        }

        /// Ends the whole call after `limit`, with [`Stop::Deadline`](crate::Stop), dropping the
        /// running attempt. A wait that would reach the limit is not begun.
        /// The error becomes [`Stopped`](crate::Stopped).
        pub fn timeout(
            self,
            limit: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, Timeout>, Detailed<E>, Alarm<W, T::Sleep>> {
            let option = Timeout::new(limit.into());
            self.map(|o, _, w| (With(o, option), Detailed::new(), Alarm::new(w)))
        }

        /// Gives an error of your own to an attempt that `.attempt_timeout` or a stream's
        /// `.idle_timeout` drops. That is then classified, logged and returned like any other.
        pub fn timeout_error<F: FnMut() -> E>(
            self,
            make: F,
        ) -> $builder<$($fixed,)* With<O, TimeoutError<F>>, M, W> {
            self.map(|o, m, w| (With(o, TimeoutError(make)), m, w))
        }

        /// Adds the gates, timeouts and hooks of [`Settings`](crate::Settings), but keeps this
        /// call's own policy. The error becomes [`Stopped`](crate::Stopped).
        #[cfg(feature = "std")]
        pub fn options_of<'s>(
            self,
            settings: impl Into<TypedSettings<'s, E>>,
        ) -> $builder<$($fixed,)* With<O, Applied<'s, E>>, Detailed<E>, Alarm<W, T::Sleep>> {
            self.map(|o, _, w| (With(o, Applied::new(&settings.into())), Detailed::new(), Alarm::new(w)))
        }
    };
}

/// The options of the forms that cannot interrupt an attempt: blocking code and the loop form.
macro_rules! advisory_timeouts {
    ($builder:ident<$($fixed:ty),*>) => {
        /// Caps [`Attempt::remaining`](crate::Attempt::remaining) at `limit`. The attempt is not
        /// interrupted, so pass that time to its I/O. The error becomes [`Stopped`](crate::Stopped).
        pub fn attempt_timeout(
            self,
            limit: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, AttemptTimeout>, Detailed<E>, W> {
            self.map(|o, _, w| (With(o, AttemptTimeout::new(limit.into())), Detailed::new(), w))
        }

        /// Begins no attempt after `limit`, and no wait that would reach it. A running attempt is
        /// not interrupted, so pass [`Attempt::remaining`](crate::Attempt::remaining) to its I/O.
        /// The error becomes [`Stopped`](crate::Stopped).
        pub fn timeout(
            self,
            limit: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, Timeout>, Detailed<E>, W> {
            self.map(|o, _, w| (With(o, Timeout::new(limit.into())), Detailed::new(), w))
        }

        /// Adds the gates, timeouts and hooks of [`Settings`](crate::Settings), but keeps this
        /// call's own policy. The error becomes [`Stopped`](crate::Stopped).
        #[cfg(feature = "std")]
        pub fn options_of<'s>(
            self,
            settings: impl Into<TypedSettings<'s, E>>,
        ) -> $builder<$($fixed,)* With<O, Applied<'s, E>>, Detailed<E>, W> {
            self.map(|o, _, w| (With(o, Applied::new(&settings.into())), Detailed::new(), w))
        }
    };
}

/// The options of every blocking form, beyond the shared ones. `CancelSignal` is in scope.
macro_rules! blocking_options {
    ($builder:ident<$($fixed:ty),*>) => {
        advisory_timeouts!($builder<$($fixed),*>);

        /// Ends a wait at once when `signal` is cancelled. If it already is, no attempt is made.
        ///
        /// A running attempt finishes, and its success is returned.
        /// The error becomes [`Stopped`](crate::Stopped).
        pub fn cancel_on<X: CancelSignal>(
            self,
            signal: X,
        ) -> $builder<$($fixed,)* O, Detailed<E>, (W, X)> {
            self.map(|o, _, w| (o, Detailed::new(), (w, signal)))
        }
    };
}

pub(crate) use {advisory_timeouts, async_options, blocking_options, shared_options};
