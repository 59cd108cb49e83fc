//! Options stack on the policy. Hooks all run; the latest classifier and generator win.

use core::task::Waker;
use core::time::Duration;

use rand_core::Rng;

use super::layer::{Additive, Admission, Layer, sooner};
use crate::{Classify, Clock, Event, Policy, Reason, Stop, Verdict};

/// A policy with its options, complete enough to run a call that fails with `E`.
///
/// It is sealed. Use it to take or return a configured retry without spelling out its options.
#[diagnostic::on_unimplemented(
    message = "this retry needs one more option",
    note = "if `{E}` does not implement `Classify`, add `.when(|e| ..)`, `.classify(|e| ..)` or `.any_error()`",
    note = "for `anyhow::Error` or `Box<dyn Error>`, add `.classify(|e| classify_error(e.as_ref()))`",
    note = "without `std`, add `.rng(FastRng::with_seed(..))`, with a seed that differs between devices"
)]
pub trait Options<E>: Stack<E> + Classifies<E> + Draws {}

impl<E, O: Stack<E> + Classifies<E> + Draws> Options<E> for O {}

pub trait HasPolicy {
    fn policy(&self) -> &Policy;
}

pub trait Stack<E>: HasPolicy + Layer<E> {}

impl<E, O: HasPolicy + Layer<E>> Stack<E> for O {}

#[diagnostic::on_unimplemented(
    message = "`{E}` does not say which failures are worth a retry",
    note = "add `.when(|e| ..)`, `.classify(|e| ..)` or `.any_error()`, or implement `Classify` for `{E}`",
    note = "for `anyhow::Error` or `Box<dyn Error>`, add `.classify(|e| classify_error(e.as_ref()))`"
)]
pub trait Classifies<E> {
    fn verdict(&mut self, error: &E) -> Verdict;
}

#[diagnostic::on_unimplemented(
    message = "without `std` there is no default source of jitter",
    note = "add `.rng(FastRng::with_seed(..))`, with a seed that differs between devices"
)]
pub trait Draws {
    /// The policy and a source of one random word, borrowed together.
    fn policy_and_random(&mut self) -> (&Policy, impl FnOnce() -> u64);
}

impl<P: AsRef<Policy>> HasPolicy for P {
    #[inline]
    fn policy(&self) -> &Policy {
        self.as_ref()
    }
}

impl<E, P: AsRef<Policy>> Layer<E> for P {}

impl<E: Classify, P: AsRef<Policy>> Classifies<E> for P {
    #[inline]
    fn verdict(&mut self, error: &E) -> Verdict {
        error.classify()
    }
}

#[cfg(feature = "std")]
impl<P: AsRef<Policy>> Draws for P {
    #[inline]
    fn policy_and_random(&mut self) -> (&Policy, impl FnOnce() -> u64) {
        (P::as_ref(self), || fastrand::u64(..))
    }
}

/// The options `O`, and one more.
#[derive(Clone, Debug)]
pub struct With<O, L>(pub(crate) O, pub(crate) L);

impl<O: HasPolicy, L> HasPolicy for With<O, L> {
    #[inline]
    fn policy(&self) -> &Policy {
        self.0.policy()
    }
}

impl<E, O: Layer<E>, L: Layer<E>> Layer<E> for With<O, L> {
    #[inline]
    fn call_begins(&mut self, clock: &impl Clock) {
        self.0.call_begins(clock);
        self.1.call_begins(clock);
    }

    #[inline]
    fn admit(&mut self, clock: &impl Clock, waker: &impl Fn() -> Waker) -> Admission {
        match self.0.admit(clock, waker) {
            Admission::Go => self.1.admit(clock, waker),
            wait => {
                // Standing in two lines would block the one that is not being asked.
                self.1.leave();
                wait
            }
        }
    }

    #[inline]
    fn is_open(&self) -> bool {
        self.0.is_open() && self.1.is_open()
    }

    #[inline]
    fn is_queued(&self) -> bool {
        self.0.is_queued() || self.1.is_queued()
    }

    #[inline]
    fn leave(&mut self) {
        self.0.leave();
        self.1.leave();
    }

    #[inline]
    fn attempt_begins(&mut self, clock: &impl Clock) {
        self.0.attempt_begins(clock);
        self.1.attempt_begins(clock);
    }

    #[inline]
    fn attempt_left(&self, clock: &impl Clock) -> Option<Duration> {
        sooner(self.0.attempt_left(clock), self.1.attempt_left(clock))
    }

    #[inline]
    fn call_left(&self, clock: &impl Clock) -> Option<Duration> {
        sooner(self.0.call_left(clock), self.1.call_left(clock))
    }

