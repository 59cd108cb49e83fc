//! The async stream.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use futures_core::Stream;
use pin_project_lite::pin_project;

use super::completion::Completion;
#[cfg(feature = "std")]
use super::contender::Contender;
use super::flow::{Ending, Flow, Next, between_items};
use super::idle::Idle;
use super::preamble::Hold;
use super::source::Source;
use super::tab::Tab;
use crate::call::{AttemptFuture, InFlight};
use crate::drive::driver::{Driver, Parts, Setback};
#[cfg(feature = "std")]
use crate::drive::race::Race;
use crate::drive::{Boxed, Hedging};
use crate::options::{Options, Output, Watch};
use crate::time::{Pause, Timer};

/// The most items that one poll drops or holds, so that a flood of them cannot keep the executor
/// or outrun `.attempt_timeout`.
pub(super) const ITEMS_PER_POLL: u32 = 1024;

#[cfg(not(feature = "std"))]
type Contender<Fut, S, V> = (Fut, S, V);

pin_project! {
    pub(super) struct Retried<T: Timer, F, Fut, S, V, O, M, W> {
        // First, so that a dropped stream is closed before its gates hear of it.
        #[pin]
        phase: Phase<Fut, S, V, T::Sleep>,
        #[pin]
        driver: Driver<T, O, M, W>,
        flow: F,
        idle: Idle,
        // A `Drop` can have no bounds of its own, so the first poll sets this.
        on_drop: fn(Pin<&mut Retried<T, F, Fut, S, V, O, M, W>>),
    }

    impl<T: Timer, F, Fut, S, V, O, M, W> PinnedDrop for Retried<T, F, Fut, S, V, O, M, W> {
        fn drop(this: Pin<&mut Self>) {
            (this.on_drop)(this);
        }
    }
}

