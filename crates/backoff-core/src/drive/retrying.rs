//! The async closure form.

use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::driver::{Driver, Setback};
use super::operation::{Costed, Operation};
#[cfg(feature = "std")]
use super::race::Race;
use super::{Boxed, Hedging};
use crate::call::{Attempt, AttemptFuture, Failure, InFlight, Turn};
use crate::options::*;
use crate::policy::{AsPolicy, Policy};
use crate::time::{Pause, Timer};

/// Retries an async operation on any [`Timer`]. Each adapter's `retry` is this, with its own.
pub fn retry_on<T, P, Op, Fut, V, E>(timer: T, policy: P, operation: Op) -> Retrying<T, Op, Fut, P>
where
    T: Timer,
    P: AsPolicy,
    Op: FnMut(Attempt) -> Fut,
    Fut: AttemptFuture<Output = Result<V, E>>,
{
    Retrying::on(timer, policy, operation)
}

pin_project! {
    /// A retried async call: add options, then await it.
    ///
    /// It is unboxed, never spawns, and is `Send` exactly when its parts are. Dropping it drops
    /// the running attempt. For `O`, `M` and `W`, see [`options`](crate::options).
    #[must_use = "a call is made only when it is awaited"]
    pub struct Retrying<T: Timer, Op, Fut, O = &'static Policy, M = Plain, W: Room = ()> {
        // First, so that a dropped attempt is gone before its gates hear of it.
        #[pin]
        phase: Phase<Fut, T::Sleep, Slot<Fut, W>>,
        #[pin]
        driver: Driver<T, O, M, W>,
        operation: Op,
    }
}

pin_project! {
    // The attempt and the sleep share their space.
    #[project = PhaseProjection]
    enum Phase<Fut, S, R> {
        New,
        Waiting { #[pin] pause: Pause<S> },
        Attempting { #[pin] attempt: Fut, flight: InFlight },
        Done,
        Racing { race: R },
    }
}

/// A race, whose drop is compiled only into a call that can have one. In any other, it would keep the
/// drop of each phase from being inlined, and double the cost of a success.
struct Slot<Fut, W: Room>(
    ManuallyDrop<Option<Hedging<Boxed<Fut>>>>,
    PhantomData<fn() -> W>,
);

impl<Fut, W: Room> Drop for Slot<Fut, W> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if W::HAS_ALARM {
            *self.0 = None;
        }
    }
}

impl<T: Timer, Op: Operation, P: AsPolicy> Retrying<T, Op, Op::Future, P> {
    /// As [`retry_on`], for an [`Operation`] of your own. Unlike a closure's, its type can be named.
    pub fn on(timer: T, policy: P, operation: Op) -> Self {
        let (driver, phase) = (Driver::new(timer, policy), Phase::New);
        Self {
            phase,
            driver,
            operation,
        }
    }
}

impl<T: Timer, Op, Fut, V, E, O, M, W: Room> Retrying<T, Op, Fut, O, M, W>
where
    Fut: AttemptFuture<Output = Result<V, E>>,
{
    shared_options!(Retrying<T, Op, Fut>);
    async_options!(Retrying<T, Op, Fut>);

    /// Reads from a value what its attempt really cost. The difference from `.cost` goes back to a
    /// throttle's known limits, or is owed to them. With `None` the estimate stands.
    pub fn actual_cost<F: FnMut(&V) -> Option<u64>>(
        self,
        cost: F,
    ) -> Retrying<T, Costed<Op, F>, Fut, O, M, W> {
        Retrying::new(self.driver, Costed(self.operation, cost))
    }

    /// Waits on another timer, such as a test's `ManualClock`. Put it before the timeouts.
    pub fn timer<T2: Timer>(self, timer: T2) -> Retrying<T2, Op, Fut, O, M, W> {
        Retrying::new(self.driver.with_timer(timer), self.operation)
    }

    const fn new(driver: Driver<T, O, M, W>, operation: Op) -> Self {
        Self {
            driver,
            operation,
            phase: Phase::New,
        }
    }

    pub(super) fn map<O2, M2, W2: Room>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> Retrying<T, Op, Fut, O2, M2, W2> {
        Retrying::new(self.driver.map(change), self.operation)
    }
}

