//! The blocking stream: an iterator.

use core::marker::PhantomData;
use core::time::Duration;

use super::{CancelSignal, Sleeper};
use crate::call::{Attempt, InFlight};
use crate::drive::driver::{Driver, Setback};
use crate::drive::stream::completion::Completion;
use crate::drive::stream::flow::{Next, between_items};
use crate::drive::stream::preamble::Hold;
use crate::drive::stream::source::Source;
use crate::drive::stream::tab::Tab;
use crate::drive::stream::{CompleteWhen, Flow, Once, Restart, Resume, stream_options};
use crate::options::*;
use crate::policy::{AsPolicy, Policy};

/// Retries an iterator of results on any [`Sleeper`].
pub fn retry_stream_on<S, P, Op, I, V, E>(
    sleeper: S,
    policy: P,
    open: Op,
) -> RetryStream<S, V, E, Flow<Once<Op>>, P>
where
    S: Sleeper,
    P: AsPolicy,
    Op: FnMut(Attempt) -> Result<I, E>,
    I: IntoIterator<Item = Result<V, E>>,
{
    RetryStream::new(
        Driver::new(sleeper, policy),
        Flow::new(Once(open), (), (), ()),
    )
}

/// Resumes an iterator of results on any [`Sleeper`].
pub fn resume_stream_on<S, P, C, Op, A, I, V, E>(
    sleeper: S,
    policy: P,
    cursor: C,
    open: Op,
    advance: A,
) -> RetryStream<S, V, E, Flow<Resume<Op, C, A>>, P>
where
    S: Sleeper,
    P: AsPolicy,
    C: Clone,
    Op: FnMut(Attempt, C) -> Result<I, E>,
    I: IntoIterator<Item = Result<V, E>>,
    A: FnMut(&mut C, &V),
{
    let flow = Flow::new(Resume::new(cursor, open, advance), (), (), ());
    RetryStream::new(Driver::new(sleeper, policy), flow)
}

/// A retried iterator of `Result<V, E>`: add options, then iterate over it.
///
/// `F` holds its stream options, and `W` is its [`CancelSignal`], which is checked between items.
/// For `O` and `M`, see [`options`](crate::options).
#[must_use = "nothing is opened until this is iterated over"]
pub struct RetryStream<S, V, E, F, O = &'static Policy, M = Plain, W = ()> {
    driver: Driver<S, O, M, W>,
    flow: F,
    items: PhantomData<fn() -> Result<V, E>>,
}

impl<S: Sleeper, V, E, Fl, O, M, W> RetryStream<S, V, E, Fl, O, M, W> {
    shared_options!(RetryStream<S, V, E, Fl>);
    blocking_options!(RetryStream<S, V, E, Fl>);

    /// Waits on another sleeper, such as a test's `ManualClock`.
    pub fn timer<S2: Sleeper>(self, sleeper: S2) -> RetryStream<S2, V, E, Fl, O, M, W> {
        RetryStream::new(self.driver.with_timer(sleeper), self.flow)
    }

    const fn new(driver: Driver<S, O, M, W>, flow: Fl) -> Self {
        Self {
            driver,
            flow,
            items: PhantomData,
        }
    }

    fn map<O2, M2, W2>(
        self,
        change: impl FnOnce(O, M, W) -> (O2, M2, W2),
    ) -> RetryStream<S, V, E, Fl, O2, M2, W2> {
        RetryStream::new(self.driver.map(change), self.flow)
    }

    fn map_flow<F2>(self, change: impl FnOnce(Fl) -> F2) -> RetryStream<S, V, E, F2, O, M, W> {
        RetryStream::new(self.driver, change(self.flow))
    }
}

impl<S: Sleeper, V, E, Src, H, K, Q, O, M, W> RetryStream<S, V, E, Flow<Src, H, K, Q>, O, M, W> {
    stream_options!(RetryStream<S, V, E>);
}

impl<S: Sleeper, V, E, Op, H, K, Q, O, M, W>
    RetryStream<S, V, E, Flow<Once<Op>, H, K, Q>, O, M, W>
{
    stream_options!(once RetryStream<S, V, E>);
}

impl<S, V, E, Op, C, A, H, K, Q, O, M, W>
    RetryStream<S, V, E, Flow<Resume<Op, C, A>, H, K, Q>, O, M, W>
{
    stream_options!(resume);
}

