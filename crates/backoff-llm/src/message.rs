//! The wait that a rate-limit message names in prose.

use std::time::Duration;

const LEAD_INS: [&str; 3] = ["try again in ", "retry in ", "retry after "];

/// Enough for "1 hour 2 minutes 3 seconds".
const MAX_WORDS: usize = 6;

pub(crate) fn named_wait(message: &str) -> Option<Duration> {
    let message = message.to_ascii_lowercase();
    let after = |lead_in: &str| leading_wait(message.split_once(lead_in)?.1);
    LEAD_INS.into_iter().find_map(after)
}

/// The longest run of opening words that is a wait.
fn leading_wait(text: &str) -> Option<Duration> {
    let words: Vec<&str> = text.split_whitespace().take(MAX_WORDS).collect();
    (1..=words.len()).rev().find_map(|count| {
        let phrase = words[..count].join(" ");
        let phrase = phrase.trim_end_matches(|last: char| last.is_ascii_punctuation());
        // A bare number may count anything: "in 2 billing cycles".
        let has_unit = phrase.ends_with(char::is_alphabetic);
        has_unit.then(|| backoff_http::parse_wait(phrase))?
    })
}
