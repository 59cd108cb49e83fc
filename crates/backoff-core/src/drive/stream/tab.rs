//! What a stream's items say that it really cost.

pub trait Tab<T> {
    /// Is shown each item as it is delivered.
    fn note(&mut self, _item: &T) {}

    /// The cost of the attempt that has ended.
    fn take(&mut self) -> Option<u64> {
        None
    }
}

impl<T> Tab<T> for () {}

/// Set by `.actual_cost`, with its latest answer.
#[derive(Debug)]
pub struct CostBy<F>(pub(crate) F, pub(crate) Option<u64>);

impl<T, F: FnMut(&T) -> Option<u64>> Tab<T> for CostBy<F> {
    fn note(&mut self, item: &T) {
        self.1 = (self.0)(item).or(self.1);
    }

    fn take(&mut self) -> Option<u64> {
        self.1.take()
    }
}
