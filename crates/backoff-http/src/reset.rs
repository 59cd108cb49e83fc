//! Hints inferred from when a spent limit resets.
//!
//! Servers send these headers with every reply, so one counts only if nothing of its limit remains.
//! Where several limits are spent, a call needs them all, so the longest wait counts.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::HeaderMap;
use jiff::Timestamp;
use sfv::{List, ListEntry, Parser};

use crate::header::{text, until, value_text};
use crate::wait::{decimal, parse_wait, seconds};

/// A refill time says when the bucket is full, not when the next call fits. It overstates the
/// wait, so a long one is worse than ordinary backoff.
const LONGEST_REFILL: Duration = Duration::from_secs(60);

/// September 2001. No wait is this many seconds long, and no reset time is earlier.
const EARLIEST_EPOCH_SECONDS: f64 = 1e9;

pub(crate) fn wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    structured(headers)
        .or_else(|| window(headers, now))
        .or_else(|| refill(headers, now))
}

pub(crate) fn window_is_spent(headers: &HeaderMap) -> bool {
    is_zero(headers, "x-ratelimit-remaining")
}

fn is_zero(headers: &HeaderMap, name: &str) -> bool {
    text(headers, name).and_then(decimal) == Some(0.0)
}

/// The IETF draft's `RateLimit: "name";r=0;t=10`.
fn structured(headers: &HeaderMap) -> Option<Duration> {
    let lines = headers.get_all("ratelimit").iter().filter_map(value_text);
    lines
        .filter_map(|line| Parser::new(line).parse::<List>().ok())
        .flatten()
        .filter_map(|limit| structured_limit(&limit))
        .max()
}

fn structured_limit(limit: &ListEntry) -> Option<Duration> {
    let ListEntry::Item(item) = limit else {
        return None;
    };
    let number = |key: &str| u64::try_from(item.params.get(key)?.as_integer()?).ok();
    let (remaining, reset) = (number("r")?, number("t")?);
    (remaining == 0 && reset > 0).then(|| Duration::from_secs(reset))
}

/// `x-ratelimit-reset` has no standard unit, but the three in use are a thousandfold apart.
fn window(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    if !window_is_spent(headers) {
        return None;
    }
    let number = decimal(text(headers, "x-ratelimit-reset")?)?;
    let since_epoch = if number >= EARLIEST_EPOCH_SECONDS * 1000.0 {
        Duration::from_millis(number as u64)
    } else if number >= EARLIEST_EPOCH_SECONDS {
        seconds(number)?
    } else {
        return seconds(number);
    };
    until(UNIX_EPOCH.checked_add(since_epoch)?, headers, now)
}

fn refill(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let openai = ["requests", "tokens"].map(|limit| openai_refill(headers, limit));
    let anthropic = ["requests", "tokens", "input-tokens", "output-tokens"]
        .map(|limit| anthropic_refill(headers, limit, now));
    let waits = openai.into_iter().chain(anthropic).flatten();
    waits.filter(|wait| *wait <= LONGEST_REFILL).max()
}

fn openai_refill(headers: &HeaderMap, limit: &str) -> Option<Duration> {
    if !is_zero(headers, &format!("x-ratelimit-remaining-{limit}")) {
        return None;
    }
    parse_wait(text(headers, &format!("x-ratelimit-reset-{limit}"))?)
}

fn anthropic_refill(headers: &HeaderMap, limit: &str, now: SystemTime) -> Option<Duration> {
    if !is_zero(headers, &format!("anthropic-ratelimit-{limit}-remaining")) {
        return None;
    }
    let reset = text(headers, &format!("anthropic-ratelimit-{limit}-reset"))?;
    let since_epoch = reset.parse::<Timestamp>().ok()?.as_duration();
    let moment = UNIX_EPOCH.checked_add(since_epoch.try_into().ok()?)?;
    until(moment, headers, now)
}
