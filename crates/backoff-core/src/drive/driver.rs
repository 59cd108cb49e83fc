//! A call with its timer and what can interrupt it, and the three things that every async form
//! does with those: wait for a turn, watch an attempt's timeouts, and act on its failure.

use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

use super::operation::Operation;
use crate::call::{
    Attempt, AttemptFuture, Call, CallOption, Expiry, Failure, InFlight, Judged, Live, Seal, State,
    Turn,
};
use crate::failure::Stop;
use crate::options::{Options, Output, Plain, Watch};
use crate::time::{Pause, Timer, nanos};

pin_project! {
    pub(crate) struct Driver<T, O, M, W> {
        pub(crate) timer: T,
        pub(crate) state: State<O, M>,
        #[pin]
        pub(crate) watch: W,
    }
}

/// Why an attempt gave no success.
pub(crate) enum Setback<E> {
    Failed(Failure<E>),
    /// The call ends, and the attempt with it.
    Stopped(Stop),
}

impl<E> Setback<E> {
    pub(crate) const fn error(error: E) -> Self {
        Self::Failed(Failure::Error(error))
    }

    /// `silence` is how long the attempt has hung, or `None` if it has from its start.
    pub(crate) const fn expired(expiry: Expiry, silence: Option<Duration>) -> Self {
        match expiry {
            Expiry::Call => Self::Stopped(Stop::Deadline),
            Expiry::Attempt => Self::Failed(Failure::TimedOut { silence }),
        }
    }
}

impl<T, O> Driver<T, O, Plain, ()> {
    pub(crate) fn new(timer: T, policy: O) -> Self {
        let (state, watch) = (State::new(policy, Plain(())), ());
        Self {
            timer,
            state,
            watch,
        }
    }
}

impl<T, O, M, W> Driver<T, O, M, W> {
    /// Adds an option, before the call begins.
    pub(crate) fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Driver<T, O2, M2, W2> {
        let (options, output) = self.state.into_parts();
        let (options, output, watch) = change(options, output, self.watch);
        let (timer, state) = (self.timer, State::new(options, output));
        Driver {
            timer,
            state,
            watch,
        }
    }

    pub(crate) fn with_timer<T2>(self, timer: T2) -> Driver<T2, O, M, W> {
        let (state, watch) = (self.state, self.watch);
        Driver {
            timer,
            state,
            watch,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn call<E>(&mut self) -> Live<'_, T, E, O, M>
    where
        O: CallOption<E>,
    {
        Call::new(&mut self.state, &self.timer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn parts<E>(self: Pin<&mut Self>) -> Parts<'_, T, E, O, M, W> {
        let this = self.project();
        Parts::new(this.timer, this.state, this.watch)
    }
}

/// A pinned driver, of a call that fails with `E`.
pub(crate) struct Parts<'a, T, E, O, M, W> {
    pub(crate) timer: &'a mut T,
    pub(crate) state: &'a mut State<O, M>,
    watch: Pin<&'a mut W>,
    error: PhantomData<fn(E)>,
}

impl<'a, T, E, O, M, W> Parts<'a, T, E, O, M, W> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn new(
        timer: &'a mut T,
        state: &'a mut State<O, M>,
        watch: Pin<&'a mut W>,
    ) -> Self {
        let error = PhantomData;
        Self {
            timer,
            state,
            watch,
            error,
        }
    }
}

impl<T: Timer, E, O: CallOption<E>, M: Output<E>, W: Watch<T::Sleep>> Parts<'_, T, E, O, M, W> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn call(&mut self) -> Live<'_, T, E, O, M> {
        Call::new(&mut *self.state, &*self.timer)
    }

    pub(crate) fn is_cancelled(&mut self, cx: &mut Context<'_>) -> bool {
        self.watch.as_mut().poll_cancelled(Seal, cx)
    }

