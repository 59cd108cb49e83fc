//! The types of [`RetryLayer::new`], which retries any service whose request is `Clone`.

mod attempt;
mod classifier;
mod configured;
mod plain;

use std::sync::Arc;

use backoff_core::{Policy, Settings, Verdict};
pub use classifier::{AnyError, Classifier, OwnVerdict, When};
pub use configured::ConfiguredFuture;
pub use plain::ResponseFuture;

use crate::layer::RetryLayer;

/// The kind of [`RetryLayer::new`]. `C` says what its errors mean.
#[derive(Clone, Debug)]
pub struct Calls<C = OwnVerdict>(C);

/// A [`Policy`] or [`Settings`]: by value, by reference, or in an `Arc`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a `Policy` nor `Settings`",
    note = "a `Schedule` becomes a `Policy` by naming a limit, such as `.max_attempts(n)`"
)]
pub trait PolicyOrSettings {
    /// `Arc<Policy>` or `Settings`.
    type Options;

    /// A copy for a layer to keep.
    fn to_options(&self) -> Self::Options;
}

macro_rules! policy_or_settings {
    ($([$($generics:tt)*] $given:ty => $options:ty, |$this:ident| $copy:expr;)*) => {$(
        impl<$($generics)*> PolicyOrSettings for $given {
            type Options = $options;

            fn to_options(&self) -> $options {
                let $this = self;
                $copy
            }
        }
    )*};
}

policy_or_settings! {
    [] Policy => Arc<Policy>, |policy| Arc::new(*policy);
    [] Settings => Settings, |settings| settings.clone();
    [T: PolicyOrSettings] &T => T::Options, |given| T::to_options(given);
    [T: PolicyOrSettings] Arc<T> => T::Options, |given| T::to_options(given);
}

impl<O> RetryLayer<Calls, O> {
    /// Retries any service whose request is `Clone`. Sending a request twice must do no harm.
    ///
    /// An error's own [`Classify`](crate::Classify) says whether it is retried. A boxed one, as
    /// from `Buffer` or `Timeout`, is read by [`classify_chain`](crate::classify_chain). For any
    /// other, add [`when`](Self::when), [`classify`](Self::classify) or
    /// [`any_error`](Self::any_error). An error from `poll_ready` is never retried.
    ///
    /// With a policy, a call ends with its last error, unchanged, and allocates nothing. With
    /// [`Settings`] that error is boxed, since a call can also be [`Interrupted`](crate::Interrupted).
    ///
    /// ```
    /// use backoff_tower::{Policy, RetryLayer};
    /// use tokio::net::TcpStream;
    ///
    /// let connect = tower::ServiceBuilder::new()
    ///     .layer(RetryLayer::new(Policy::DEFAULT))
    ///     .service_fn(TcpStream::connect::<&str>);
    /// ```
    pub fn new(policy: impl PolicyOrSettings<Options = O>) -> Self {
        Self {
            kind: Calls(OwnVerdict(())),
            options: policy.to_options(),
        }
    }

    /// Says what each error means, in place of its own [`Classify`](crate::Classify).
    pub fn classify<E, F: Fn(&E) -> Verdict + Clone>(self, verdict: F) -> RetryLayer<Calls<F>, O> {
        self.map_kind(|_| Calls(verdict))
    }

    /// Retries the errors for which `retryable` is true, as [`Reason::Other`](crate::Reason).
    pub fn when<E, F: Fn(&E) -> bool + Clone>(self, retryable: F) -> RetryLayer<Calls<When<F>>, O> {
        self.map_kind(|_| Calls(When(retryable)))
    }

    /// Retries every error, as [`Reason::Other`](crate::Reason).
    pub fn any_error(self) -> RetryLayer<Calls<AnyError>, O> {
        self.map_kind(|_| Calls(AnyError(())))
    }
}
