//! A call's retries as `tracing` events.

use alloc::boxed::Box;
use alloc::string::String;
use core::error::Error;
use core::fmt::Display;
use core::time::Duration;

use tracing::{Span, field::Empty};

use super::excerpt::excerpt;
use super::name::Name;
use super::stack::Additive;
use crate::call::{CallOption, Limits, Step, WaitCause, Waiting};
use crate::failure::error_chain;
use crate::time::Clock;

/// A throttle's pace makes many shorter waits, which are nothing to report.
const SHORTEST_LOGGED_WAIT: Duration = Duration::from_secs(1);

/// Set by `.logged`, and with a closure that finds an error's source by `.logged_with_sources`.
#[derive(Clone, Debug)]
pub struct Logged<N, F = ()> {
    /// `None` once a later option has replaced it.
    operation: Option<N>,
    source: F,
    /// The running attempt's, and that of the other while there is a hedge, if a subscriber wants them.
    spans: Option<Box<[Span; 2]>>,
}

impl<N, F> Logged<N, F> {
    pub(crate) fn new(operation: N, source: F) -> Self {
        let (operation, spans) = (Some(operation), None);
        Self {
            operation,
            source,
            spans,
        }
    }
}

trait Describe<E> {
    fn describe(&self, error: &E) -> String;
}

impl<E: Display> Describe<E> for () {
    fn describe(&self, error: &E) -> String {
        excerpt(error)
    }
}

impl<E: Display, F: Fn(&E) -> Option<&(dyn Error + 'static)>> Describe<E> for F {
    fn describe(&self, error: &E) -> String {
        let sources = self(error).into_iter().flat_map(error_chain);
        let mut text = excerpt(error);
        for source in sources.map(|source| excerpt(&source)) {
            // Many errors print their source themselves.
            if !text.contains(&source) {
                text = excerpt(&format_args!("{text}: {source}"));
            }
        }
        text
    }
}

impl<N, F> Additive for Logged<N, F> {}

impl<E, N: Name, F: Describe<E>> CallOption<E> for Logged<N, F> {
    fn limit<'a>(&'a self, limits: &mut Limits<'a>) {
        (limits.is_logged, limits.span) = (true, self.spans.as_deref().map(|it| &it[0]));
    }

    fn observe(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        match (step, self.operation.name()) {
            (Step::Replaced { is_logged, .. }, _) if is_logged => self.operation = None,
            (Step::Admitted(attempt, target_name), Some(operation)) => {
                let (number, is_hedge) = (attempt.number(), attempt.is_hedge().then_some(true));
                let span = tracing::info_span!(
                    target: "backoff", "attempt", operation, number, is_hedge, target_name, outcome = Empty
                );
                if !span.is_disabled() {
                    self.spans
                        .get_or_insert_with(|| [Span::none(), Span::none()].into())[0] = span;
                }
            }
            (Step::Outcome(outcome), _) => {
                if let Some([span, _]) = self.spans.as_deref_mut() {
                    core::mem::replace(span, Span::none()).record("outcome", outcome.as_str());
                }
            }
            (Step::Fork | Step::Switch | Step::Join, _) => {
                self.spans.iter_mut().for_each(|it| it.swap(0, 1));
            }
            (Step::Begin | Step::End { .. }, _) => self.spans = None,
            (_, Some(operation)) => log(step, operation, |error| self.source.describe(error)),
            (_, None) => {}
        }
    }
}

fn log<E>(step: Step<'_, E>, operation: &str, describe: impl Fn(&E) -> String) {
    match step {
        Step::Retry {
            retry,
            is_polling: true,
            ..
        } => tracing::debug!(
            target: "backoff",
            operation,
            number = retry.number(),
            limit = retry.max_retries(),
            delay = ?retry.delay(),
            "not ready"
        ),
        // Subscribers quote and escape a string, but print a `Display` value as it is.
        Step::Retry { retry, error, .. } => tracing::warn!(
            target: "backoff",
            operation,
            number = retry.number(),
            limit = retry.max_retries(),
            delay = ?retry.delay(),
            reason = retry.reason().as_str(),
            error = error.map(describe).as_deref(),
            "retrying"
        ),
        Step::Hedge => tracing::info!(target: "backoff", operation, "hedging"),
        Step::HedgeWon => tracing::info!(target: "backoff", operation, "the hedge won"),
        Step::Outlived { error, .. } => tracing::warn!(
            target: "backoff",
            operation,
            error = error.map(describe).as_deref(),
            "an attempt failed, and the other runs on"
        ),
        Step::Wait(Waiting {
            cause: WaitCause::Gate,
            expected: Some(delay),
        }) if delay >= SHORTEST_LOGGED_WAIT => {
            tracing::info!(target: "backoff", operation, ?delay, "waiting at a gate");
        }
        _ => {}
    }
}
