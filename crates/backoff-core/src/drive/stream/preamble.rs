//! Items that are held back until the stream commits.

pub trait Hold<T> {
    /// Holds `item`, or commits by returning the first item to deliver.
    fn offer(&mut self, item: T, must_commit: bool) -> Option<T>;

    fn release(&mut self) -> Option<T>;

    /// Exchanges what it holds for what another attempt does.
    #[cfg(feature = "std")]
    fn swap(&mut self, _held: &mut alloc::collections::VecDeque<T>) {}

    fn discard(&mut self) {
        while self.release().is_some() {}
    }
}

/// No preamble: the first item commits.
impl<T> Hold<T> for () {
    fn offer(&mut self, item: T, _: bool) -> Option<T> {
        Some(item)
    }

    fn release(&mut self) -> Option<T> {
        None
    }
}

/// Set by `.preamble`.
#[cfg(feature = "alloc")]
#[derive(Debug)]
pub struct Preamble<F, T> {
    is_preamble: F,
    held: alloc::collections::VecDeque<T>,
}

#[cfg(feature = "alloc")]
impl<F, T> Preamble<F, T> {
    /// The item that fills the buffer commits.
    const CAPACITY: usize = 64;

    pub(crate) const fn new(is_preamble: F) -> Self {
        let held = alloc::collections::VecDeque::new();
        Self { is_preamble, held }
    }
}

#[cfg(feature = "alloc")]
impl<F: FnMut(&T) -> bool, T> Hold<T> for Preamble<F, T> {
    fn offer(&mut self, item: T, must_commit: bool) -> Option<T> {
        let commits = must_commit || !(self.is_preamble)(&item);
        self.held.push_back(item);
        if commits || self.held.len() == Self::CAPACITY {
            return self.release();
        }
        None
    }

    fn release(&mut self) -> Option<T> {
        self.held.pop_front()
    }

    #[cfg(feature = "std")]
    fn swap(&mut self, held: &mut alloc::collections::VecDeque<T>) {
        core::mem::swap(&mut self.held, held);
    }
}
