//! Whether a stream's output is whole.

/// What an item says of its stream, for `.progress`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Progress {
    /// It is for the consumer.
    Output {
        /// Whether nothing would be missing if the stream ended here.
        is_whole: bool,
    },
    /// It only shows that the stream is alive, and is dropped.
    Heartbeat {
        /// Whether nothing would be missing if the stream ended here.
        is_whole: bool,
    },
}

pub trait Completion<T> {
    /// Whether an end before the output is whole is a cut.
    const REQUIRED: bool;

    fn progress(&mut self, item: &T, was_whole: bool) -> Progress;
}

/// Any end is a whole one.
impl<T> Completion<T> for () {
    const REQUIRED: bool = false;

    fn progress(&mut self, _: &T, _: bool) -> Progress {
        Progress::Output { is_whole: false }
    }
}

/// Set by `.complete_when`.
#[derive(Debug)]
pub struct CompleteWhen<F>(pub(crate) F);

impl<T, F: FnMut(&T) -> bool> Completion<T> for CompleteWhen<F> {
    const REQUIRED: bool = true;

    fn progress(&mut self, item: &T, was_whole: bool) -> Progress {
        let is_whole = (self.0)(item) || was_whole;
        Progress::Output { is_whole }
    }
}

/// Set by `.progress`.
#[derive(Debug)]
pub struct ProgressBy<F>(pub(crate) F);

impl<T, F: FnMut(&T) -> Progress> Completion<T> for ProgressBy<F> {
    const REQUIRED: bool = true;

    fn progress(&mut self, item: &T, _: bool) -> Progress {
        (self.0)(item)
    }
}
