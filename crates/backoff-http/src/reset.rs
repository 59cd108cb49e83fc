//! Hints inferred from when a spent limit resets.
//!
//! Servers send these headers with every reply, so one counts only if nothing of its limit remains.
//! Where several limits are spent, a call needs them all, so the longest wait counts.

use std::time::{Duration, SystemTime};

use http::HeaderMap;

use crate::header::{text, timestamp_wait};
use crate::quota::windows;
use crate::wait::{decimal, parse_wait};

/// A refill time says when the bucket is full, not when the next call fits. It overstates the
/// wait, so a long one is worse than ordinary backoff.
const LONGEST_REFILL: Duration = Duration::from_secs(60);

pub(crate) fn wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let spent = windows(headers, now).filter(|quota| quota.remaining() == Some(0));
    (spent.filter_map(|quota| quota.reset()).max()).or_else(|| refill(headers, now))
}

pub(crate) fn window_is_spent(headers: &HeaderMap, now: SystemTime) -> bool {
    windows(headers, now).any(|quota| quota.remaining() == Some(0))
}

fn is_zero(headers: &HeaderMap, name: &str) -> bool {
    text(headers, name).and_then(decimal) == Some(0.0)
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
    timestamp_wait(reset, headers, now)
}