    /// Sleeps through the wait for a retry, unless the call is cancelled. A caller at a gate is not
    /// kept back: it asks again whenever it is woken, and its pause only sees to it that it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn poll_pause(
        &mut self,
        mut pause: Pin<&mut Pause<T::Sleep>>,
        cx: &mut Context<'_>,
    ) -> Poll<()> {
        if let Some(asks_at @ Some(_)) = self.state.output.detail(Seal).map(|it| &mut it.asks_at) {
            if let Some(at) = asks_at.take_if(|_| pause.as_mut().poll(cx).is_ready()) {
                self.timer.count_wait(nanos::sub(at, self.timer.now()));
            }
        }
        if !self.state.awaits_retry() || self.is_cancelled(cx) {
            return Poll::Ready(());
        }
        if matches!(*pause, Pause::Timed { .. } | Pause::Endless) && self.state.is_woken(cx.waker())
        {
            pause.set(Pause::Yield);
        }
        pause.poll(cx)
    }

    /// Asks for a turn, once.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn admit(
        &mut self,
        cx: &mut Context<'_>,
        mut can_send: impl FnMut(&mut Context<'_>) -> bool,
    ) -> Result<Turn, Stop> {
        let waker = cx.waker();
        match self.is_cancelled(cx) {
            true => Err(Stop::Cancelled),
            false => self.call().admit(&|| waker.clone(), || can_send(cx)),
        }
    }

    /// Asks for a turn for `operation`, which keeps its capacity only to use it, or while it waits for it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn admit_for(
        &mut self,
        operation: &mut impl Operation,
        cx: &mut Context<'_>,
    ) -> Result<Turn, Setback<E>> {
        let turn = match self.admit(cx, |cx| operation.poll_ready(cx).is_ready()) {
            Ok(go @ Turn::Go(..)) => return Ok(go),
            Ok(Turn::Wait(Some(Duration::ZERO))) if self.state.awaits_operation() => {
                Err(Setback::Failed(Failure::NotSent))
            }
            Ok(wait) if self.state.awaits_operation() => return Ok(wait),
            turn => turn.map_err(Setback::Stopped),
        };
        operation.release();
        turn
    }

    /// Sleeps through `pause`, waits to be admitted, and begins the attempt.
    pub(crate) fn poll_turn(
        &mut self,
        mut pause: Pin<&mut Pause<T::Sleep>>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(Attempt, InFlight), Stop>> {
        ready!(self.poll_pause(pause.as_mut(), cx));
        match self.admit(cx, |_| true)? {
            Turn::Go(attempt, flight) => return Poll::Ready(Ok((attempt, flight))),
            Turn::Wait(wait) => self.ask_again_in(wait, pause, cx),
        }
        Poll::Pending
    }

    /// A pause that ends soon enough is kept, so that a clock that only counts finished waits moves
    /// on however often the call is polled.
    #[cold]
    pub(crate) fn ask_again_in(
        &mut self,
        wait: Option<Duration>,
        mut pause: Pin<&mut Pause<T::Sleep>>,
        cx: &mut Context<'_>,
    ) where
        M: Output<E>,
    {
        let (Some(wait), Some(detail)) = (wait, self.state.output.detail(Seal)) else {
            return;
        };
        let at = nanos::add(self.timer.now(), wait);
        if detail.asks_at.is_none_or(|set| at < set) {
            detail.asks_at = Some(at);
            // A timer may have room for only one sleep.
            pause.set(Pause::Over);
            pause.set(Pause::new(self.timer, wait));
            if pause.poll(cx).is_ready() {
                cx.waker().wake_by_ref();
            }
        }
    }

    /// Runs an attempt under the call's timeouts and signals. Its result comes with the actual cost
    /// that it reported.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn poll_attempt<F: AttemptFuture>(
        &mut self,
        (attempt, flight): (Pin<&mut F>, &mut InFlight),
        cx: &mut Context<'_>,
    ) -> Poll<Result<(F::Output, Option<u64>), Setback<E>>> {
        // The signal is polled first so that a busy attempt cannot starve it, and obeyed last so
        // that a success that is ready wins.
        let cancelled = self.is_cancelled(cx);
        Poll::Ready(match self.call().poll_attempt((attempt, flight), cx) {
            Poll::Ready(ended) => Ok(ended),
            Poll::Pending if cancelled => Err(Setback::Stopped(Stop::Cancelled)),
            Poll::Pending => Err(Setback::expired(
                ready!(self.poll_expiry(flight, None, cx)),
                None,
            )),
        })
    }

    /// Watches the timeouts while an attempt is pending.
    ///
    /// `idle` counts from the first call after [`disarm`](Self::disarm).
    pub(crate) fn poll_expiry(
        &mut self,
        flight: &InFlight,
        idle: Option<Duration>,
        cx: &mut Context<'_>,
    ) -> Poll<Expiry> {
        let next = self.call().next_expiry(flight, idle);
        let (Some((mut alarm, set_for)), Some((left, expiry))) =
            (self.watch.as_mut().alarm(Seal), next)
        else {
            return Poll::Pending;
        };
        // The clock is asked first, since a runtime may starve the timer of a busy task.
        if left.is_zero() {
            return Poll::Ready(expiry);
        }
        if let Pause::Over = *alarm {
            alarm.set(Pause::new(self.timer, left));
            *set_for = expiry;
        }
        alarm.poll(cx).map(|()| *set_for)
    }

    /// Sleeps on the timeouts' timer until `at`, or until the sooner time that it is `set_for` already.
    #[cfg(feature = "std")]
    pub(super) fn poll_alarm(
        &mut self,
        at: Duration,
        set_for: &mut Option<Duration>,
        cx: &mut Context<'_>,
    ) -> Poll<()> {
        let Some((mut alarm, _)) = self.watch.as_mut().alarm(Seal) else {
            return Poll::Pending;
        };
        if set_for.is_none_or(|set| at < set) {
            *set_for = Some(at);
            alarm.set(Pause::Over);
            alarm.set(Pause::new(self.timer, nanos::sub(at, self.timer.now())));
        }
        ready!(alarm.poll(cx));
        let rest = set_for.take().map(|set| nanos::sub(set, self.timer.now()));
        self.timer.count_wait(rest.unwrap_or_default());
        Poll::Ready(())
    }

    /// Stops the timeouts' timer, when the attempt is no longer pending.
    pub(crate) fn disarm(&mut self) {
        if let Some((mut alarm, _)) = self.watch.as_mut().alarm(Seal) {
            alarm.set(Pause::Over);
        }
    }

    /// The wait for a retry after a setback, or the error that ends the call.
    pub(crate) fn recover(
        &mut self,
        flight: Option<InFlight>,
        setback: Setback<E>,
        cx: &mut Context<'_>,
    ) -> Result<Duration, M::Error>
    where
        O: Options<E>,
    {
        let judged = match setback {
            Setback::Failed(failure) => self.call().judge(flight, failure),
            Setback::Stopped(stop) => return Err(self.call().stop(flight, stop)),
        };
        self.decide(judged, cx)
    }

    pub(crate) fn decide(
        &mut self,
        judged: Judged<E>,
        cx: &mut Context<'_>,
    ) -> Result<Duration, M::Error>
    where
        O: Options<E>,
    {
        self.disarm();
        let judged = judged.cancelled_if(self.is_cancelled(cx));
        let (_, wait) = self.call().decide(judged)?;
        self.timer.count_wait(wait);
        Ok(wait)
    }
}
