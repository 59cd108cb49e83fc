//! A stream's rules, without I/O. The async stream and the iterator only drive this.

use core::time::Duration;

use super::completion::{Completion, Progress};
use super::preamble::Hold;
use super::source::Source;
use super::tab::Tab;
use crate::call::{Call, CallOption, Failure, InFlight, Live, State};
use crate::drive::driver::Setback;
use crate::failure::Stop;
use crate::options::{Options, Output};
use crate::time::Clock;

/// A stream's source `S`, preamble `H`, completion `K` and cost `Q`.
#[derive(Debug)]
pub struct Flow<S, H = (), K = (), Q = ()> {
    pub(crate) source: S,
    pub(crate) hold: H,
    pub(crate) completion: K,
    pub(crate) tab: Q,
    /// The current attempt has delivered an item.
    pub(crate) committed: bool,
    /// The output is whole, so a failure now cannot spoil it.
    pub(super) complete: bool,
}

/// Why an attempt gives no more items: a setback, or with `None` because its stream closed.
pub(crate) type Ending<E> = Option<Setback<E>>;

/// A stream that is always ready must still be cancellable, and run out of time.
pub(crate) fn between_items<E, O: CallOption<E>, M: Output<E>>(
    cancelled: bool,
    call: &Live<'_, impl Clock, E, O, M>,
) -> Option<Setback<E>> {
    if cancelled {
        return Some(Setback::Stopped(Stop::Cancelled));
    }
    (call.timeout_left() == Some(Duration::ZERO)).then_some(Setback::Stopped(Stop::Deadline))
}

/// What follows an attempt.
pub(crate) enum Next<Item, Error> {
    Retry {
        wait: Duration,
        marker: Option<Item>,
    },
    /// The stream ends, after this error or else after the held items.
    End(Option<Error>),
}

impl<S, H, K, Q> Flow<S, H, K, Q> {
    pub(crate) const fn new(source: S, hold: H, completion: K, tab: Q) -> Self {
        Self {
            source,
            hold,
            completion,
            tab,
            committed: false,
            complete: false,
        }
    }

    /// The next held item, once the attempt has committed.
    pub(crate) fn release<T>(&mut self) -> Option<S::Item>
    where
        S: Source<T>,
        H: Hold<T>,
        Q: Tab<T>,
    {
        let item = self.committed.then(|| self.hold.release())??;
        Some(self.deliver(item))
    }

    /// Takes an item from the attempt, and returns the one to deliver, if any.
    /// `commit` is called at the commit point.
    pub(crate) fn accept<T>(&mut self, item: T, commit: impl FnOnce()) -> Option<S::Item>
    where
        S: Source<T>,
        H: Hold<T>,
        Q: Tab<T>,
        K: Completion<T>,
    {
        match self.completion.progress(&item, self.complete) {
            Progress::Output { is_whole } => self.complete = is_whole,
            Progress::Heartbeat { is_whole } => {
                self.complete = is_whole;
                return None;
            }
        }
        if self.committed {
            return Some(self.deliver(item));
        }
        let first = self.hold.offer(item, self.complete)?;
        self.committed = true;
        commit();
        Some(self.deliver(first))
    }

    fn deliver<T>(&mut self, item: T) -> S::Item
    where
        S: Source<T>,
        Q: Tab<T>,
    {
        self.tab.note(&item);
        self.source.deliver(item)
    }

    /// What an attempt's ending amounts to, unless its output is whole.
    pub(super) fn setback<T, E>(&self, ending: Ending<E>) -> Option<Setback<E>>
    where
        K: Completion<T>,
    {
        let cut = K::REQUIRED.then_some(Setback::Failed(Failure::Cut));
        ending.or(cut).filter(|_| !self.complete)
    }

    /// The consumer has dropped an open stream. One who stops at the last item has had a success.
    pub(crate) fn dropped<T, E, O: Options<E>, M: Output<E>>(
        &mut self,
        flight: &InFlight,
        call: &mut Live<'_, impl Clock, E, O, M>,
    ) where
        Q: Tab<T>,
    {
        if self.complete {
            call.succeed(flight, self.tab.take());
        }
    }

    pub(crate) fn end_attempt<T, E, O: Options<E>, M: Output<E>>(
        &mut self,
        mut flight: Option<InFlight>,
        ending: Ending<E>,
        cancelled: bool,
        state: &mut State<O, M>,
        clock: &mut impl Clock,
    ) -> Next<S::Item, M::Error>
    where
        S: Source<T>,
        H: Hold<T>,
        Q: Tab<T>,
        K: Completion<T>,
    {
        let (mut call, actual_cost) = (Call::new(state, &*clock), self.tab.take());
        let failure = match self.setback(ending) {
            Some(Setback::Failed(failure)) => failure,
            Some(Setback::Stopped(stop)) => {
                self.hold.discard();
                return Next::End(Some(call.stop(flight, stop)));
            }
            None => {
                self.committed = true;
                flight.iter_mut().for_each(|it| call.commit(it));
                call.succeed(&flight.unwrap_or_default(), actual_cost);
                return Next::End(None);
            }
        };
        self.hold.discard();
        let committed = core::mem::take(&mut self.committed);
        let mut judged = call.judge(flight, failure);
        judged.veto = (committed && !S::RECOVERS).then_some(Stop::Committed);
        judged.progressed = self.source.resets_on_progress().then_some(committed);
        match call.decide(judged.cancelled_if(cancelled)) {
            Ok((retry, wait)) => {
                clock.count_wait(wait);
                let marker = S::marker(retry).filter(|_| committed);
                Next::Retry { wait, marker }
            }
            Err(error) => Next::End(Some(error)),
        }
    }
}
