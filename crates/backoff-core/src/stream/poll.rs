//! The async stream.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use futures_core::Stream;
use pin_project_lite::pin_project;

use super::flow::{Completion, Ending, Flow, Next};
use super::preamble::Hold;
use super::source::Source;
use crate::Timer;
use crate::driver::{Driver, Parts};
use crate::nap::Nap;
use crate::options::{Options, Output, Watch};

pin_project! {
    pub(super) struct Retried<T: Timer, F, Fut, S, O, M, W> {
        #[pin]
        driver: Driver<T, O, M, W>,
        flow: F,
        idle: Option<Duration>,
        #[pin]
        phase: Phase<Fut, S, T::Sleep>,
    }
}

pin_project! {
    #[project = PhaseProjection]
    enum Phase<Fut, S, Sleep> {
        New,
        Waiting { #[pin] nap: Nap<Sleep> },
        Opening { #[pin] open: Fut },
        Streaming { #[pin] stream: S },
        Done,
    }
}

impl<T: Timer, F, Fut, S, O, M, W> Retried<T, F, Fut, S, O, M, W> {
    pub(super) const fn new(driver: Driver<T, O, M, W>, flow: F, idle: Option<Duration>) -> Self {
        Self {
            driver,
            flow,
            idle,
            phase: Phase::New,
        }
    }
}

impl<T, Src, H, K, Fut, S, V, E, O, M, W> Stream for Retried<T, Flow<Src, H, K>, Fut, S, O, M, W>
where
    T: Timer,
    Src: Source<V, Opened = Fut>,
    Fut: Future<Output = Result<S, E>>,
    S: Stream<Item = Result<V, E>>,
    H: Hold<V>,
    K: Completion<V>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    type Item = Result<Src::Item, M::Error>;

    /// Nearly every poll passes an item along, so only that path is inlined into the caller.
    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        match ready!(self.as_mut().poll_item(cx)) {
            Ok(item) => Poll::Ready(Some(Ok(item))),
            Err(ending) => self.poll_retries(ending, cx),
        }
    }
}

impl<T, Src, H, K, Fut, S, V, E, O, M, W> Retried<T, Flow<Src, H, K>, Fut, S, O, M, W>
where
    T: Timer,
    Src: Source<V, Opened = Fut>,
    Fut: Future<Output = Result<S, E>>,
    S: Stream<Item = Result<V, E>>,
    H: Hold<V>,
    K: Completion<V>,
    O: Options<E>,
    M: Output<E>,
    W: Watch<T::Sleep>,
{
    /// The open stream's next item, or how it ended; `Err(None)` if none is open.
    #[inline(always)]
    fn poll_item(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Src::Item, Option<Ending<E>>>> {
        let this = self.project();
        let (mut driver, flow) = (this.driver.parts(), this.flow);
        let PhaseProjection::Streaming { mut stream } = this.phase.project() else {
            return Poll::Ready(Err(None));
        };
        let ending = loop {
            // A stream that is always ready must still be cancellable and run out of time.
            if let Some(ending) = interruption(&mut driver, cx) {
                break ending;
            }
            if let Some(item) = flow.release() {
                return Poll::Ready(Ok(item));
            }
            match stream.as_mut().poll_next(cx) {
                Poll::Ready(Some(Ok(item))) => {
                    driver.disarm();
                    if let Some(item) =
                        flow.accept(item, || driver.run.options.succeeded(driver.timer))
                    {
                        return Poll::Ready(Ok(item));
                    }
                }
                Poll::Ready(Some(Err(error))) => break Ending::Failed(error),
                Poll::Ready(None) => break Ending::Closed,
                Poll::Pending => {
                    break Ending::Interrupted(ready!(driver.poll_overdue(
                        !flow.committed,
                        *this.idle,
                        cx
                    )));
                }
            }
        };
        Poll::Ready(Err(Some(ending)))
    }

    #[cold]
    #[inline(never)]
    fn poll_retries(
        mut self: Pin<&mut Self>,
        mut ending: Option<Ending<E>>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Src::Item, M::Error>>> {
        loop {
            let this = self.as_mut().project();
            let (mut driver, flow, mut phase) = (this.driver.parts(), this.flow, this.phase);
            if let Some(ending) = ending.take() {
                // The connection is closed before any wait.
                phase.set(Phase::Done);
                driver.disarm();
                let cancelled = driver.is_cancelled(cx);
                let last =
                    match flow.end_attempt(ending, *this.idle, cancelled, driver.run, driver.timer)
                    {
                        Next::Retry { wait, marker } => {
                            let nap = Nap::new(driver.timer, wait);
                            phase.set(Phase::Waiting { nap });
                            marker.map(Ok)
                        }
                        Next::End(error) => error.map(Err),
                    };
                if last.is_some() {
                    return Poll::Ready(last);
                }
            }
            match phase.as_mut().project() {
                PhaseProjection::New => {
                    driver.run.begin(driver.timer);
                    phase.set(Phase::Waiting { nap: Nap::Over });
                }
                PhaseProjection::Waiting { nap } => {
                    if let Err(error) = ready!(driver.poll_turn(nap, cx)) {
                        phase.set(Phase::Done);
                        return Poll::Ready(Some(Err(error)));
                    }
                    let open = flow.source.open(driver.run.begin_attempt(driver.timer));
                    phase.set(Phase::Opening { open });
                }
                PhaseProjection::Opening { open } => {
                    ending = interruption(&mut driver, cx);
                    if ending.is_some() {
                        continue;
                    }
                    match open.poll(cx) {
                        Poll::Ready(Ok(stream)) => {
                            driver.disarm();
                            phase.set(Phase::Streaming { stream });
                        }
                        Poll::Ready(Err(error)) => ending = Some(Ending::Failed(error)),
                        Poll::Pending => {
                            ending = Some(Ending::Interrupted(ready!(
                                driver.poll_overdue(true, *this.idle, cx)
                            )))
                        }
                    }
                }
                PhaseProjection::Streaming { .. } => match ready!(self.as_mut().poll_item(cx)) {
                    Ok(item) => return Poll::Ready(Some(Ok(item))),
                    Err(next) => ending = next,
                },
                PhaseProjection::Done => return Poll::Ready(flow.release().map(Ok)),
            }
        }
    }
}

#[inline]
fn interruption<T: Timer, E, O: Options<E>, M, W: Watch<T::Sleep>>(
    driver: &mut Parts<'_, T, O, M, W>,
    cx: &mut Context<'_>,
) -> Option<Ending<E>> {
    let cancelled = driver.is_cancelled(cx);
    driver
        .run
        .interruption(cancelled, driver.timer)
        .map(Ending::Interrupted)
}
