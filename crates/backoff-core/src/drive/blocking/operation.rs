use crate::call::Attempt;
use crate::drive::Costed;

/// What makes a blocking call's attempts: a closure, perhaps with an `.actual_cost`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a closure that takes an `Attempt`")]
pub trait Operation {
    type Output;

    /// The attempt's result, and what it really cost if that is known.
    fn run(&mut self, attempt: Attempt) -> (Self::Output, Option<u64>);
}

impl<F: FnMut(Attempt) -> R, R> Operation for F {
    type Output = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run(&mut self, attempt: Attempt) -> (R, Option<u64>) {
        (self(attempt), None)
    }
}

impl<Op: Operation<Output = Result<V, E>>, V, E, F: FnMut(&V) -> Option<u64>> Operation
    for Costed<Op, F>
{
    type Output = Result<V, E>;

    fn run(&mut self, attempt: Attempt) -> (Result<V, E>, Option<u64>) {
        let (result, _) = self.0.run(attempt);
        let cost = result.as_ref().ok().and_then(&mut self.1);
        (result, cost)
    }
}
