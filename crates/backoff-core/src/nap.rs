//! An async wait of any length.

use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll};
use core::time::Duration;

use pin_project_lite::pin_project;

use crate::{Stop, Timer, nanos};

pin_project! {
    #[project = NapProjection]
    #[derive(Debug)]
    pub enum Nap<S> {
        Over,
        // A timer would round a zero wait up to its tick; not yielding would starve other tasks.
        Yield,
        Timed { #[pin] sleep: S },
        Endless,
    }
}

impl<S: Future> Nap<S> {
    #[inline(always)]
    pub(crate) fn new(timer: &mut impl Timer<Sleep = S>, wait: Duration) -> Self {
        if wait.is_zero() || nanos::is_endless(wait) {
            return Self::untimed(wait);
        }
        let sleep = timer.sleep(wait);
        Self::Timed { sleep }
    }

    #[cold]
    fn untimed(wait: Duration) -> Self {
        if wait.is_zero() {
            Self::Yield
        } else {
            Self::Endless
        }
    }

    /// Once a timed nap is ready, it must be replaced before it is polled again.
    #[inline(always)]
    pub(crate) fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if let NapProjection::Timed { sleep } = self.as_mut().project() {
            return sleep.poll(cx).map(drop);
        }
        if let Self::Over = *self {
            return Poll::Ready(());
        }
        self.pause(cx);
        Poll::Pending
    }

    #[cold]
    fn pause(mut self: Pin<&mut Self>, cx: &mut Context<'_>) {
        if let Self::Yield = *self {
            self.set(Self::Over);
            cx.waker().wake_by_ref();
        }
    }
}

/// Waits on `timer`, unless `signal` completes first: then it returns [`Stop::Cancelled`].
pub async fn sleep_on(
    mut timer: impl Timer,
    wait: Duration,
    signal: impl IntoFuture,
) -> Result<(), Stop> {
    let mut signal = pin!(signal.into_future());
    let mut nap = pin!(Nap::new(&mut timer, wait));
    poll_fn(|cx| match signal.as_mut().poll(cx) {
        Poll::Ready(_) => Poll::Ready(Err(Stop::Cancelled)),
        Poll::Pending => nap.as_mut().poll(cx).map(Ok),
    })
    .await
}
