//! A call that begins in `Service::call`.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use tokio::runtime::Handle;

/// By tower's contract, `call` uses the capacity that `poll_ready` reserved. A call that kept it
/// until its first poll would block a caller that readies another first. So it is polled at once:
/// it is sent, or else it waits at a gate and gives the capacity back.
pub(crate) struct Started<F: ?Sized, T> {
    future: Pin<Box<F>>,
    /// The result, if that poll gave it.
    early: Option<Box<T>>,
}

impl<F: Future<Output = T> + ?Sized, T> Started<F, T> {
    pub(crate) fn new(mut future: Pin<Box<F>>) -> Self {
        let cx = &mut Context::from_waker(Waker::noop());
        // Outside a runtime there are no timers, so it has to wait until it is awaited in one.
        let early = match Handle::try_current().map(|_| future.as_mut().poll(cx)) {
            Ok(Poll::Ready(result)) => Some(Box::new(result)),
            _ => None,
        };
        Self { future, early }
    }

    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<T> {
        match self.early.take() {
            Some(result) => Poll::Ready(*result),
            None => self.future.as_mut().poll(cx),
        }
    }
}
