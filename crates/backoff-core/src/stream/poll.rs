//! The async stream.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use futures_core::Stream;
use pin_project_lite::pin_project;

use super::flow::{Completion, Ending, Flow, Next};
use super::preamble::Hold;
use super::source::Source;
use crate::driver::Driver;
use crate::nap::Nap;
use crate::options::watch::Overdue;
use crate::options::{Options, Output, Watch};
use crate::run::Failure;
use crate::{Reason, Stop, Timer};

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

    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.project();
        let (mut driver, flow, mut phase) = (this.driver.parts(), this.flow, this.phase);
        loop {
            // A stream that is always ready must still be cancellable and run out of time.
            let running = matches!(*phase, Phase::Opening { .. } | Phase::Streaming { .. });
            let stop = match running {
                true if driver.is_cancelled(cx) => Some(Stop::Cancelled),
                true => driver.run.in_time(driver.timer).err(),
                false => None,
            };
            if stop.is_none() {
                if let Some(item) = flow.release() {
                    return Poll::Ready(Some(Ok(item)));
                }
            }
            let polled = match (stop, phase.as_mut().project()) {
                (Some(stop), _) => Poll::Ready(Ending::Stopped(stop)),
                (_, PhaseProjection::Streaming { stream }) => match stream.poll_next(cx) {
                    Poll::Ready(Some(Ok(item))) => {
                        driver.disarm();
                        match flow.accept(item, || driver.run.options.succeeded(driver.timer)) {
                            Some(item) => return Poll::Ready(Some(Ok(item))),
                            None => continue,
                        }
                    }
                    Poll::Ready(Some(Err(error))) => {
                        Poll::Ready(Ending::Failed(Failure::error(error)))
                    }
                    Poll::Ready(None) => Poll::Ready(Ending::Closed),
                    Poll::Pending => Poll::Pending,
                },
                (_, PhaseProjection::Opening { open }) => match open.poll(cx) {
                    Poll::Ready(Ok(stream)) => {
                        driver.disarm();
                        phase.set(Phase::Streaming { stream });
                        continue;
                    }
                    Poll::Ready(Err(error)) => Poll::Ready(Ending::Failed(Failure::error(error))),
                    Poll::Pending => Poll::Pending,
                },
                (_, PhaseProjection::New) => {
                    driver.run.begin(driver.timer);
                    phase.set(Phase::Waiting { nap: Nap::Over });
                    continue;
                }
                (_, PhaseProjection::Waiting { nap }) => match ready!(driver.poll_turn(nap, cx)) {
                    Ok(attempt) => {
                        phase.set(Phase::Opening {
                            open: flow.source.open(attempt),
                        });
                        continue;
                    }
                    Err(error) => {
                        phase.set(Phase::Done);
                        return Poll::Ready(Some(Err(error)));
                    }
                },
                (_, PhaseProjection::Done) => return Poll::Ready(None),
            };
            let ending = match polled {
                Poll::Ready(ending) => ending,
                Poll::Pending => match ready!(driver.poll_overdue(!flow.committed, *this.idle, cx))
                {
                    Overdue::Call => Ending::Stopped(Stop::Deadline),
                    Overdue::Attempt => {
                        let silence = this
                            .idle
                            .filter(|_| flow.committed)
                            .unwrap_or(Duration::MAX);
                        Ending::Failed(Failure::detected(Reason::Timeout, silence))
                    }
                },
            };
            // The connection is closed before any wait.
            phase.set(Phase::Done);
            driver.disarm();
            let cancelled = driver.is_cancelled(cx);
            let last = match flow.end_attempt(ending, cancelled, driver.run, driver.timer) {
                Next::Retry { wait, marker } => {
                    phase.set(Phase::Waiting {
                        nap: Nap::new(driver.timer, wait),
                    });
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
