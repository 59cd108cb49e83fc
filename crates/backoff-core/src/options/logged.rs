use alloc::string::String;
use core::fmt::{self, Display, Write};

use super::Shared;
use super::layer::{Additive, Layer};
use crate::Event;

/// An error's text may be a server's, so only this many bytes of it are logged.
const MAX_ERROR_BYTES: usize = 1024;

/// Set by `.logged`.
#[derive(Clone, Debug)]
pub struct Logged<N>(pub(crate) N);

impl<N> Additive for Logged<N> {}

impl<E: Display, N: Shared<str>> Layer<E> for Logged<N> {
    fn observe(&mut self, event: Event<'_, E>) {
        let (Event::Retry { retry, error }, Some(operation)) = (event, self.0.shared()) else {
            return;
        };
        // Subscribers quote and escape a string, but print a `Display` value as it is.
        tracing::warn!(
            target: "backoff",
            operation,
            number = retry.number(),
            limit = retry.max_retries(),
            delay = ?retry.delay(),
            reason = retry.reason().as_str(),
            error = error.map(excerpt).as_deref(),
            "retrying"
        );
    }
}

fn excerpt(error: &impl Display) -> String {
    let mut text = Bounded(String::new());
    // The alternate form makes `anyhow` show its causes.
    if write!(text, "{error:#}").is_err() {
        text.0.push('…');
    }
    text.0
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if self.0.len() + character.len_utf8() > MAX_ERROR_BYTES {
                return Err(fmt::Error);
            }
            self.0.push(character);
        }
        Ok(())
    }
}
