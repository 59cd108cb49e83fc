//! One turn of the async loop form, in which it owns the attempt and so can drop it.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::{Retrier, Wait};
use crate::call::{Attempt, Expiry, Failure, Seal};
use crate::drive::driver::{Parts, Setback};
use crate::options::{Options, Output, Room, Watch};
use crate::time::{Pause, Timer};

pin_project! {
    /// The future of [`Retrier::run`].
    // An `async fn` would not be `Send` around a closure and a boxed error.
    #[must_use = "an attempt is made only when this is awaited"]
    pub struct Run<'a, T: Timer, E, O, M, W, F, Fut, V> {
        // First, so that a dropped attempt is gone before its gates hear of it.
        #[pin]
        attempt: Option<Fut>,
        // The wait before the attempt, and then the one after it.
        #[pin]
        wait: Wait<'a, T, E, O, M, W>,
        begin: Option<F>,
        cost: fn(&V) -> Option<u64>,
        alarm_for: Expiry,
    }
}

impl<'a, T: Timer, E, O, M, W, F, Fut, V> Run<'a, T, E, O, M, W, F, Fut, V> {
    pub(super) const fn new(wait: Wait<'a, T, E, O, M, W>, begin: F) -> Self {
        Self {
            attempt: None,
            wait,
            begin: Some(begin),
            cost: |_| None,
            alarm_for: Expiry::Call,
        }
    }

    /// Reads what a success really cost, for [`succeeded_at_cost`](Retrier::succeeded_at_cost).
    pub const fn actual_cost(mut self, cost: fn(&V) -> Option<u64>) -> Self {
        self.cost = cost;
        self
    }
}

impl<T, V, E, O, M, W, F, Fut> Future for Run<'_, T, E, O, M, W, F, Fut, V>
where
    T: Timer,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep> + Unpin,
    F: FnOnce(Attempt) -> Fut,
    Fut: Future<Output = Result<V, E>>,
{
    type Output = Result<Option<V>, M::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        loop {
            let Some(attempt) = this.attempt.as_mut().as_pin_mut() else {
                ready!(this.wait.as_mut().poll(cx))?;
                let Some(begin) = this.begin.take() else {
                    return Poll::Ready(Ok(None));
                };
                let mut wait = this.wait.as_mut().project();
                wait.pause.set(Pause::Over);
                // The retrier may outlive this future, and must not keep the attempt's permits.
                wait.borrowed.leave =
                    |it: &mut Retrier<T, E, O, M, W>| it.looped.driver.call().clear();
                this.attempt
                    .set(Some(begin(wait.borrowed.retrier.attempt())));
                continue;
            };
            let mut wait = this.wait.as_mut().project();
            let looped = &mut wait.borrowed.retrier.looped;
            let (flight, driver) = (looped.flight.get_or_insert_default(), &mut looped.driver);
            let watch = &mut Lent(&mut driver.watch, wait.pause.as_mut(), this.alarm_for);
            let mut parts = Parts::new(&mut driver.timer, &mut driver.state, Pin::new(watch));
            let ended = ready!(parts.poll_attempt((attempt, flight), cx));

            this.attempt.set(None);
            wait.pause.set(Pause::Over);
            wait.borrowed.leave = |it: &mut Retrier<T, E, O, M, W>| it.looped.driver.call().leave();
            let retrier = &mut *wait.borrowed.retrier;
            match ended {
                Ok((Ok(value), _)) => {
                    retrier.succeeded_at_cost((this.cost)(&value));
                    return Poll::Ready(Ok(Some(value)));
                }
                Ok((Err(error), _)) => retrier.fail(Failure::Error(error)),
                Err(Setback::Failed(failure)) => retrier.fail(failure),
                Err(Setback::Stopped(stop)) => {
                    let flight = retrier.looped.flight.take();
                    return Poll::Ready(Err(retrier.looped.driver.call().stop(flight, stop)));
                }
            }
            (*wait.is_new, *wait.is_retry) = (true, true);
        }
    }
}

/// The retrier's signals, with the wait's timer as the attempt's alarm.
struct Lent<'a, W, S>(&'a mut W, Pin<&'a mut Pause<S>>, &'a mut Expiry);

impl<W, S> Room for Lent<'_, W, S> {
    const HAS_ALARM: bool = true;
}

impl<S, W: Watch<S> + Unpin> Watch<S> for Lent<'_, W, S> {
    fn poll_cancelled(self: Pin<&mut Self>, _: Seal, cx: &mut Context<'_>) -> bool {
        Pin::new(&mut *self.get_mut().0).poll_cancelled(Seal, cx)
    }

    fn alarm(self: Pin<&mut Self>, _: Seal) -> Option<(Pin<&mut Pause<S>>, &mut Expiry)> {
        let Self(_, pause, set_for) = self.get_mut();
        Some((pause.as_mut(), set_for))
    }
}

opaque_debug!(Run<'_, T: Timer, E, O, M, W, F, Fut, V>);