pin_project! {
    #[project = PhaseProjection]
    enum Phase<Fut, S, V, Sleep> {
        New,
        Waiting { #[pin] pause: Pause<Sleep> },
        Opening { #[pin] open: Fut, flight: InFlight },
        Streaming { #[pin] stream: S, flight: InFlight },
        Racing { race: Hedging<Contender<Fut, S, V>> },
        // As `Streaming`, for the stream that has won a race.
        Won { stream: Boxed<S>, flight: InFlight },
        Done,
    }
}

impl<T: Timer, F, Fut, S, V, O, M, W> Retried<T, F, Fut, S, V, O, M, W> {
    pub(super) const fn new(driver: Driver<T, O, M, W>, flow: F, idle: Idle) -> Self {
        Self {
            driver,
            flow,
            idle,
            phase: Phase::New,
            on_drop: |_| {},
        }
    }
}

impl<T, Src, H, K, Q, Fut, S, V, E, O, M, W> Stream
    for Retried<T, Flow<Src, H, K, Q>, Fut, S, V, O, M, W>
where
    T: Timer,
    Src: Source<V, Opened = Fut>,
    Fut: AttemptFuture<Output = Result<S, E>>,
    S: Stream<Item = Result<V, E>>,
    H: Hold<V>,
    K: Completion<V>,
    Q: Tab<V>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    type Item = Result<Src::Item, M::Error>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.project();
        let (mut driver, flow, mut phase) = (this.driver.parts(), this.flow, this.phase);
        loop {
            let (flight, ending) = match phase.as_mut().project() {
                PhaseProjection::New => {
                    *this.on_drop = |stream: Pin<&mut Self>| {
                        let mut this = stream.project();
                        if let Phase::Streaming { flight, .. } | Phase::Won { flight, .. } =
                            *this.phase
                        {
                            this.phase.set(Phase::Done);
                            this.flow.dropped(&flight, &mut this.driver.parts().call());
                        }
                    };
                    driver.call().begin();
                    phase.set(Phase::Waiting { pause: Pause::Over });
                    continue;
                }
                PhaseProjection::Waiting { pause } => match ready!(driver.poll_turn(pause, cx)) {
                    Ok((attempt, flight)) => {
                        let _entered = driver.call().enter();
                        #[cfg(feature = "std")]
                        if W::HAS_ALARM {
                            let first = |attempt| Contender::new(flow.source.open(attempt));
                            if let Some(race) =
                                Race::begin(&driver.call(), (attempt, flight), first)
                            {
                                phase.set(Phase::Racing { race });
                                continue;
                            }
                        }
                        let open = flow.source.open(attempt);
                        phase.set(Phase::Opening { open, flight });
                        continue;
                    }
                    Err(stop) => (None, Some(Setback::Stopped(stop))),
                },
                PhaseProjection::Opening { open, flight } => {
                    match ready!(poll_open((open, flight), *this.idle, &mut driver, cx)) {
                        Ok(stream) => {
                            let flight = *flight;
                            driver.disarm();
                            phase.set(Phase::Streaming { stream, flight });
                            continue;
                        }
                        Err(setback) => (Some(*flight), Some(setback)),
                    }
                }
                PhaseProjection::Streaming { stream, flight } => {
                    match ready!(poll_item(
                        (stream, flight),
                        flow,
                        *this.idle,
                        &mut driver,
                        cx
                    )) {
                        Ok(item) => return Poll::Ready(Some(Ok(item))),
                        Err(ending) => (Some(*flight), ending),
                    }
                }
                #[cfg(feature = "std")]
                PhaseProjection::Racing { race } if W::HAS_ALARM => {
                    let ended = ready!(race.poll(flow, this.idle.before_commit, &mut driver, cx));
                    let flight = race.flight();
                    match ended {
                        Ok(Some((first, stream))) => {
                            driver.disarm();
                            phase.set(Phase::Won { stream, flight });
                            return Poll::Ready(Some(Ok(first)));
                        }
                        ended => (Some(flight), ended.err()),
                    }
                }
                #[cfg(feature = "std")]
                PhaseProjection::Won { stream, flight } => {
                    let running = (stream.as_mut(), &mut *flight);
                    match ready!(poll_item(running, flow, *this.idle, &mut driver, cx)) {
                        Ok(item) => return Poll::Ready(Some(Ok(item))),
                        Err(ending) => (Some(*flight), ending),
                    }
                }
                _ => return Poll::Ready(flow.release().map(Ok)),
            };
            // The connection is closed before any wait.
            phase.set(Phase::Done);
            driver.disarm();
            let cancelled = driver.is_cancelled(cx);
            let last = match flow.end_attempt(flight, ending, cancelled, driver.state, driver.timer)
            {
                Next::Retry { wait, marker } => {
                    let pause = Pause::new(driver.timer, wait);
                    phase.set(Phase::Waiting { pause });
                    marker.map(Ok)
                }
                Next::End(error) => error.map(Err),
            };
            if last.is_some() {
                return Poll::Ready(last);
            }
        }
    }
}

fn poll_open<T: Timer, S, E, O: Options<E>, M: Output<E>, W: Watch<T::Sleep>>(
    (open, flight): (
        Pin<&mut impl AttemptFuture<Output = Result<S, E>>>,
        &mut InFlight,
    ),
    idle: Idle,
    driver: &mut Parts<'_, T, E, O, M, W>,
    cx: &mut Context<'_>,
) -> Poll<Result<S, Setback<E>>> {
    interruption(driver, cx).map_or(Ok(()), Err)?;
    match driver.call().poll_attempt((open, flight), cx) {
        Poll::Pending => (driver.poll_expiry(flight, idle.before_commit, cx))
            .map(|it| Err(Setback::expired(it, None))),
        Poll::Ready((opened, _)) => Poll::Ready(opened.map_err(Setback::error)),
    }
}

/// The open stream's next item, or how it ended.
fn poll_item<T: Timer, Src: Source<V>, V, E, O: Options<E>, M: Output<E>, W: Watch<T::Sleep>>(
    (mut stream, flight): (Pin<&mut impl Stream<Item = Result<V, E>>>, &mut InFlight),
    flow: &mut Flow<Src, impl Hold<V>, impl Completion<V>, impl Tab<V>>,
    idle: Idle,
    driver: &mut Parts<'_, T, E, O, M, W>,
    cx: &mut Context<'_>,
) -> Poll<Result<Src::Item, Ending<E>>> {
    let mut taken = 0;
    let ending = loop {
        if let ending @ Some(_) = interruption(driver, cx) {
            break ending;
        }
        if let Some(item) = flow.release() {
            return Poll::Ready(Ok(item));
        }
        let next = if taken < ITEMS_PER_POLL {
            let _entered = driver.call().enter();
            stream.as_mut().poll_next(cx)
        } else {
            cx.waker().wake_by_ref();
            Poll::Pending
        };
        taken += 1;
        match next {
            Poll::Ready(Some(Ok(item))) => {
                driver.disarm();
                if let Some(item) = flow.accept(item, || driver.call().commit(flight)) {
                    return Poll::Ready(Ok(item));
                }
            }
            Poll::Ready(Some(Err(error))) => break Some(Setback::error(error)),
            Poll::Ready(None) => break None,
            Poll::Pending => {
                let idle = idle.limit(flow.committed);
                let expiry = ready!(driver.poll_expiry(flight, idle, cx));
                break Some(Setback::expired(expiry, idle.filter(|_| flow.committed)));
            }
        }
    };
    Poll::Ready(Err(ending))
}

fn interruption<T: Timer, E, O: Options<E>, M: Output<E>, W: Watch<T::Sleep>>(
    driver: &mut Parts<'_, T, E, O, M, W>,
    cx: &mut Context<'_>,
) -> Option<Setback<E>> {
    between_items(driver.is_cancelled(cx), &driver.call())
}