impl<T, Op, Fut, V, E, O, M, W> Retrying<T, Op, Fut, O, M, W>
where
    T: Timer,
    Op: Operation<Future = Fut>,
    Fut: AttemptFuture<Output = Result<V, E>>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    /// Runs the call until `accept` returns the value of an attempt.
    pub(super) fn poll_until(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        mut accept: impl FnMut(V) -> Option<V>,
    ) -> Poll<Result<V, M::Error>> {
        if let Phase::New = self.phase {
            self.as_mut().project().driver.parts().call().begin();
            if let Err(setback) = ready!(self.as_mut().poll_admit(cx)) {
                return self.poll_retries(Some(setback), cx, accept);
            }
        }
        let Phase::Attempting { .. } = self.phase else {
            return self.poll_retries(None, cx, accept);
        };
        match ready!(self.as_mut().poll_attempt(cx, &mut accept)) {
            Ok(value) => Poll::Ready(Ok(value)),
            Err(setback) => self.poll_retries(Some(setback), cx, accept),
        }
    }

    /// Begins an attempt, first or not, once the gates admit it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_admit(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Setback<E>>> {
        let this = self.project();
        let (mut driver, mut phase) = (this.driver.parts(), this.phase);
        let wait = match driver.admit_for(this.operation, cx)? {
            Turn::Go(attempt, flight) => {
                let _entered = driver.call().enter();
                #[cfg(feature = "std")]
                if W::HAS_ALARM {
                    let first = |attempt| std::boxed::Box::pin(this.operation.begin(attempt));
                    if let Some(race) = Race::begin(&driver.call(), (attempt, flight), first) {
                        let race = Slot(ManuallyDrop::new(Some(race)), PhantomData);
                        phase.set(Phase::Racing { race });
                        return Poll::Ready(Ok(()));
                    }
                }
                let attempt = this.operation.begin(attempt);
                phase.set(Phase::Attempting { attempt, flight });
                return Poll::Ready(Ok(()));
            }
            Turn::Wait(wait) => wait,
        };
        if let Phase::New = *phase {
            phase.set(Phase::Waiting { pause: Pause::Over });
        }
        if let PhaseProjection::Waiting { pause } = phase.project() {
            driver.ask_again_in(wait, pause, cx);
        }
        Poll::Pending
    }

    /// Runs an attempt under its limits, and ends the call if `accept` returns its value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_attempt(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        accept: impl FnOnce(V) -> Option<V>,
    ) -> Poll<Result<V, Setback<E>>> {
        let this = self.project();
        let mut driver = this.driver.parts();
        let ((result, reported), flight) = match this.phase.project() {
            PhaseProjection::Attempting { attempt, flight } => {
                (ready!(driver.poll_attempt((attempt, flight), cx))?, *flight)
            }
            #[cfg(feature = "std")]
            PhaseProjection::Racing { race } if W::HAS_ALARM => {
                let Some(race) = race.0.as_mut() else {
                    return Poll::Pending;
                };
                (
                    ready!(race.poll(this.operation, None, &mut driver, cx))?,
                    race.flight(),
                )
            }
            _ => return Poll::Pending,
        };
        let actual_cost = this.operation.actual_cost(&result).or(reported);
        Poll::Ready(match result.map(accept) {
            Ok(Some(value)) => {
                driver.call().succeed(&flight, actual_cost);
                Ok(value)
            }
            Ok(None) => Err(Setback::Failed(Failure::NotReady { actual_cost })),
            Err(error) => Err(Setback::error(error)),
        })
    }

    /// The loop of waits, decisions and further attempts, which most calls never enter.
    #[cold]
    #[inline(never)]
    fn poll_retries(
        mut self: Pin<&mut Self>,
        mut setback: Option<Setback<E>>,
        cx: &mut Context<'_>,
        mut accept: impl FnMut(V) -> Option<V>,
    ) -> Poll<Result<V, M::Error>> {
        loop {
            let this = self.as_mut().project();
            let (mut driver, mut phase) = (this.driver.parts(), this.phase);
            if let Some(setback) = setback.take() {
                let flight = match &*phase {
                    Phase::Attempting { flight, .. } => Some(*flight),
                    #[cfg(feature = "std")]
                    Phase::Racing { race } if W::HAS_ALARM => race.0.as_ref().map(|it| it.flight()),
                    _ => None,
                };
                // The attempt is dropped before its gates hear of it.
                phase.set(Phase::Done);
                let wait = driver.recover(flight, setback, cx)?;
                let pause = Pause::new(driver.timer, wait);
                phase.set(Phase::Waiting { pause });
            }
            if let PhaseProjection::Waiting { pause } = phase.project() {
                ready!(driver.poll_pause(pause, cx));
                if let Err(next) = ready!(self.as_mut().poll_admit(cx)) {
                    setback = Some(next);
                    continue;
                }
            }
            match ready!(self.as_mut().poll_attempt(cx, &mut accept)) {
                Ok(value) => return Poll::Ready(Ok(value)),
                Err(next) => setback = Some(next),
            }
        }
    }
}

impl<T, Op, Fut, V, E, O, M, W> Future for Retrying<T, Op, Fut, O, M, W>
where
    T: Timer,
    Op: Operation<Future = Fut>,
    Fut: AttemptFuture<Output = Result<V, E>>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    type Output = Result<V, M::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_until(cx, Some)
    }
}

opaque_debug!(Retrying<T: Timer, Op, Fut, O, M, W: Room>);
