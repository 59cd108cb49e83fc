//! The options, held as plain values so that a request, a stream and a middleware share them.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use backoff_tokio::options::Shared;
use backoff_tokio::{Budget, Event, Policy, Throttle};
use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture};

use crate::Error;
use crate::judge::{Form, Judge};

type Handle<'a, T> = Arc<dyn Shared<T> + Send + Sync + 'a>;
type Observer<'a> = Arc<Mutex<dyn FnMut(Event<'_, Error>) + Send + 'a>>;
type Signal<'a> = future::Shared<BoxFuture<'a, ()>>;

#[derive(Clone)]
pub(crate) struct Settings<'a> {
    pub(crate) policy: Policy,
    pub(crate) judge: Judge,
    pub(crate) safe_to_repeat: bool,
    pub(crate) operation: Option<Handle<'a, str>>,
    pub(crate) budget: Option<Handle<'a, Budget>>,
    pub(crate) throttle: Option<Handle<'a, Throttle>>,
    pub(crate) observers: Vec<Observer<'a>>,
    pub(crate) signals: Vec<Signal<'a>>,
    pub(crate) attempt_timeout: Option<Duration>,
    pub(crate) timeout: Option<Duration>,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(policy: Policy, form: Form) -> Self {
        Self {
            policy,
            judge: Judge { form, buffer: None },
            safe_to_repeat: form != Form::Plain,
            operation: None,
            budget: None,
            throttle: None,
            observers: Vec::new(),
            signals: Vec::new(),
            attempt_timeout: None,
            timeout: None,
        }
    }

    pub(crate) fn observer(&self) -> impl FnMut(Event<'_, Error>) + Send + use<'a> {
        let observers = self.observers.clone();
        move |event: Event<'_, Error>| {
            for observer in &observers {
                // A hook that panicked in one request must not fail all the others.
                observer.lock().unwrap_or_else(PoisonError::into_inner)(event);
            }
        }
    }

    pub(crate) fn cancelled(&self) -> BoxFuture<'a, ()> {
        if self.signals.is_empty() {
            return future::pending().boxed();
        }
        future::select_all(self.signals.clone()).map(drop).boxed()
    }
}

impl fmt::Debug for Settings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("policy", &self.policy)
            .field("form", &self.judge.form)
            .finish_non_exhaustive()
    }
}

/// Hands the settings to a `backoff_tokio` call or stream. `attempt_timeout` differs between them.
macro_rules! configure {
    ($builder:expr, $settings:expr) => {
        $builder
            .logged($settings.operation.clone())
            .observe($settings.observer())
            .budget($settings.budget.clone())
            .throttle($settings.throttle.clone())
            .cancel_on($settings.cancelled())
            .timeout($settings.timeout)
    };
}

/// The options of every form, for a type whose field `settings` is a `Settings<$life>`.
macro_rules! shared_options {
    ($life:lifetime) => {
        /// Emits one `tracing` WARN event for each retried failure, as
        /// [`backoff_core::Retrying::logged`] does. It holds no URL, header or provider text.
        pub fn logged(
            mut self,
            operation: impl $crate::options::Shared<str> + Send + Sync + $life,
        ) -> Self {
            self.settings.operation = Some(std::sync::Arc::new(operation));
            self
        }

        /// Calls `hook` before each wait that follows an error, and never after the last attempt.
        ///
        /// To see the final stop too, and streams that end early or fall silent, use
        /// [`observe`](Self::observe).
        pub fn on_retry(
            self,
            mut hook: impl FnMut(&$crate::Error, &$crate::Retry) + Send + $life,
        ) -> Self {
            self.observe(move |event| {
                if let $crate::Event::Retry {
                    retry,
                    error: Some(error),
                    ..
                } = event
                {
                    hook(error, &retry);
                }
            })
        }

        /// Calls `observer` for every retry, with or without an error, and for the final stop.
        pub fn observe(
            mut self,
            observer: impl FnMut($crate::Event<'_, $crate::Error>) + Send + $life,
        ) -> Self {
            let observer = std::sync::Arc::new(std::sync::Mutex::new(observer));
            self.settings.observers.push(observer);
            self
        }

        /// Takes each retry from a shared [`Budget`](crate::Budget), which successes refill.
        /// It replaces an earlier one.
        pub fn budget(
            mut self,
            budget: impl $crate::options::Shared<$crate::Budget> + Send + Sync + $life,
        ) -> Self {
            self.settings.budget = Some(std::sync::Arc::new(budget));
            self
        }

        /// Waits for a turn at a shared [`Throttle`](crate::Throttle) before each attempt.
        /// It replaces an earlier one.
        pub fn throttle(
            mut self,
            throttle: impl $crate::options::Shared<$crate::Throttle> + Send + Sync + $life,
        ) -> Self {
            self.settings.throttle = Some(std::sync::Arc::new(throttle));
            self
        }

        /// Ends a wait, or drops the running attempt, when `signal` completes. If it already has,
        /// nothing is sent.
        pub fn cancel_on(
            mut self,
            signal: impl IntoFuture<IntoFuture: Send + $life> + $life,
        ) -> Self {
            use futures_util::FutureExt;
            let signal = signal.into_future().map(drop).boxed();
            self.settings.signals.push(signal.shared());
            self
        }

        /// Drops an attempt that takes `limit`, as a [`Reason::Timeout`](crate::Reason).
        ///
        /// An attempt lasts until the headers and any buffered body have arrived. A stream's lasts
        /// until its first content.
        pub fn attempt_timeout(mut self, limit: impl Into<Option<std::time::Duration>>) -> Self {
            self.settings.attempt_timeout = limit.into();
            self
        }

        /// Ends the whole call after `limit`, with [`Stop::Deadline`](crate::Stop), dropping the
        /// running attempt. A wait that would reach the limit is not begun.
        pub fn timeout(mut self, limit: impl Into<Option<std::time::Duration>>) -> Self {
            self.settings.timeout = limit.into();
            self
        }
    };
}

/// The further options of the forms that return a response.
macro_rules! response_options {
    () => {
        /// Says that sending the request twice does no harm, whatever its method. It is then
        /// retried after a timeout, a reset or a 5xx too.
        pub fn safe_to_repeat(mut self) -> Self {
            self.settings.safe_to_repeat = true;
            self
        }

        /// Reads a success's body as part of the attempt, so that one cut short is retried, as
        /// [`Reason::StreamIncomplete`](crate::Reason).
        ///
        /// Reading stops with the chunk that passes `max_bytes`. The rest then streams to you as
        /// usual, and a cut in it is your error to handle. Zero reads nothing.
        pub fn buffer_body(mut self, max_bytes: usize) -> Self {
            self.settings.judge.buffer = Some(max_bytes);
            self
        }
    };
}

pub(crate) use {configure, response_options, shared_options};
