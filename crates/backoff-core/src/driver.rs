//! What the async forms share: waiting for a turn, and noticing an interruption.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

use crate::nap::Nap;
use crate::options::layer::sooner;
use crate::options::stack::Stack;
use crate::options::{Options, Output, Plain, Watch};
use crate::run::{Interrupt, Run};
use crate::{Stop, Timer};

pin_project! {
    #[project = Parts]
    pub(crate) struct Driver<T, O, M, W> {
        pub(crate) timer: T,
        pub(crate) run: Run<O, M>,
        #[pin]
        pub(crate) watch: W,
    }
}

impl<T, O> Driver<T, O, Plain, ()> {
    #[inline]
    pub(crate) fn new(timer: T, policy: O) -> Self {
        Self {
            timer,
            run: Run::new(policy),
            watch: (),
        }
    }
}

impl<T, O, M, W> Driver<T, O, M, W> {
    #[inline]
    pub(crate) fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Driver<T, O2, M2, W2> {
        let (timer, (run, watch)) = (self.timer, self.run.map(self.watch, change));
        Driver { timer, run, watch }
    }

    pub(crate) fn with_timer<T2>(self, timer: T2) -> Driver<T2, O, M, W> {
        let (run, watch) = (self.run, self.watch);
        Driver { timer, run, watch }
    }

    #[inline]
    pub(crate) fn parts(self: Pin<&mut Self>) -> Parts<'_, T, O, M, W> {
        self.project()
    }
}

impl<T: Timer, O, M, W: Watch<T::Sleep>> Parts<'_, T, O, M, W> {
    #[inline]
    pub(crate) fn is_cancelled(&mut self, cx: &mut Context<'_>) -> bool {
        self.watch.as_mut().poll_cancelled(cx)
    }

    /// Sleeps through `nap`, and waits to be admitted.
    #[inline(always)]
    pub(crate) fn poll_turn<E>(
        &mut self,
        mut nap: Pin<&mut Nap<T::Sleep>>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), M::Error>>
    where
        O: Options<E>,
        M: Output<E>,
    {
        if !M::DETAILED {
            ready!(nap.poll(cx));
        } else if let Err(stop) = ready!(self.poll_admission(nap.as_mut(), cx)) {
            nap.set(Nap::Over);
            return Poll::Ready(Err(self.run.finish(stop, None)));
        }
        Poll::Ready(Ok(()))
    }

    #[inline]
    fn poll_admission<E>(
        &mut self,
        mut nap: Pin<&mut Nap<T::Sleep>>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Stop>>
    where
        O: Stack<E>,
    {
        if self.is_cancelled(cx) {
            return Poll::Ready(Err(Stop::Cancelled));
        }
        // A caller in line asks again whenever it is woken; its nap only sees to it that it is.
        if self.run.options.is_queued() {
            nap.set(Nap::Over);
        }
        ready!(nap.as_mut().poll(cx));
        if let Some(wait) = self.run.admit(self.timer, &|| cx.waker().clone())? {
            nap.set(Nap::new(self.timer, wait));
            if nap.as_mut().poll(cx).is_ready() {
                nap.set(Nap::Over);
                cx.waker().wake_by_ref();
            }
            return Poll::Pending;
        }
        Poll::Ready(Ok(()))
    }

    /// Watches the timeouts while an attempt is pending.
    ///
    /// `idle` counts from the first call after [`disarm`](Self::disarm). `.attempt_timeout`
    /// applies only while `opening`.
    #[inline]
    pub(crate) fn poll_overdue<E>(
        &mut self,
        opening: bool,
        idle: Option<Duration>,
        cx: &mut Context<'_>,
    ) -> Poll<Interrupt>
    where
        O: Stack<E>,
    {
        let Some((mut alarm, set_for)) = self.watch.as_mut().alarm() else {
            return Poll::Pending;
        };
        let call = self.run.options.call_left(self.timer);
        let attempt = self
            .run
            .options
            .attempt_left(self.timer)
            .filter(|_| opening);
        let Some(left) = sooner(call, sooner(attempt, idle)) else {
            return Poll::Pending;
        };
        let first = if call == Some(left) {
            Interrupt::Deadline
        } else {
            Interrupt::Timeout
        };
        // The clock is asked first, since a runtime may starve the timer of a busy task.
        if left.is_zero() {
            return Poll::Ready(first);
        }
        if let Nap::Over = *alarm {
            alarm.set(Nap::new(self.timer, left));
            *set_for = first;
        }
        alarm.poll(cx).map(|()| *set_for)
    }

    /// Stops the timeouts' timer, when the attempt is no longer pending.
    #[inline]
    pub(crate) fn disarm(&mut self) {
        if let Some((mut alarm, _)) = self.watch.as_mut().alarm() {
            alarm.set(Nap::Over);
        }
    }
}
