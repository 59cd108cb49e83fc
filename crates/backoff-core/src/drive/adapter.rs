/// Defines an async adapter's API around its [`Timer`](crate::Timer), which must be `Default`.
///
/// It gives `retry`, `Retrying`, `Retrier`, `sleep` and the re-exports that users need, so that
/// every adapter has the same names, and with core's `std` feature `retry_with`. If the adapter has
/// a `stream` feature, which must turn on core's, it also gives `retry_stream` and `resume_stream`,
/// and `retry_stream_with`. Doc comments before the timer go on `retry`'s page.
#[macro_export]
macro_rules! adapter {
    ($(#[$example:meta])* $timer:ty) => {
        #[doc(inline)]
        pub use $crate::common::*;
        #[doc(inline)]
        pub use $crate::{Polling, Run, SleepFn, Timer, Wait};

        /// A retried call: add options, then await it.
        pub type Retrying<Op, Fut, O = &'static Policy, M = options::Plain, W = ()> =
            $crate::Retrying<$timer, Op, Fut, O, M, W>;

        /// The loop form, for attempts that borrow `&mut` state. Begin with `Retrier::new(&policy)`.
        pub type Retrier<E, O = &'static Policy, M = options::Plain, W = ()> =
            $crate::Retrier<$timer, E, O, M, W>;

        /// Calls `operation` until it succeeds or `policy` stops. Add options, then await it.
        ///
        $(#[$example])*
        #[doc = $crate::__options_table!()]
        pub fn retry<P, Op, Fut, V, E>(policy: P, operation: Op) -> Retrying<Op, Fut, P>
        where
            P: AsPolicy,
            Op: FnMut(Attempt) -> Fut,
            Fut: ::core::future::Future<Output = Result<V, E>>,
        {
            $crate::retry_on(<$timer>::default(), policy, operation)
        }

        /// Waits for any length of time, unless `signal` completes first: then it returns
        /// [`Stop::Cancelled`].
        pub async fn sleep(
            wait: ::core::time::Duration,
            signal: impl ::core::future::IntoFuture,
        ) -> Result<(), Stop> {
            $crate::sleep_on(<$timer>::default(), wait, signal).await
        }

        // Only on a module can the lint be allowed, for an adapter that declares no such feature.
        #[allow(unexpected_cfgs)]
        #[macro_use]
        mod adapter_features {
            #[cfg(feature = "stream")]
            macro_rules! if_stream {
                ($item:item) => { $item };
            }
            #[cfg(not(feature = "stream"))]
            macro_rules! if_stream {
                ($item:item) => {};
            }
        }

        if_stream! {
            #[doc(inline)]
            pub use $crate::stream;
        }

        if_stream! {
            /// Opens a stream, and retries failures before its first item unseen.
            /// Add options, then call `.into_stream()`, and pin that with `pin!` to call `.next()`.
            pub fn retry_stream<P, Op, Fut, S, V, E>(
                policy: P,
                open: Op,
            ) -> stream::RetryStream<$timer, V, E, stream::Flow<stream::Once<Op>>, P>
            where
                P: AsPolicy,
                Op: FnMut(Attempt) -> Fut,
                Fut: ::core::future::Future<Output = Result<S, E>>,
                S: stream::Stream<Item = Result<V, E>>,
            {
                stream::retry_stream_on(<$timer>::default(), policy, open)
            }
        }

        if_stream! {
            /// Opens a stream at `cursor`, and after any failure reopens it where it left off.
            ///
            /// `advance` moves the cursor past each item as the consumer gets it.
            /// Add options, then call `.into_stream()`, and pin that with `pin!` to call `.next()`.
            pub fn resume_stream<P, C, Op, A, Fut, S, V, E>(
                policy: P,
                cursor: C,
                open: Op,
                advance: A,
            ) -> stream::RetryStream<$timer, V, E, stream::Flow<stream::Resume<Op, C, A>>, P>
            where
                P: AsPolicy,
                C: Clone,
                Op: FnMut(Attempt, C) -> Fut,
                Fut: ::core::future::Future<Output = Result<S, E>>,
                S: stream::Stream<Item = Result<V, E>>,
                A: FnMut(&mut C, &V),
            {
                stream::resume_stream_on(<$timer>::default(), policy, cursor, open, advance)
            }
        }

        $crate::__if_std! {
            /// As [`retry`], under [`Settings`]. The call can add options of its own, and its
            /// error is a [`Stopped`].
            pub fn retry_with<Op, Fut, V, E>(
                settings: &$crate::Settings,
                operation: Op,
            ) -> Retrying<
                Op,
                Fut,
                options::With<Policy, options::Applied<'static, E>>,
                options::Detailed<E>,
                options::Alarm<(), <$timer as Timer>::Sleep>,
            >
            where
                Op: FnMut(Attempt) -> Fut,
                Fut: ::core::future::Future<Output = Result<V, E>>,
                E: ::core::fmt::Display,
            {
                retry(*settings.policy(), operation).options_of(settings)
            }

            if_stream! {
                /// As [`retry_stream`], under [`Settings`]. For [`resume_stream`], pass it
                /// `settings.policy()` and add `.options_of(&settings)`.
                pub fn retry_stream_with<Op, Fut, S, V, E>(
                    settings: &$crate::Settings,
                    open: Op,
                ) -> stream::RetryStream<
                    $timer,
                    V,
                    E,
                    stream::Flow<stream::Once<Op>>,
                    options::With<Policy, options::Applied<'static, E>>,
                    options::Detailed<E>,
                    options::Alarm<(), <$timer as Timer>::Sleep>,
                >
                where
                    Op: FnMut(Attempt) -> Fut,
                    Fut: ::core::future::Future<Output = Result<S, E>>,
                    S: stream::Stream<Item = Result<V, E>>,
                    E: ::core::fmt::Display,
                {
                    retry_stream(*settings.policy(), open).options_of(settings)
                }
            }
        }
    };
}

/// The main options, for the page of each adapter's `retry`.
#[doc(hidden)]
#[macro_export]
macro_rules! __options_table {
    () => {
        r#"
# Options

| Option | Meaning |
| --- | --- |
| `.when(..)`, `.classify(..)`, `.any_error()` | Which errors are retried, in place of the error's own `Classify` |
| `.until(..)` | Retries a value that is not ready |
| `.policy_for(reason, policy)` | A count and a schedule of its own for one reason |
| `.timeout(d)`, `.timeout_at(instant)`, `.attempt_timeout(d)` | End the call, or an attempt |
| `.cancel_on(signal)`, `.drain_on(&shutdown)` | Stop at once, or after the attempt in flight |
| `.hedge(&h)` | A second attempt beside a slow one, in async code |
| `.wake_on(signal)`, `.reset_after(d)` | Retry now; restart the count after a healthy stretch |
| `.budget(&b)`, `.throttle(&t)`, `.gate(&g)` | What is shared with other calls |
| `.cost(n)`, `.actual_cost(..)`, `.priority(p)`, `.tenant(key)` | What a throttle charges, and whom it serves first |
| `.logged("name")`, `.on_retry(..)`, `.on_wait(..)`, `.on_end(..)`, `.observe(..)` | Show what happens |
| `.metered("name")` | Counts calls, retries and waits, with the `metrics` feature |
| `.detailed()` | Makes the error a [`Stopped`], which says why the retries ended |
| `.rng(rng)`, `.timer(timer)` | Repeatable jitter, and virtual time |

If the compiler says that a captured variable "cannot escape", or that the closure "does not
implement `FnMut`", an async attempt borrows `&mut` state: write the loop with a [`Retrier`].
"#
    };
}
