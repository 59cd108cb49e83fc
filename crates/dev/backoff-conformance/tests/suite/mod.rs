//! What every adapter must do, on virtual time.

/// The adapter's `retry` around a script, on the world's timer.
macro_rules! call {
    ($world:expr, $policy:expr, $script:expr) => {
        $crate::adapter::retry($policy, $world.operation(&$script)).timer($world.timer())
    };
}

/// The adapter's `retry_stream` around a script, on the world's timer.
macro_rules! stream {
    ($world:expr, $policy:expr, $script:expr) => {
        $crate::adapter::retry_stream($policy, |attempt| $world.open(&$script, attempt, 0))
            .timer($world.timer())
    };
}

/// The adapter's `resume_stream` around a script whose items are their own offsets.
macro_rules! resumed {
    ($world:expr, $policy:expr, $script:expr) => {
        $crate::adapter::resume_stream(
            $policy,
            0,
            |attempt, offset| $world.open(&$script, attempt, offset),
            |offset, item| *offset = item + 1,
        )
        .timer($world.timer())
    };
}

mod cancellation;
mod gates;
mod hooks;
mod loop_form;
mod options;
mod policies;
mod progress;
mod settings;
mod stops;
mod stream_property;
mod streams;

use backoff_conformance::{Fault, Step};

/// A stream that opens at once, gives these items at once, and then fails or closes.
pub fn serves(items: impl IntoIterator<Item = u32>, then: Option<Fault>) -> Step<Vec<Step>> {
    let results = items.into_iter().map(Ok).chain(then.map(Err));
    (0, Ok(results.map(|result| (0, result)).collect()))
}