impl<S, I, V, E, Src, H, K, Q, O, M, W> IntoIterator
    for RetryStream<S, V, E, Flow<Src, H, K, Q>, O, M, W>
where
    S: Sleeper,
    Src: Source<V, Opened = Result<I, E>>,
    I: IntoIterator<Item = Result<V, E>>,
    H: Hold<V>,
    K: Completion<V>,
    Q: Tab<V>,
    O: Options<E>,
    M: Output<E>,
    W: CancelSignal,
{
    type Item = Result<Src::Item, M::Error>;
    type IntoIter = Items<Self, I::IntoIter>;

    fn into_iter(self) -> Self::IntoIter {
        Items {
            stream: self,
            phase: Phase::New,
            on_drop: |it: &mut Self::IntoIter| {
                if let Phase::Streaming(_, flight) = it.phase {
                    it.phase = Phase::Done;
                    (it.stream.flow).dropped(&flight, &mut it.stream.driver.call());
                }
            },
        }
    }
}

/// The iterator of a [`RetryStream`]. An error is its last item.
#[must_use = "iterators are lazy"]
pub struct Items<R, I> {
    // First, so that a dropped iterator is closed before its gates hear of it.
    phase: Phase<I>,
    stream: R,
    // A `Drop` can have no bounds of its own.
    on_drop: fn(&mut Self),
}

impl<R, I> Drop for Items<R, I> {
    fn drop(&mut self) {
        (self.on_drop)(self);
    }
}

enum Phase<I> {
    New,
    Waiting(Option<Duration>),
    Streaming(I, InFlight),
    Done,
}

impl<S, I, V, E, Src, H, K, Q, O, M, W> Iterator
    for Items<RetryStream<S, V, E, Flow<Src, H, K, Q>, O, M, W>, I::IntoIter>
where
    S: Sleeper,
    Src: Source<V, Opened = Result<I, E>>,
    I: IntoIterator<Item = Result<V, E>>,
    H: Hold<V>,
    K: Completion<V>,
    Q: Tab<V>,
    O: Options<E>,
    M: Output<E>,
    W: CancelSignal,
{
    type Item = Result<Src::Item, M::Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let RetryStream { driver, flow, .. } = &mut self.stream;
        loop {
            let (flight, ending) = match &mut self.phase {
                Phase::Streaming(items, flight) => {
                    let cancelled = driver.watch.is_cancelled();
                    let ending = if let ending @ Some(_) = between_items(cancelled, &driver.call())
                    {
                        ending
                    } else if let Some(item) = flow.release() {
                        return Some(Ok(item));
                    } else {
                        let _entered = driver.call().enter();
                        match items.next() {
                            Some(Ok(item)) => {
                                match flow.accept(item, || driver.call().commit(flight)) {
                                    Some(item) => return Some(Ok(item)),
                                    None => continue,
                                }
                            }
                            Some(Err(error)) => Some(Setback::error(error)),
                            None => None,
                        }
                    };
                    (*flight, ending)
                }
                Phase::New => {
                    driver.call().begin();
                    self.phase = Phase::Waiting(None);
                    continue;
                }
                Phase::Waiting(wait) => match driver.turn(*wait) {
                    Ok((attempt, flight)) => {
                        let _entered = driver.call().enter();
                        match flow.source.open(attempt) {
                            Ok(items) => {
                                self.phase = Phase::Streaming(items.into_iter(), flight);
                                continue;
                            }
                            Err(error) => (flight, Some(Setback::error(error))),
                        }
                    }
                    Err(error) => {
                        self.phase = Phase::Done;
                        return Some(Err(error));
                    }
                },
                Phase::Done => return flow.release().map(Ok),
            };
            // The connection is closed before any wait.
            self.phase = Phase::Done;
            let cancelled = driver.watch.is_cancelled();
            let last = match flow.end_attempt(
                Some(flight),
                ending,
                cancelled,
                &mut driver.state,
                &mut driver.timer,
            ) {
                Next::Retry { wait, marker } => {
                    self.phase = Phase::Waiting(Some(wait));
                    marker.map(Ok)
                }
                Next::End(error) => error.map(Err),
            };
            if last.is_some() {
                return last;
            }
        }
    }
}

opaque_debug!(RetryStream<S, V, E, F, O, M, W>);
opaque_debug!(Items<R, I>);
