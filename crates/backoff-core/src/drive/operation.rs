use core::task::{Context, Poll};

use crate::call::{Attempt, AttemptFuture};

/// What makes an async call's attempts. A closure is one, and a type of your own can also wait for
/// capacity, as a tower service does.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a closure that takes an `Attempt`")]
pub trait Operation {
    /// One attempt.
    type Future: AttemptFuture;

    /// Begins an attempt. [`poll_ready`](Self::poll_ready) has just returned `Ready`.
    fn begin(&mut self, attempt: Attempt) -> Self::Future;

    /// Whether an attempt could be sent now. It begins only if the gates admit it at that same
    /// moment. If `.attempt_timeout` passes first, that is a timeout
    /// of this process, which is safe to retry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_ready(&mut self, _cx: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    /// No attempt begins for now, so give back whatever `poll_ready` took.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn release(&mut self) {}

    /// What an attempt with this result really cost, if that is known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn actual_cost(&mut self, _result: &<Self::Future as AttemptFuture>::Output) -> Option<u64> {
        None
    }
}

impl<F: FnMut(Attempt) -> Fut, Fut: AttemptFuture> Operation for F {
    type Future = Fut;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, attempt: Attempt) -> Fut {
        self(attempt)
    }
}

/// Set by `.actual_cost`: an operation, and what reads the cost of its values.
#[derive(Debug)]
pub struct Costed<Op, F>(pub(super) Op, pub(super) F);

impl<Op, V, E, F> Operation for Costed<Op, F>
where
    Op: Operation<Future: AttemptFuture<Output = Result<V, E>>>,
    F: FnMut(&V) -> Option<u64>,
{
    type Future = Op::Future;

    fn begin(&mut self, attempt: Attempt) -> Op::Future {
        self.0.begin(attempt)
    }

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.0.poll_ready(cx)
    }

    fn release(&mut self) {
        self.0.release();
    }

    fn actual_cost(&mut self, result: &Result<V, E>) -> Option<u64> {
        (self.1)(result.as_ref().ok()?)
    }
}

#[cfg(feature = "std")]
mod hedged {
    use core::task::{Context, Poll};
    use std::boxed::Box;

    use super::Operation;
    use crate::call::{Attempt, AttemptFuture, Failure, Live, Options, Output};
    use crate::drive::Boxed;
    use crate::drive::race::{Contest, Runner};
    use crate::time::Clock;

    /// Futures race to a success.
    impl<Op, Fut, V, E> Contest<Boxed<Fut>, E> for Op
    where
        Op: Operation<Future = Fut>,
        Fut: AttemptFuture<Output = Result<V, E>>,
    {
        type Prize = (Result<V, E>, Option<u64>);

        fn is_ready(&mut self, cx: &mut Context<'_>) -> bool {
            self.poll_ready(cx).is_ready()
        }

        fn release(&mut self) {
            Operation::release(self);
        }

        fn begin(&mut self, attempt: Attempt) -> Boxed<Fut> {
            Box::pin(Operation::begin(self, attempt))
        }

        fn poll<C: Clock, O: Options<E>, M: Output<E>>(
            &mut self,
            runner: &mut Runner<Boxed<Fut>>,
            call: &mut Live<'_, C, E, O, M>,
            cx: &mut Context<'_>,
        ) -> Poll<Result<Self::Prize, Failure<E>>> {
            let polled = call.poll_attempt((runner.attempt.as_mut(), &mut runner.flight), cx);
            polled.map(|(result, cost)| Ok((Ok(result.map_err(Failure::Error)?), cost)))
        }
    }
}
