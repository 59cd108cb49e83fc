//! An async wait of any length.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

use super::{Timer, nanos};

pin_project! {
    #[project = PauseProjection]
    #[derive(Debug)]
    pub enum Pause<S> {
        Over,
        // A timer would round a zero wait up to its tick; not yielding would starve other tasks.
        Yield,
        Timed { #[pin] sleep: S },
        Endless,
    }
}

impl<S: Future> Pause<S> {
    pub(crate) fn new(timer: &mut impl Timer<Sleep = S>, wait: Duration) -> Self {
        if wait.is_zero() {
            Self::Yield
        } else if nanos::is_endless(wait) {
            Self::Endless
        } else {
            let sleep = timer.sleep(wait);
            Self::Timed { sleep }
        }
    }

    /// A pause that has ended is `Over`, and so may be polled again.
    pub(crate) fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        match self.as_mut().project() {
            PauseProjection::Over => Poll::Ready(()),
            PauseProjection::Yield => {
                self.set(Self::Over);
                cx.waker().wake_by_ref();
                Poll::Pending
            }
            PauseProjection::Timed { sleep } => {
                ready!(sleep.poll(cx));
                self.set(Self::Over);
                Poll::Ready(())
            }
            PauseProjection::Endless => Poll::Pending,
        }
    }
}
