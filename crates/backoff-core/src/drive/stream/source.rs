//! How a stream is opened, and what may follow a failure after it has committed.

use crate::call::Attempt;
use crate::policy::Retry;

/// An item of a stream that may restart.
///
/// There are only these two cases, so a `match` cannot overlook the marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use = "a restart means that the items so far must be discarded"]
pub enum Restartable<T> {
    /// The next item of the current attempt.
    Item(T),
    /// Discard every item so far: after this retry's wait, the output begins again.
    Restart(Retry),
}

pub trait Source<T> {
    type Opened;
    type Item;

    /// Whether a failure after the commit point may be retried.
    const RECOVERS: bool;

    fn open(&mut self, attempt: Attempt) -> Self::Opened;

    /// Called as each item is handed to the consumer, and for no other.
    fn deliver(&mut self, item: T) -> Self::Item;

    /// What the consumer is told of a retry after the commit point.
    fn marker(_retry: Retry) -> Option<Self::Item> {
        None
    }

    fn resets_on_progress(&self) -> bool {
        false
    }
}

/// A stream that ends at a failure after its commit point.
#[derive(Debug)]
pub struct Once<Op>(pub(crate) Op);

impl<T, Op: FnMut(Attempt) -> R, R> Source<T> for Once<Op> {
    type Opened = R;
    type Item = T;

    const RECOVERS: bool = false;

    fn open(&mut self, attempt: Attempt) -> R {
        (self.0)(attempt)
    }

    fn deliver(&mut self, item: T) -> T {
        item
    }
}

/// Set by `.restartable`.
#[derive(Debug)]
pub struct Restart<Op>(pub(crate) Op);

impl<T, Op: FnMut(Attempt) -> R, R> Source<T> for Restart<Op> {
    type Opened = R;
    type Item = Restartable<T>;

    const RECOVERS: bool = true;

    fn open(&mut self, attempt: Attempt) -> R {
        (self.0)(attempt)
    }

    fn deliver(&mut self, item: T) -> Restartable<T> {
        Restartable::Item(item)
    }

    fn marker(retry: Retry) -> Option<Restartable<T>> {
        Some(Restartable::Restart(retry))
    }
}

/// A stream that reopens from a cursor.
#[derive(Debug)]
pub struct Resume<Op, C, A> {
    open: Op,
    cursor: C,
    advance: A,
    pub(crate) reset_on_progress: bool,
}

impl<Op, C, A> Resume<Op, C, A> {
    pub(crate) const fn new(cursor: C, open: Op, advance: A) -> Self {
        Self {
            open,
            cursor,
            advance,
            reset_on_progress: false,
        }
    }
}

impl<T, Op, C, A, R> Source<T> for Resume<Op, C, A>
where
    Op: FnMut(Attempt, C) -> R,
    C: Clone,
    A: FnMut(&mut C, &T),
{
    type Opened = R;
    type Item = T;

    const RECOVERS: bool = true;

    fn open(&mut self, attempt: Attempt) -> R {
        (self.open)(attempt, self.cursor.clone())
    }

    fn deliver(&mut self, item: T) -> T {
        (self.advance)(&mut self.cursor, &item);
        item
    }

    fn resets_on_progress(&self) -> bool {
        self.reset_on_progress
    }
}
