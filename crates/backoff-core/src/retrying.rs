//! The async closure form.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

use crate::driver::{Driver, Parts};
use crate::nap::Nap;
use crate::options::*;
use crate::run::{Failure, Interrupt};
use crate::{AsPolicy, Attempt, Policy, Reason, Timer};

/// Retries an async operation on any [`Timer`]. Each adapter's `retry` is this, with its own.
#[inline]
pub fn retry_on<T, P, Op, Fut, V, E>(timer: T, policy: P, operation: Op) -> Retrying<T, Op, Fut, P>
where
    T: Timer,
    P: AsPolicy,
    Op: FnMut(Attempt) -> Fut,
    Fut: Future<Output = Result<V, E>>,
{
    // Asking here costs a `const` policy nothing.
    let phase = match policy.as_ref().deadline {
        Some(_) => Phase::New,
        None => Phase::NewWithoutDeadline,
    };
    Retrying {
        driver: Driver::new(timer, policy),
        operation,
        phase,
    }
}

pin_project! {
    /// A retried async call: add options, then await it.
    ///
    /// It is unboxed, never spawns, and is `Send` exactly when its parts are. Dropping it drops
    /// the running attempt. For `O`, `M` and `W`, see [`options`](crate::options).
    #[must_use = "a call is made only when it is awaited"]
    pub struct Retrying<T: Timer, Op, Fut, O = &'static Policy, M = Plain, W = ()> {
        #[pin]
        driver: Driver<T, O, M, W>,
        operation: Op,
        #[pin]
        phase: Phase<Fut, T::Sleep>,
    }
}

pin_project! {
    // The attempt and the sleep share their space.
    #[project = PhaseProjection]
    enum Phase<Fut, S> {
        New,
        NewWithoutDeadline,
        Attempting { #[pin] attempt: Fut },
        Waiting { #[pin] nap: Nap<S> },
        Done,
    }
}

impl<T: Timer, Op, Fut, V, E, O, M, W> Retrying<T, Op, Fut, O, M, W>
where
    Fut: Future<Output = Result<V, E>>,
{
    shared_options!(Retrying<T, Op, Fut>);
    async_options!(Retrying<T, Op, Fut>);

    /// Waits on another timer, such as a test's `ManualClock`. Put it before the timeouts.
    pub fn timer<T2: Timer>(self, timer: T2) -> Retrying<T2, Op, Fut, O, M, W> {
        Retrying {
            driver: self.driver.with_timer(timer),
            operation: self.operation,
            phase: match self.phase {
                Phase::NewWithoutDeadline => Phase::NewWithoutDeadline,
                _ => Phase::New,
            },
        }
    }

    #[inline]
    fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Retrying<T, Op, Fut, O2, M2, W2> {
        Retrying {
            driver: self.driver.map(change),
            operation: self.operation,
            phase: self.phase,
        }
    }
}

impl<T, Op, Fut, V, E, O, M, W> Future for Retrying<T, Op, Fut, O, M, W>
where
    T: Timer,
    Op: FnMut(Attempt) -> Fut,
    Fut: Future<Output = Result<V, E>>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    type Output = Result<V, M::Error>;

    /// Most calls succeed at once, so only that path is inlined into the caller.
    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.as_mut().project();
        let (mut driver, mut phase) = (this.driver.parts(), this.phase);
        if let Phase::NewWithoutDeadline = *phase {
            if !driver.is_cancelled(cx) && driver.run.options.is_open() {
                let attempt = (this.operation)(Attempt::FIRST);
                phase.set(Phase::Attempting { attempt });
            }
        }
        let PhaseProjection::Attempting { attempt } = phase.project() else {
            return self.poll_between_attempts(cx);
        };
        match ready!(poll_attempt(attempt, &mut driver, cx)) {
            Ok(value) => Poll::Ready(Ok(value)),
            Err(setback) => self.poll_retries(Some(setback), cx),
        }
    }
}

/// Why an attempt gave no success.
enum Setback<E> {
    Failed(E),
    Interrupted(Interrupt),
}

#[inline(always)]
fn poll_attempt<T: Timer, V, E, O: Options<E>, M, W: Watch<T::Sleep>>(
    attempt: Pin<&mut impl Future<Output = Result<V, E>>>,
    driver: &mut Parts<'_, T, O, M, W>,
    cx: &mut Context<'_>,
) -> Poll<Result<V, Setback<E>>> {
    // The signal is polled first so that a busy attempt cannot starve it, and obeyed last so that
    // a success that is ready wins.
    let cancelled = driver.is_cancelled(cx);
    Poll::Ready(match attempt.poll(cx) {
        Poll::Ready(Ok(value)) => {
            driver.run.options.succeeded(driver.timer);
            Ok(value)
        }
        Poll::Ready(Err(error)) => Err(Setback::Failed(error)),
        Poll::Pending if cancelled => Err(Setback::Interrupted(Interrupt::Cancelled)),
        Poll::Pending => Err(Setback::Interrupted(ready!(
            driver.poll_overdue(true, None, cx)
        ))),
    })
}

impl<T, Op, Fut, V, E, O, M, W> Retrying<T, Op, Fut, O, M, W>
where
    T: Timer,
    Op: FnMut(Attempt) -> Fut,
    Fut: Future<Output = Result<V, E>>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    #[cold]
    #[inline(never)]
    fn poll_between_attempts(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<V, M::Error>> {
        let mut this = self.as_mut().project();
        if let Phase::New | Phase::NewWithoutDeadline = *this.phase {
            let driver = this.driver.parts();
            driver.run.begin(driver.timer);
            this.phase.set(Phase::Waiting { nap: Nap::Over });
        }
        self.poll_retries(None, cx)
    }

    #[cold]
    #[inline(never)]
    fn poll_retries(
        self: Pin<&mut Self>,
        mut setback: Option<Setback<E>>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<V, M::Error>> {
        let this = self.project();
        let (mut driver, mut phase) = (this.driver.parts(), this.phase);
        loop {
            let failure = match setback.take() {
                Some(Setback::Failed(error)) => Some(Failure::error(error)),
                Some(Setback::Interrupted(interrupt)) if M::DETAILED => {
                    phase.set(Phase::Done);
                    if let Some(stop) = interrupt.stop() {
                        return Poll::Ready(Err(driver.run.abandon(stop)));
                    }
                    Some(Failure::detected(Reason::Timeout, Duration::MAX))
                }
                _ => None,
            };
            if let Some(failure) = failure {
                driver.disarm();
                let failure = failure.cancelled_if(driver.is_cancelled(cx));
                let retry = driver.run.failed(failure, driver.timer)?;
                let nap = Nap::new(driver.timer, retry.delay());
                phase.set(Phase::Waiting { nap });
            }
            let PhaseProjection::Waiting { nap } = phase.as_mut().project() else {
                return Poll::Pending;
            };
            ready!(driver.poll_turn(nap, cx))?;
            let attempt = (this.operation)(driver.run.begin_attempt(driver.timer));
            phase.set(Phase::Attempting { attempt });
            if let PhaseProjection::Attempting { attempt } = phase.as_mut().project() {
                match ready!(poll_attempt(attempt, &mut driver, cx)) {
                    Ok(value) => return Poll::Ready(Ok(value)),
                    Err(next) => setback = Some(next),
                }
            }
        }
    }
}

opaque_debug!(Retrying<T: Timer, Op, Fut, O, M, W>);
