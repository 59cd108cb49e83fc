/// Defines an async adapter's API around its [`Timer`](crate::Timer), which must be `Default`.
///
/// It gives `retry`, `Retrying`, `Retrier`, `sleep` and the re-exports that users need, so that
/// every adapter has the same names. If the adapter has a `stream` feature, which must turn on
/// core's, it also gives `retry_stream` and `resume_stream`.
#[macro_export]
macro_rules! adapter {
    ($timer:ty) => {
        #[doc(inline)]
        pub use $crate::common::*;
        #[cfg(feature = "stream")]
        #[doc(no_inline)]
        pub use $crate::stream;
        #[doc(no_inline)]
        pub use $crate::{SleepFn, Timer, Wait};

        /// A retried call: add options, then await it.
        pub type Retrying<Op, Fut, O = &'static Policy, M = options::Plain, W = ()> =
            $crate::Retrying<$timer, Op, Fut, O, M, W>;

        /// The loop form, for attempts that borrow `&mut` state. Begin with `Retrier::new(&policy)`.
        pub type Retrier<E, O = &'static Policy, M = options::Plain, W = ()> =
            $crate::Retrier<$timer, E, O, M, W>;

        /// Calls `operation` until it succeeds or `policy` stops. Add options, then await it.
        #[inline]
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

        /// Opens a stream, and retries failures before its first item unseen.
        /// Add options, then call `.into_stream()`.
        #[cfg(feature = "stream")]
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

        /// Opens a stream at `cursor`, and after any failure reopens it where it left off.
        ///
        /// `advance` moves the cursor past each item as the consumer gets it.
        /// Add options, then call `.into_stream()`.
        #[cfg(feature = "stream")]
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
    };
}
