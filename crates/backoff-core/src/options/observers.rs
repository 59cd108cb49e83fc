//! The options that show a call to the caller's hooks.

use core::time::Duration;

use super::stack::Additive;
use crate::call::{CallOption, Ended, Event, Limits, Step, Waiting};
use crate::policy::Retry;
use crate::time::{Clock, nanos};

/// Set by `.on_retry`.
#[derive(Clone, Debug)]
pub struct OnRetry<F>(pub(crate) F);

impl<F> Additive for OnRetry<F> {}

impl<E, F: FnMut(&E, &Retry)> CallOption<E> for OnRetry<F> {
    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        if let Step::Retry { retry, error, .. } = step {
            error.inspect(|error| (self.0)(error, &retry));
        }
    }
}

/// Set by `.observe`.
#[derive(Clone, Debug)]
pub struct Observe<F>(pub(crate) F);

impl<F> Additive for Observe<F> {}

impl<E, F: FnMut(Event<'_, E>)> CallOption<E> for Observe<F> {
    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        match step {
            Step::Retry { retry, error, .. } => (self.0)(Event::Retry { retry, error }),
            Step::Hedge => (self.0)(Event::Hedge),
            Step::HedgeWon => (self.0)(Event::HedgeWon),
            Step::Outlived { error, .. } => (self.0)(Event::Outlived { error }),
            Step::End {
                stop: Some(stop),
                error,
            } => (self.0)(Event::Stop { stop, error }),
            _ => {}
        }
    }
}

/// Set by `.on_wait`.
#[derive(Clone, Debug)]
pub struct OnWait<F>(pub(crate) F);

impl<F> Additive for OnWait<F> {}

impl<E, F: FnMut(Waiting)> CallOption<E> for OnWait<F> {
    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        if let Step::Wait(waiting) = step {
            (self.0)(waiting);
        }
    }

    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        limits.is_watched = true;
    }
}

/// Set by `.on_end`.
#[derive(Clone, Debug)]
pub struct OnEnd<F> {
    hook: F,
    /// `None` between calls.
    account: Option<Account>,
}

#[derive(Clone, Debug)]
struct Account {
    start: Duration,
    waiting_since: Option<Duration>,
    so_far: Ended,
}

impl<F> OnEnd<F> {
    pub(crate) const fn new(hook: F) -> Self {
        let account = None;
        Self { hook, account }
    }
}

impl Account {
    fn end_wait(&mut self, clock: &dyn Clock) {
        if let Some(since) = self.waiting_since.take() {
            let waited = nanos::sub(clock.now(), since);
            self.so_far.waited = nanos::add(self.so_far.waited, waited);
        }
    }
}

impl<F> Additive for OnEnd<F> {}

impl<E, F: FnMut(Ended)> CallOption<E> for OnEnd<F> {
    fn observe(&mut self, step: Step<'_, E>, clock: &dyn Clock) {
        match (step, &mut self.account) {
            (Step::Begin, account) => {
                *account = Some(Account {
                    start: clock.now(),
                    waiting_since: None,
                    so_far: Ended::default(),
                });
            }
            (Step::Wait(_), Some(account)) => {
                account.waiting_since.get_or_insert_with(|| clock.now());
            }
            (Step::Attempt, Some(account)) => account.end_wait(clock),
            (Step::Outcome(_), Some(Account { so_far, .. })) => {
                so_far.attempts = so_far.attempts.saturating_add(1);
            }
            (Step::End { stop, .. }, Some(account)) => {
                account.end_wait(clock);
                let ended = Ended {
                    elapsed: nanos::sub(clock.now(), account.start),
                    stop,
                    ..account.so_far
                };
                self.account = None;
                (self.hook)(ended);
            }
            _ => {}
        }
    }
}
