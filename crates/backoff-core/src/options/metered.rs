//! A call's outcome, retries and waits, and its gates' state, as `metrics`.
//!
//! Every label but the caller's own names for the operation and its targets is a constant, so the series are few.

use core::time::Duration;
use std::string::String;
use std::vec::Vec;

use metrics::{Label, counter, gauge, histogram};

use super::metric_names::{
    self, ATTEMPT_SECONDS, ATTEMPTS, CALLS, HEDGES, HEDGES_WON, RETRIES, WAIT_SECONDS,
};
use super::name::Name;
use super::stack::Additive;
use crate::call::{CallOption, Limits, Step, WaitCause};
use crate::failure::Stop;
use crate::time::{Clock, nanos};

/// Set by `.metered`.
#[derive(Clone, Debug)]
pub struct Metered<N: Name> {
    /// `None` once a later option has replaced it.
    operation: Option<N>,
    /// A loop form begins calls that may never be made, so one counts only once it asks or waits.
    is_running: bool,
    /// The cause of the wait that is under way, and when it began.
    waiting: Option<(&'static str, Duration)>,
}

impl<N: Name> Metered<N> {
    pub(crate) const fn new(operation: N) -> Self {
        Self {
            operation: Some(operation),
            is_running: false,
            waiting: None,
        }
    }

    /// `None` if the option is turned off.
    fn labels(&self, target: Option<&str>) -> Option<Vec<Label>> {
        let operation = Label::new("operation", String::from(self.operation.name()?));
        let target = target.map(|name| Label::new("target", String::from(name)));
        Some([operation].into_iter().chain(target).collect())
    }

    fn count(&self, name: &'static str, label: Option<(&'static str, &'static str)>) {
        if let Some(mut labels) = self.labels(None) {
            labels.extend(label.as_ref().map(Label::from));
            counter!(name, labels).increment(1);
        }
    }

    fn end_wait(&mut self, clock: &dyn Clock) {
        if let Some((cause, since)) = self.waiting.take() {
            if let Some(mut labels) = self.labels(None) {
                labels.push(Label::new("cause", cause));
                histogram!(WAIT_SECONDS, labels).record(nanos::sub(clock.now(), since));
            }
        }
    }

    fn end_call(&mut self, outcome: &'static str) {
        (self.is_running, self.waiting) = (false, None);
        self.count(CALLS, Some(("outcome", outcome)));
    }

    /// Counts a call that was given up from outside, as by a timeout around it.
    fn give_up(&mut self) {
        if self.is_running {
            self.end_call("dropped");
        }
    }
}

impl<N: Name> Additive for Metered<N> {}

impl<E, N: Name> CallOption<E> for Metered<N> {
    fn observe(&mut self, step: Step<'_, E>, clock: &dyn Clock) {
        match step {
            Step::Begin => {
                metric_names::describe();
                self.give_up();
            }
            Step::Replaced { is_metered, .. } if is_metered => self.operation = None,
            Step::Ask => self.is_running = true,
            Step::Retry {
                retry, is_polling, ..
            } => {
                self.is_running = true;
                let reason = match is_polling {
                    true => "not_ready",
                    false => retry.reason().as_str(),
                };
                self.count(RETRIES, Some(("reason", reason)));
            }
            Step::Wait(waiting) => {
                let cause = match waiting.cause {
                    WaitCause::Schedule(_) => "schedule",
                    WaitCause::Hint(_) => "hint",
                    WaitCause::Gate => "gate",
                };
                // A wait at a gate is announced again when it grows.
                if self.waiting.is_none_or(|(earlier, _)| earlier != cause) {
                    self.end_wait(clock);
                    self.waiting = Some((cause, clock.now()));
                }
            }
            Step::Attempt => self.end_wait(clock),
            Step::End { stop, .. } => {
                self.end_wait(clock);
                self.end_call(stop.map_or("success", Stop::as_str));
            }
            Step::Hedge => self.count(HEDGES, None),
            Step::HedgeWon => self.count(HEDGES_WON, None),
            Step::AtTarget(target, outcome, took) => {
                if let Some(mut labels) = self.labels(Some(target)) {
                    histogram!(ATTEMPT_SECONDS, labels.clone()).record(took);
                    labels.push(Label::new("outcome", outcome.as_str()));
                    counter!(ATTEMPTS, labels).increment(1);
                }
            }
            Step::Gauge(target, name, value) => {
                if let Some(labels) = self.labels(target) {
                    gauge!(name, labels).set(value);
                }
            }
            _ => {}
        }
    }

    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        limits.is_metered = true;
    }
}

impl<N: Name> Drop for Metered<N> {
    fn drop(&mut self) {
        self.give_up();
    }
}
