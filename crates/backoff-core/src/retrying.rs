//! The async closure form.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use pin_project_lite::pin_project;

use crate::driver::Driver;
use crate::nap::Nap;
use crate::options::watch::Overdue;
use crate::options::*;
use crate::run::Failure;
use crate::{Attempt, Policy, Reason, Stop, Timer};

/// Retries an async operation on any [`Timer`]. Each adapter's `retry` is this, with its own.
#[inline]
pub fn retry_on<T, P, Op, Fut, V, E>(timer: T, policy: P, operation: Op) -> Retrying<T, Op, Fut, P>
where
    T: Timer,
    P: AsRef<Policy>,
    Op: FnMut(Attempt) -> Fut,
    Fut: Future<Output = Result<V, E>>,
{
    Retrying {
        driver: Driver::new(timer, policy),
        operation,
        phase: Phase::New,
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
            phase: Phase::New,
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

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let (mut driver, mut phase) = (this.driver.parts(), this.phase);
        let output = loop {
            let attempt = match phase.as_mut().project() {
                PhaseProjection::New => {
                    driver.run.begin(driver.timer);
                    phase.set(Phase::Waiting { nap: Nap::Over });
                    continue;
                }
                PhaseProjection::Waiting { nap } => {
                    match ready!(driver.poll_turn(nap, cx)) {
                        Ok(attempt) => phase.set(Phase::Attempting {
                            attempt: (this.operation)(attempt),
                        }),
                        Err(error) => break Err(error),
                    }
                    continue;
                }
                PhaseProjection::Attempting { attempt } => attempt,
                PhaseProjection::Done => return Poll::Pending,
            };
            // The signal is polled first so that a busy attempt cannot starve it, and obeyed
            // last so that a success that is ready wins.
            let cancelled = driver.is_cancelled(cx);
            let failure = match attempt.poll(cx) {
                Poll::Ready(Ok(value)) => {
                    driver.run.options.succeeded(driver.timer);
                    break Ok(value);
                }
                Poll::Ready(Err(error)) => {
                    Failure::error(error).cancelled_if(driver.is_cancelled(cx))
                }
                Poll::Pending if cancelled => break Err(driver.run.abandon(Stop::Cancelled)),
                Poll::Pending => match ready!(driver.poll_overdue(true, None, cx)) {
                    Overdue::Attempt => Failure::detected(Reason::Timeout, Duration::MAX),
                    Overdue::Call => break Err(driver.run.abandon(Stop::Deadline)),
                },
            };
            driver.disarm();
            match driver.run.failed(failure, driver.timer) {
                Ok(retry) => phase.set(Phase::Waiting {
                    nap: Nap::new(driver.timer, retry.delay()),
                }),
                Err(error) => break Err(error),
            }
        };
        phase.set(Phase::Done);
        Poll::Ready(output)
    }
}

opaque_debug!(Retrying<T: Timer, Op, Fut, O, M, W>);
