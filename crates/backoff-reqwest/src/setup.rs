//! What a request, a stream and a middleware are set up with, beside core's settings.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use backoff_http::Judge;
use backoff_tokio::Attempt;
use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture, Shared};
use reqwest::{Request, Response};

#[derive(Clone)]
pub(crate) struct Setup<'a> {
    pub(crate) judge: Judge<'a>,
    pub(crate) request_hooks: Vec<Arc<dyn Fn(&mut Request, Attempt) + Send + Sync + 'a>>,
    pub(crate) response_hooks: Vec<Arc<dyn Fn(&Response) + Send + Sync + 'a>>,
    /// Whether other middleware may lie between it and the client.
    pub(crate) has_layers: bool,
    /// A future completes once, so these are no part of core's settings.
    pub(crate) signals: Vec<Shared<BoxFuture<'a, ()>>>,
}

impl<'a> Setup<'a> {
    pub(crate) const fn new(judge: Judge<'a>) -> Self {
        Self {
            judge,
            request_hooks: Vec::new(),
            response_hooks: Vec::new(),
            has_layers: false,
            signals: Vec::new(),
        }
    }

    pub(crate) fn cancelled(&self) -> BoxFuture<'a, ()> {
        if self.signals.is_empty() {
            return future::pending().boxed();
        }
        future::select_all(self.signals.clone()).map(drop).boxed()
    }
}

impl fmt::Debug for Setup<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.judge.fmt(f)
    }
}

/// A caller's `FnMut`, which runs for one attempt at a time.
pub(crate) struct Hook<F>(Mutex<F>);

impl<F> Hook<F> {
    pub(crate) const fn new(hook: F) -> Self {
        Self(Mutex::new(hook))
    }

    /// A hook that panicked in one request must not fail all the others.
    pub(crate) fn run<T>(&self, call: impl FnOnce(&mut F) -> T) -> T {
        call(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The options of every form, for a type with the fields `settings` and `setup`.
macro_rules! shared_options {
    ($life:lifetime) => {
        backoff_core::settings_methods!(settings: $life, $crate::error::Error);

        /// Ends a wait, or drops the running attempt, when `signal` completes. If it already has,
        /// nothing is sent.
        pub fn cancel_on(
            mut self,
            signal: impl IntoFuture<IntoFuture: Send + $life> + $life,
        ) -> Self {
            use futures_util::FutureExt;
            let signal = signal.into_future().map(drop).boxed();
            self.setup.signals.push(signal.shared());
            self
        }

        /// Says that sending the request twice does no harm, whatever its method. It is then
        /// retried after a timeout, a reset or a 5xx too.
        pub fn safe_to_repeat(mut self) -> Self {
            self.setup.judge = self.setup.judge.safe_to_repeat();
            self
        }

        /// Lets `hook` change each attempt's copy of the request, after every wait and just before it
        /// is sent: to pass on [`Attempt::remaining`](crate::Attempt::remaining), or to sign it afresh.
        pub fn before_attempt(
            mut self,
            hook: impl FnMut(&mut reqwest::Request, backoff_core::Attempt) + Send + $life,
        ) -> Self {
            let hook = $crate::setup::Hook::new(hook);
            let shared = move |request: &mut reqwest::Request, attempt| hook.run(|hook| hook(request, attempt));
            self.setup.request_hooks.push(std::sync::Arc::new(shared));
            self
        }

        /// Calls `hook` with each response as its headers arrive, whether or not it is retried.
        pub fn on_response(mut self, hook: impl FnMut(&reqwest::Response) + Send + $life) -> Self {
            let hook = $crate::setup::Hook::new(hook);
            let shared = move |response: &reqwest::Response| hook.run(|hook| hook(response));
            self.setup.response_hooks.push(std::sync::Arc::new(shared));
            self
        }

        /// Overrules what a reply amounts to. `hook` gets the reply and our answer, and returns the
        /// one that counts, for the gates too.
        ///
        /// It sees the start of an error's body, and only what is buffered of a success's. A request
        /// that is not safe to repeat is still sent again only if it was not processed, which a
        /// verdict of `RateLimited` says.
        pub fn classify_reply(
            mut self,
            hook: impl FnMut(&backoff_http::Reply<'_>, backoff_http::ReplyKind) -> backoff_http::ReplyKind
                + Send
                + $life,
        ) -> Self {
            let hook = $crate::setup::Hook::new(hook);
            self.setup.judge = (self.setup.judge)
                .classify_reply(move |reply, ours| hook.run(|hook| hook(reply, ours)));
            self
        }

        /// Overrules the verdict on a request that could not be sent or read, or that a later
        /// middleware failed. `hook` gets the error and our verdict, and returns the one that counts.
        ///
        /// A request that is not safe to repeat is still sent again only if it was not processed.
        pub fn classify_transport(
            mut self,
            hook: impl FnMut(&$crate::error::Error, backoff_core::Verdict) -> backoff_core::Verdict
                + Send
                + $life,
        ) -> Self {
            let hook = $crate::setup::Hook::new(hook);
            self.setup.judge = self.setup.judge.classify_transport(move |error, ours| {
                let error = error.downcast_ref().expect("the judge is shown only our errors");
                hook.run(|hook| hook(error, ours))
            });
            self
        }
    };
}

/// The further options of the forms that return a response.
macro_rules! response_options {
    ($life:lifetime) => {
        /// Reads from a success's headers and buffered body what it really cost, as `tokens_used` does
        /// for a model's answer. The difference from `.cost` goes back to a throttle's known limits,
        /// or is owed to them. With `None` the estimate stands.
        pub fn actual_cost(
            mut self,
            cost: impl FnMut(&backoff_http::Reply<'_>) -> Option<u64> + Send + $life,
        ) -> Self {
            let cost = $crate::setup::Hook::new(cost);
            self.setup.judge = self
                .setup
                .judge
                .actual_cost(move |reply| cost.run(|cost| cost(reply)));
            self
        }

        /// Reads a success's body as part of the attempt, so that one cut short is retried, as
        /// [`Reason::StreamIncomplete`](crate::Reason).
        ///
        /// Reading stops with the chunk that passes `max_bytes`. The rest then streams to you as
        /// usual, and a cut in it is your error to handle. Zero reads nothing.
        pub fn buffer_body(mut self, max_bytes: usize) -> Self {
            self.setup.judge = self.setup.judge.buffer_body(max_bytes);
            self
        }
    };
}

pub(crate) use {response_options, shared_options};
