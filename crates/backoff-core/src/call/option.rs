//! What an option can give a call: limits, a gate, or an observer.

use core::task::Waker;

use super::event::Step;
use super::limits::Limits;
use crate::failure::{Reason, Verdict};
use crate::gate::GateId;
use crate::gate::composed::Visit;
use crate::gate::id::Later;
use crate::time::Clock;

/// A policy with its options, complete enough to run a call that fails with `E`.
///
/// It is sealed. Use it to take or return a configured retry without spelling out its options.
#[diagnostic::on_unimplemented(
    message = "this retry needs one more option",
    note = "if `{E}` does not implement `Classify`, add `.when(|e| ..)`, `.classify(|e| ..)` or `.any_error()`",
    note = "for `anyhow::Error` or `Box<dyn Error>`, add `.classify(|e| classify_error(e.as_ref()))`",
    note = "without `std`, add `.rng(FastRng::with_seed(..))`, with a seed that differs between devices"
)]
pub trait Options<E>: CallOption<E> + Classifies<E> + Draws {}

impl<E, O: CallOption<E> + Classifies<E> + Draws> Options<E> for O {}

/// One option, or a policy with all its options. Most need one method.
pub(crate) trait CallOption<E> {
    /// Sets its values. The options do so in order, so a later one replaces an earlier.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn limit<'a>(&'a self, _limits: &mut Limits<'a>) {}

    /// Shows its gate to `visit`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_gates(&mut self, _later: Later<'_>, _visit: Visit<'_>) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_gate(&self, _id: GateId) -> bool {
        false
    }

    /// The clock is passed, not the time, so that it is read only by those that need it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe(&mut self, _step: Step<'_, E>, _clock: &dyn Clock) {}

    /// Whether the schedule's wait should end now. If not, `waker` is woken when it should.
    fn is_woken(&mut self, _waker: &Waker) -> bool {
        false
    }

    /// Whether the call may no longer wait or be retried. If it may, `waker` is woken when that ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_draining(&mut self, _waker: Option<&dyn Fn() -> Waker>) -> bool {
        false
    }

    /// Supplies or changes a failed attempt's error, before it is classified.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn amend(&mut self, _failed: &mut Failed<'_, E>) {}
}

pub(crate) struct Failed<'a, E> {
    pub(crate) target: Option<u16>,
    pub(crate) error: Option<E>,
    /// Why it failed, if that was with no error.
    pub(crate) reason: Reason,
    /// The error that the call has kept from an earlier attempt.
    pub(crate) earlier: &'a mut Option<E>,
}

// These two stand apart so that a call that lacks either does not compile.

#[diagnostic::on_unimplemented(
    message = "`{E}` does not say which failures are worth a retry",
    note = "add `.when(|e| ..)`, `.classify(|e| ..)` or `.any_error()`, or implement `Classify` for `{E}`",
    note = "for `anyhow::Error` or `Box<dyn Error>`, add `.classify(|e| classify_error(e.as_ref()))`"
)]
pub(crate) trait Classifies<E> {
    fn verdict(&mut self, error: &E) -> Verdict;
}

#[diagnostic::on_unimplemented(
    message = "without `std` there is no default source of jitter",
    note = "add `.rng(FastRng::with_seed(..))`, with a seed that differs between devices"
)]
pub(crate) trait Draws {
    fn draw(&mut self) -> u64;
}
