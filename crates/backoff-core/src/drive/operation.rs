use core::task::{Context, Poll};

use crate::call::Attempt;

/// What makes an async call's attempts. A closure is one, and a type of your own can also wait for
/// capacity, as a tower service does.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a closure that takes an `Attempt`")]
pub trait Operation {
    /// One attempt.
    type Future;

    /// Begins an attempt. [`poll_ready`](Self::poll_ready) has just returned `Ready`.
    fn begin(&mut self, attempt: Attempt) -> Self::Future;

    /// Whether an attempt could be sent now. It begins only if the gates admit it at that same
    /// moment. If `.attempt_timeout` passes first, that is a timeout
    /// of this process, which is safe to retry.
    #[inline(always)]
    fn poll_ready(&mut self, _cx: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    /// No attempt begins for now, so give back whatever `poll_ready` took.
    #[inline(always)]
    fn release(&mut self) {}
}

impl<F: FnMut(Attempt) -> Fut, Fut> Operation for F {
    type Future = Fut;

    #[inline(always)]
    fn begin(&mut self, attempt: Attempt) -> Fut {
        self(attempt)
    }
}
