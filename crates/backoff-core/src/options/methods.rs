//! Every option's method, written once for all the builders.
//!
//! A builder's macros expand inside an `impl` that has `E`, `O`, `M` and `W` in scope, for a type whose
//! last three parameters are `O, M, W` and which has a `map` method to replace them.

/// The options that `Settings` have too. After a row's arguments, `call` gives its generics on a
/// call, the option and output that it leaves, and how that option is made. `kept` gives its generics
/// in settings, and how `TypedSettings` keeps it. A row with no `call` differs between the forms.
#[doc(hidden)]
#[macro_export]
macro_rules! __options {
    ($form:tt, $life:lifetime, $E:ty) => {
        $crate::__if_tracing! { $crate::__option_rows! { $form
            /// Emits one `tracing` WARN event, with the target `backoff`, for each retried failure.
            ///
            /// Its fields are `operation`, `number`, `limit`, `delay`, `reason` and `error` (the first
            /// 1,024 bytes of its text, with an `anyhow::Error`'s causes). The failure that is returned
            /// is the caller's to log. A wait of a second or more at a gate is an INFO event.
            ///
            /// Each attempt runs in an INFO span, `attempt`, with the fields `operation`, `number`,
            /// `is_hedge`, `outcome` and, in a failover, `target_name`. A hedge that begins or wins is an
            /// INFO event.
            fn logged(operation: N)
            call [N: Name] -> Logged<N>, M where [$E: core::fmt::Display] { Logged::new(operation, ()) };
            kept [N: $crate::options::Name] where [$E: core::fmt::Display] |it| {
                it.add(Logged::new(operation.name().map(Arc::<str>::from), ()))
            }
        }}

        $crate::__if_metrics! { $crate::__option_rows! { $form
            /// Records the call through the `metrics` crate, with the label `operation`.
            ///
            /// | Metric | Other label |
            /// | --- | --- |
            /// | counter `backoff_calls_total` | `outcome`: `success`, `dropped` or the `Stop`'s name |
            /// | counter `backoff_retries_total` | `reason`: the `Reason`'s name, or `not_ready` |
            /// | counter `backoff_hedges_total`, `backoff_hedges_won_total` | |
            /// | histogram `backoff_wait_seconds` | `cause`: `schedule`, `hint` or `gate` |
            /// | counter `backoff_target_attempts_total` | `target` and `outcome`, in a failover |
            /// | histogram `backoff_target_attempt_seconds` | `target`, in a failover |
            /// | the gauges of its gates | `target`, for a target's own |
            fn metered(operation: N)
            call [N: Name] -> Metered<N>, M { Metered::new(operation) };
            kept [N: $crate::options::Name] |it| {
                it.add(Metered::new(operation.name().map(Arc::<str>::from)))
            }
        }}

        $crate::__if_std! { $crate::__option_rows! { $form
            /// Once `shutdown` has begun, lets an attempt in flight finish, and ends the call with
            /// `Stop::Draining` in place of any wait or retry. A first attempt that need not wait is
            /// still made. The error is a `Stopped`.
            fn drain_on(shutdown: &$crate::Shutdown)
            call [] -> $crate::Shutdown, Detailed<$E> { shutdown.clone() }.detailed();
            kept [] |it| { it.add(shutdown.clone()) }

            /// Begins a second attempt when one is slower than most, as a shared `Hedge` says. The first
            /// success wins. A blocking call or a loop form cannot, and stops with `Stop::Refused`.
            fn hedge(hedge: H)
            kept [H: $crate::options::SharedHedge + Clone + Send + Sync + $life] |it| { it.add(Hedged::new(hedge)) }
        }}

        $crate::__option_rows! { $form
            /// Calls `hook` before each wait that follows an error, and never after the last attempt.
            ///
            /// To see timeouts, cut streams and the final stop too, use [`observe`](Self::observe).
            fn on_retry(hook: F)
            call [F: FnMut(&$E, &$crate::Retry)] -> OnRetry<F>, M { OnRetry(hook) };
            kept [F: FnMut(&$E, &$crate::Retry) + Send + $life] |it| {
                let hook = Hook::new(hook);
                it.add(OnRetry(move |error: &$E, retry: &$crate::Retry| hook.run(|hook| hook(error, retry))))
            }

            /// Calls `observer` for every retry, with or without an error, for every hedge, and for the final stop.
            fn observe(observer: F)
            call [F: FnMut($crate::Event<'_, $E>)] -> Observe<F>, M { Observe(observer) };
            kept [F: FnMut($crate::Event<'_, $E>) + Send + $life] |it| {
                let hook = Hook::new(observer);
                it.add(Observe(move |event: $crate::Event<'_, $E>| hook.run(|hook| hook(event))))
            }

            /// Calls `hook` before each wait, a gate's included, and again if a gate's grows. So a
            /// countdown that is built on it is true. A wait of zero is not reported.
            fn on_wait(hook: F)
            call [F: FnMut($crate::Waiting)] -> OnWait<F>, M { OnWait(hook) };
            kept [F: FnMut($crate::Waiting) + Send + $life] |it| {
                let hook = Hook::new(hook);
                it.add(OnWait(move |wait| hook.run(|hook| hook(wait))))
            }

            /// Calls `hook` once when the call ends, in success or not. A call that is dropped, like a
            /// stream that is not read to its end, does not end.
            fn on_end(hook: F)
            call [F: FnMut($crate::Ended)] -> OnEnd<F>, M { OnEnd::new(hook) };
            kept [F: FnMut($crate::Ended) + Send + $life] |it| {
                let hook = Hook::new(hook);
                it.add(OnEnd::new(move |end| hook.run(|hook| hook(end))))
            }

            /// Restarts the count and the deadline when an attempt fails after lasting `healthy`.
            ///
            /// This is for reconnect loops. Time that an attempt spent hanging until a timeout
            /// dropped it does not count.
            fn reset_after(healthy: impl Into<Option<::core::time::Duration>>)
            call [] -> Limit, M { Limit::ResetAfter(healthy.into()) };
            kept [] |it| { it.add(Limit::ResetAfter(healthy.into())) }

            /// Says what each attempt weighs at a gate, such as its tokens. It is otherwise 1.
            fn cost(cost: u64)
            call [] -> Limit, M { Limit::Cost(cost) };
            kept [] |it| { it.add(Limit::Cost(cost)) }

            /// Says how soon a throttle's queue serves this call. It is otherwise `Normal`.
            fn priority(priority: $crate::Priority)
            call [] -> Limit, M { Limit::Priority(priority) };
            kept [] |it| { it.add(Limit::Priority(priority)) }

            /// Says whose call this is. Within a priority, a throttle's waiting tenants get equal
            /// shares of cost, however many callers each has. Calls with none are one tenant.
            fn tenant(key: impl ::core::hash::Hash)
            call [] -> Limit, M { Limit::tenant(key) };
            kept [] |it| { it.add(Limit::tenant(key)) }

            /// Gives failures for `reason` a policy of their own, which spends none of the main one's
            /// count. The main policy's deadline, `only` and `except` still bound them.
            ///
            /// `Attempt::number` counts all attempts, and a `Retry`'s number and limit are those of the
            /// policy that decided it.
            fn policy_for(reason: $crate::Reason, policy: P2)
            call [P2: $crate::AsPolicy] -> PolicyFor<P2>, M { PolicyFor::new(reason, policy) };
            kept [P2: $crate::AsPolicy] |it| { it.add(PolicyFor::new(reason, *policy.as_ref())) }

            /// Retries at once whenever `signal`, such as a `Wakeup`, fires.
            ///
            /// A signal counts if it came after the failed attempt began. It never shortens a server's
            /// hint or a gate's hold, and resets no count.
            fn wake_on(signal: X)
            call [X: WakeSignal] -> WakeOn<X>, M { WakeOn::new(signal) };
            kept [X: $crate::options::WakeSignal + Clone + Send + Sync + $life] |it| { it.add(WakeOn::new(signal)) }

            /// Makes each attempt pass a shared `Gate`, beside any others: `&gate`, an `Arc` of one, or
            /// an `Option` of those. One that is given twice is passed once. The error is a `Stopped`.
            fn gate(gate: G)
            call [G: $crate::gate::SharedGate] -> Gated<G>, Detailed<$E> { Gated::new(gate) }.detailed();
            kept [G: $crate::gate::SharedGate<Pass: Send + 'static> + Send + Sync + $life] |it| { it.add_gate(gate) }

            /// Waits for a turn at a shared `Throttle` before each attempt, as [`gate`](Self::gate)
            /// does. The error is a `Stopped`.
            fn throttle(throttle: G)
            call [G: $crate::gate::SharedGate] -> Gated<G>, Detailed<$E> { Gated::new(throttle) }.detailed();
            kept [G: $crate::gate::SharedGate<Pass: Send + 'static> + Send + Sync + $life] |it| { it.add_gate(throttle) }

            /// Takes each retry from a shared `Budget`, which successes refill.
            ///
            /// Pass `&budget` or an `Arc`. With several, a retry is taken from all or from none.
            #[cfg(target_has_atomic = "32")]
            fn budget(budget: G)
            call [G: $crate::gate::SharedGate<Pass = <$crate::Budget as $crate::Gate>::Pass>] -> Gated<G>, M { Gated::new(budget) };
            kept [G: $crate::gate::SharedGate<Pass = <$crate::Budget as $crate::Gate>::Pass> + Send + Sync + $life] |it| { it.add_gate(budget) }

            /// Gives up an attempt that takes `limit`, as a `Reason::Timeout`. A stream's attempt
            /// has that long to commit.
            fn attempt_timeout(limit: impl Into<Option<::core::time::Duration>>)
            kept [] |it| { it.add(Limit::AttemptTimeout(limit.into())) }

            /// Ends the whole call after `limit`, with `Stop::Deadline`. A wait that would reach
            /// the limit is not begun.
            fn timeout(limit: impl Into<Option<::core::time::Duration>>)
            kept [] |it| { it.add(Limit::Timeout(limit.into())) }

            /// As [`timeout`](Self::timeout), at a moment such as an `Instant`. If the call has both,
            /// the sooner ends it.
            fn timeout_at(deadline: impl Into<$crate::Deadline>)
            kept [] |it| { it.add(Limit::TimeoutAt(deadline.into())) }

            /// Adds the gates, timeouts and hooks of some `Settings`, but keeps this policy.
            fn options_of(settings: impl Into<$crate::options::TypedSettings<$life, $E>>)
            kept [] |it| { it.add_all(settings.into()) }
        }
    };
}

/// The options of every form: call, loop and stream, async and blocking.
macro_rules! shared_options {
    ($builder:ident<$($fixed:ty),*>) => {
        $crate::__options!([call $builder<$($fixed),*>], 'static, E);

        /// Retries the errors for which `retryable` is true, as [`Reason::Other`](crate::Reason).
        ///
        /// It replaces the error's own [`Classify`](crate::Classify), hints included. To keep a
        /// reason or a hint, use [`classify`](Self::classify).
        pub fn when<F: FnMut(&E) -> bool>(
            self,
            retryable: F,
        ) -> $builder<$($fixed,)* With<O, Classifier<When<F>>>, M, W> {
            self.map(|o, m, w| (With(o, Classifier(When(retryable))), m, w))
        }

        /// Says what each error means, in place of its own [`Classify`](crate::Classify).
        pub fn classify<F: FnMut(&E) -> $crate::failure::Verdict>(
            self,
            verdict: F,
        ) -> $builder<$($fixed,)* With<O, Classifier<F>>, M, W> {
            self.map(|o, m, w| (With(o, Classifier(verdict)), m, w))
        }

        /// Retries every error, as [`Reason::Other`](crate::Reason).
        pub fn any_error(self) -> $builder<$($fixed,)* With<O, Classifier<AnyError>>, M, W> {
            self.map(|o, m, w| (With(o, Classifier(AnyError(()))), m, w))
        }

        /// As [`logged`](Self::logged), with the error's chain of sources after its text.
        ///
        /// `source` finds the first: write `|e| e.source()`, with `Error` in scope.
        #[cfg(feature = "tracing")]
        pub fn logged_with_sources<N: Name, F>(
            self,
            operation: N,
            source: F,
        ) -> $builder<$($fixed,)* With<O, Logged<N, F>>, M, W>
        where
            E: core::fmt::Display,
            F: Fn(&E) -> Option<&(dyn core::error::Error + 'static)>,
        {
            self.map(|o, m, w| (With(o, Logged::new(operation, source)), m, w))
        }

        /// Draws jitter from `rng`, for repeatable runs. Without `std` this option is required.
        pub fn rng<R: rand_core::Rng>(self, rng: R) -> $builder<$($fixed,)* With<O, Random<R>>, M, W> {
            self.map(|o, m, w| (With(o, Random(rng)), m, w))
        }

        /// Makes each failure's error of the attempt's [`target`](crate::Attempt::target), its own error
        /// or else the reason that it has none, and the call's error so far. It is for a crate that
        /// reports on all the attempts, as a failover does. The error becomes [`Stopped`](crate::Stopped).
        pub fn merge_errors<F: FnMut(Option<u16>, Result<E, $crate::Reason>, Option<E>) -> E>(
            self,
            merge: F,
        ) -> $builder<$($fixed,)* With<O, MergeErrors<F>>, Detailed<E>, W> {
            self.map(|o, _, w| (With(o, MergeErrors(merge)), Detailed::new(), w))
        }

        /// Makes the error a [`Stopped`](crate::Stopped), which also says why the retries ended.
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

        timeout_options!($builder<$($fixed),*>, Alarm<W, T::Sleep>, Alarm::new);

        /// Begins a second attempt when one is slower than most, as a shared [`Hedge`](crate::Hedge) says.
        /// The first success wins, or for a stream the first content, and the other attempt is dropped.
        /// If one fails, the other runs on. The error becomes [`Stopped`](crate::Stopped).
        ///
        /// Both may do their work, so a call is hedged only if a timeout would be retried: see
        /// [`attempt_timeout`](Self::attempt_timeout).
        #[cfg(feature = "std")]
        pub fn hedge<X: SharedHedge>(
            self,
            hedge: X,
        ) -> $builder<$($fixed,)* With<O, Hedged<X>>, Detailed<E>, Alarm<W, T::Sleep>> {
            self.map(|o, _, w| (With(o, Hedged::new(hedge)), Detailed::new(), Alarm::new(w)))
        }

        /// Gives an error of your own to an attempt that `.attempt_timeout` or a stream's
        /// `.idle_timeout` drops. That is then classified, logged and returned like any other.
        pub fn timeout_error<F: FnMut() -> E>(
            self,
            make: F,
        ) -> $builder<$($fixed,)* With<O, OwnError<F>>, M, W> {
            self.map(|o, m, w| (With(o, OwnError($crate::failure::Reason::Timeout, make)), m, w))
        }
    };
}

/// The options that limit time. `$watch` is what `W` becomes, by `$arm`.
macro_rules! timeout_options {
    ($builder:ident<$($fixed:ty),*>, $watch:ty, $arm:expr) => {
        /// Limits each attempt to `limit`. A stream's attempt has that long to commit.
        /// The error becomes [`Stopped`](crate::Stopped).
        ///
        /// Blocking code, and the loop form without `run`, cannot interrupt an attempt, so there this only caps
        /// [`Attempt::remaining`](crate::Attempt::remaining): pass that to its I/O.
        ///
        /// Any other form drops the attempt, as a [`Reason::Timeout`](crate::Reason). **That may have
        /// done its work, and is retried whatever `.when` or `.classify` say,** since it has no error to
        /// show them. For a write that must not be repeated, use `policy.except(&[Reason::Timeout])`
        /// or `.timeout_error`.
        pub fn attempt_timeout(
            self,
            limit: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, Limit>, Detailed<E>, $watch> {
            let option = Limit::AttemptTimeout(limit.into());
            self.map(|o, _, w| (With(o, option), Detailed::new(), $arm(w)))
        }

        /// Ends the whole call after `limit`, with [`Stop::Deadline`](crate::Stop). A wait that would
        /// reach the limit is not begun. The error becomes [`Stopped`](crate::Stopped).
        ///
        /// The running attempt is dropped, except in blocking code and the loop form without `run`: there, pass
        /// [`Attempt::remaining`](crate::Attempt::remaining) to its I/O.
        pub fn timeout(
            self,
            limit: impl Into<Option<core::time::Duration>>,
        ) -> $builder<$($fixed,)* With<O, Limit>, Detailed<E>, $watch> {
            let option = Limit::Timeout(limit.into());
            self.map(|o, _, w| (With(o, option), Detailed::new(), $arm(w)))
        }

        /// As [`timeout`](Self::timeout), at a moment such as an `Instant`, which all the calls of one
        /// request can share. If the call has both, the sooner ends it.
        pub fn timeout_at(
            self,
            deadline: impl Into<$crate::Deadline>,
        ) -> $builder<$($fixed,)* With<O, Limit>, Detailed<E>, $watch> {
            let option = Limit::TimeoutAt(deadline.into());
            self.map(|o, _, w| (With(o, option), Detailed::new(), $arm(w)))
        }

        /// Adds the gates, timeouts and hooks of [`Settings`](crate::Settings), but keeps this
        /// call's own policy. The error becomes [`Stopped`](crate::Stopped).
        #[cfg(feature = "std")]
        pub fn options_of<'s>(
            self,
            settings: impl Into<TypedSettings<'s, E>>,
        ) -> $builder<$($fixed,)* With<O, Applied<'s, E>>, Detailed<E>, $watch> {
            self.map(|o, _, w| (With(o, settings.into().applied()), Detailed::new(), $arm(w)))
        }
    };
}

/// The options of every blocking form, beyond the shared ones. `CancelSignal` is in scope.
macro_rules! blocking_options {
    ($builder:ident<$($fixed:ty),*>) => {
        timeout_options!($builder<$($fixed),*>, W, core::convert::identity);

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

pub(crate) use {async_options, blocking_options, shared_options, timeout_options};
