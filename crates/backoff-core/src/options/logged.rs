//! A call's retries as `tracing` events.

use alloc::string::String;
use core::error::Error;
use core::fmt::Display;
use core::time::Duration;

use super::Shared;
use super::excerpt::excerpt;
use super::stack::Additive;
use crate::call::{Hooks, Step, WaitCause, Waiting};
use crate::failure::MAX_LINKS;
use crate::time::Clock;

/// A throttle's pace makes many shorter waits, which are nothing to report.
const SHORTEST_LOGGED_WAIT: Duration = Duration::from_secs(1);

/// Set by `.logged`.
#[derive(Clone, Debug)]
pub struct Logged<N>(pub(crate) N);

impl<N> Additive for Logged<N> {}

impl<E: Display, N: Shared<str>> Hooks<E> for Logged<N> {
    #[inline]
    fn hear(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        log(step, &self.0, excerpt);
    }
}

/// Set by `.logged_with_sources`.
#[derive(Clone, Debug)]
pub struct LoggedWithSources<N, F>(pub(crate) N, pub(crate) F);

impl<N, F> Additive for LoggedWithSources<N, F> {}

impl<E: Display, N: Shared<str>, F> Hooks<E> for LoggedWithSources<N, F>
where
    F: Fn(&E) -> Option<&(dyn Error + 'static)>,
{
    #[inline]
    fn hear(&mut self, step: Step<'_, E>, _: &dyn Clock) {
        log(step, &self.0, |error| {
            let sources = core::iter::successors((self.1)(error), |link| (*link).source());
            let mut text = excerpt(error);
            for source in sources.take(MAX_LINKS).map(|source| excerpt(&source)) {
                // Many errors print their source themselves.
                if !text.contains(&source) {
                    text = excerpt(&format_args!("{text}: {source}"));
                }
            }
            text
        });
    }
}

#[inline]
fn log<E>(step: Step<'_, E>, name: &impl Shared<str>, describe: impl Fn(&E) -> String) {
    let Some(operation) = name.shared() else {
        return;
    };
    match step {
        Step::Retry {
            retry,
            polling: true,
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
        Step::Wait(Waiting {
            cause: WaitCause::Gate,
            expected: Some(delay),
        }) if delay >= SHORTEST_LOGGED_WAIT => {
            tracing::info!(target: "backoff", operation, ?delay, "waiting at a gate");
        }
        _ => {}
    }
}