    #[inline]
    fn succeeded(&mut self, clock: &impl Clock) {
        self.0.succeeded(clock);
        self.1.succeeded(clock);
    }

    #[inline]
    fn failed(&mut self, verdict: Verdict, max_retry_after: Duration, clock: &impl Clock) {
        self.0.failed(verdict, max_retry_after, clock);
        self.1.failed(verdict, max_retry_after, clock);
    }

    #[inline]
    fn was_healthy(&self, silence: Duration, clock: &impl Clock) -> Option<bool> {
        let latest = self.1.was_healthy(silence, clock);
        latest.or_else(|| self.0.was_healthy(silence, clock))
    }

    #[inline]
    fn permit(&mut self) -> Result<(), Stop> {
        self.0.permit()?;
        self.1.permit()
    }

    #[inline]
    fn observe(&mut self, event: Event<'_, E>) {
        self.0.observe(event);
        self.1.observe(event);
    }
}

/// Set by `.classify`, and around [`When`] and [`AnyError`] by their options.
#[derive(Clone, Debug)]
pub struct Classifier<F>(pub(crate) F);

/// Set by `.when`.
#[derive(Clone, Debug)]
pub struct When<F>(pub(crate) F);

/// Set by `.any_error`.
#[derive(Clone, Debug)]
pub struct AnyError(pub(crate) ());

/// Set by `.rng`.
#[derive(Clone, Debug)]
pub struct Random<R>(pub(crate) R);

impl<E, F> Layer<E> for Classifier<F> {}
impl<E, R> Layer<E> for Random<R> {}

impl<E, O, F: Judge<E>> Classifies<E> for With<O, Classifier<F>> {
    #[inline]
    fn verdict(&mut self, error: &E) -> Verdict {
        self.1.0.judge(error)
    }
}

impl<E, O: Classifies<E>, R> Classifies<E> for With<O, Random<R>> {
    #[inline]
    fn verdict(&mut self, error: &E) -> Verdict {
        self.0.verdict(error)
    }
}

impl<E, O: Classifies<E>, L: Additive> Classifies<E> for With<O, L> {
    #[inline]
    fn verdict(&mut self, error: &E) -> Verdict {
        self.0.verdict(error)
    }
}

impl<O: HasPolicy, R: Rng> Draws for With<O, Random<R>> {
    #[inline]
    fn policy_and_random(&mut self) -> (&Policy, impl FnOnce() -> u64) {
        (self.0.policy(), || self.1.0.next_u64())
    }
}

impl<O: Draws, F> Draws for With<O, Classifier<F>> {
    #[inline]
    fn policy_and_random(&mut self) -> (&Policy, impl FnOnce() -> u64) {
        self.0.policy_and_random()
    }
}

impl<O: Draws, L: Additive> Draws for With<O, L> {
    #[inline]
    fn policy_and_random(&mut self) -> (&Policy, impl FnOnce() -> u64) {
        self.0.policy_and_random()
    }
}

pub trait Judge<E> {
    fn judge(&mut self, error: &E) -> Verdict;
}

impl<E, F: FnMut(&E) -> Verdict> Judge<E> for F {
    #[inline]
    fn judge(&mut self, error: &E) -> Verdict {
        self(error)
    }
}

impl<E, F: FnMut(&E) -> bool> Judge<E> for When<F> {
    #[inline]
    fn judge(&mut self, error: &E) -> Verdict {
        if (self.0)(error) {
            Verdict::retry(Reason::Other)
        } else {
            Verdict::PERMANENT
        }
    }
}

impl<E> Judge<E> for AnyError {
    #[inline]
    fn judge(&mut self, _: &E) -> Verdict {
        Verdict::retry(Reason::Other)
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;
    use crate::Throttle;
    use crate::options::{AttemptTimeout, ResetAfter, Throttled, Timeout};

    fn is_open(option: impl Layer<()>) -> bool {
        With(Policy::DEFAULT, option).is_open()
    }

    /// Only speed depends on the `true` answers, so no behaviour can show them.
    #[test]
    fn options_keep_a_call_off_the_quick_start_only_while_they_are_in_force() {
        let throttle = Throttle::new();
        for limit in [None, Some(Duration::from_secs(1))] {
            limit.inspect(|until| throttle.hold_until(*until));
            let open = [
                is_open(Timeout::new(limit)),
                is_open(AttemptTimeout::new(limit)),
                is_open(ResetAfter::new(limit)),
                is_open(Throttled::new(&throttle)),
            ];
            assert_eq!(open, [limit.is_none(); 4]);
        }
    }
}
