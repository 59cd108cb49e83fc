//! A hedged stream's attempts race to their first content, each with a preamble of its own.

use core::task::{Context, Poll, ready};
use std::boxed::Box;
use std::collections::VecDeque;

use futures_core::Stream;

use super::completion::Completion;
use super::flow::Flow;
use super::poll::ITEMS_PER_POLL;
use super::preamble::Hold;
use super::source::Source;
use super::tab::Tab;
use crate::call::{Attempt, AttemptFuture, Failure, Live, Options, Output};
use crate::drive::Boxed;
use crate::drive::driver::Setback;
use crate::drive::race::{Contest, Runner};
use crate::time::Clock;

pub(super) struct Contender<Fut, S, V> {
    open: Option<Boxed<Fut>>,
    stream: Option<Boxed<S>>,
    held: VecDeque<V>,
    complete: bool,
}

impl<Fut, S, V> Contender<Fut, S, V> {
    pub(super) fn new(open: Fut) -> Self {
        Self {
            open: Some(Box::pin(open)),
            stream: None,
            held: VecDeque::new(),
            complete: false,
        }
    }

    /// Lends its state to the flow, or takes it back. The winner's stays there.
    fn swap<Src, K, Q>(&mut self, flow: &mut Flow<Src, impl Hold<V>, K, Q>) {
        flow.hold.swap(&mut self.held);
        core::mem::swap(&mut flow.complete, &mut self.complete);
    }
}

impl<Src, H, K, Q, Fut, S, V, E> Contest<Contender<Fut, S, V>, E> for Flow<Src, H, K, Q>
where
    Src: Source<V, Opened = Fut>,
    Fut: AttemptFuture<Output = Result<S, E>>,
    S: Stream<Item = Result<V, E>>,
    H: Hold<V>,
    K: Completion<V>,
    Q: Tab<V>,
{
    /// The first item and the rest, unless the stream has ended whole with no content.
    type Prize = Option<(Src::Item, Boxed<S>)>;

    fn begin(&mut self, attempt: Attempt) -> Contender<Fut, S, V> {
        Contender::new(self.source.open(attempt))
    }

    fn poll<C: Clock, O: Options<E>, M: Output<E>>(
        &mut self,
        runner: &mut Runner<Contender<Fut, S, V>>,
        call: &mut Live<'_, C, E, O, M>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Self::Prize, Failure<E>>> {
        let (it, flight) = (&mut runner.attempt, &mut runner.flight);
        if let Some(open) = &mut it.open {
            let (opened, _) = ready!(call.poll_attempt((open.as_mut(), flight), cx));
            (it.open, it.stream) = (None, Some(Box::pin(opened.map_err(Failure::Error)?)));
            runner.is_alive = true;
        }
        let _entered = call.enter();
        for _ in 0..ITEMS_PER_POLL {
            let stream = it
                .stream
                .as_mut()
                .expect("it is not polled once it has won");
            let next = ready!(stream.as_mut().poll_next(cx));
            runner.is_alive = true;
            it.swap(self);
            let ending = match next {
                Some(Ok(item)) => match self.accept(item, || call.commit(flight)) {
                    Some(first) => return Poll::Ready(Ok(Some(first).zip(it.stream.take()))),
                    None => {
                        it.swap(self);
                        continue;
                    }
                },
                Some(Err(error)) => Some(Setback::error(error)),
                None => None,
            };
            let Some(Setback::Failed(failure)) = self.setback(ending) else {
                return Poll::Ready(Ok(None));
            };
            it.swap(self);
            return Poll::Ready(Err(failure));
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}
