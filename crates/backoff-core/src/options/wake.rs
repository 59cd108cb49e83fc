//! "Retry now": signals that end the schedule's wait.

use core::task::{Context, Poll, Waker};

use super::stack::Additive;
use crate::call::{CallOption, Limits, Step};
use crate::gate::Outcome;
use crate::time::Clock;

/// A signal that can fire many times, as `.wake_on` takes it: a `Wakeup`, or with the `stream`
/// feature any `Stream` that is `Unpin`, whose every item is a signal.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a signal for `.wake_on`",
    note = "pass a clone of a `Wakeup`, or with the `stream` feature a pinned `Stream`",
    note = "a future fires only once, so it will not do"
)]
pub trait WakeSignal {
    /// Takes one signal, as a `Stream`'s `poll_next` does. After `None` it is not polled again.
    fn poll_signal(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>>;
}

#[cfg(feature = "stream")]
impl<S: futures_core::Stream + Unpin> WakeSignal for S {
    fn poll_signal(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>> {
        let next = core::pin::Pin::new(self).poll_next(cx);
        next.map(|item| item.map(drop))
    }
}

/// Set by `.wake_on`.
#[derive(Clone, Debug)]
pub struct WakeOn<S> {
    /// `None` once it has ended.
    signal: Option<S>,
    /// Whether the latest attempt or its hedge failed with a hint, which no signal may shorten.
    hinted: bool,
}

impl<S: WakeSignal> WakeOn<S> {
    pub(crate) const fn new(signal: S) -> Self {
        Self {
            signal: Some(signal),
            hinted: false,
        }
    }

    fn take(&mut self, waker: &Waker) -> bool {
        let cx = &mut Context::from_waker(waker);
        let next = self.signal.as_mut().map(|signal| signal.poll_signal(cx));
        if next == Some(Poll::Ready(None)) {
            self.signal = None;
        }
        next == Some(Poll::Ready(Some(())))
    }
}

impl<S> Additive for WakeOn<S> {}

impl<E, S: WakeSignal> CallOption<E> for WakeOn<S> {
    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        /// A stream that is always ready must not hang the call.
        const MOST_DRAINED: usize = 1024;
        match step {
            // An attempt answers all the signals that came before it.
            Step::Attempt => {
                self.hinted = false;
                _ = (0..MOST_DRAINED).all(|_| self.take(Waker::noop()));
            }
            Step::Outcome(Outcome::Failed(it)) => self.hinted |= it.retry_after().is_some(),
            _ => {}
        }
    }

    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        limits.is_wakeable = true;
    }

    fn is_woken(&mut self, waker: &Waker) -> bool {
        !self.hinted && self.take(waker)
    }
}
