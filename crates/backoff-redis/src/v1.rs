//! Opens a key of format 1, whose head has notes on numbered topics.
//!
//! Each note has a time on the key's clock, and a body of numbers, in which `-` stands for none.

use std::time::Duration;

use backoff_core::Quota;
use backoff_throttle::fleet::Ledger;
use serde_json::Value;

/// Its time is the end of a `hold_until`.
const HOLD: &str = "0";
/// Its numbers 4, 5 and 7 are the seconds left of a hint, and the paces of requests and of cost.
const ORDERS: &str = "1";
/// Their numbers from 1 are: whether it is of cost, limit, remaining, window, full in, and reset.
const QUOTAS: [&str; 4] = ["3", "4", "5", "6"];

/// The ledger that has the head's holds, learned paces and quotas.
pub(crate) fn migrate(head: &[u8]) -> Option<Ledger> {
    let head: Value = serde_json::from_slice(head).ok()?;
    let now = head["now"].as_u64()?;
    // The seconds from now to a note's time, and its numbers.
    let note = |topic: &str| {
        let note = &head["notes"][topic];
        let words = note["body"].as_str()?.split(' ');
        let number = move |at: usize| words.clone().nth(at)?.parse::<f64>().ok();
        Some(((note["at"].as_f64()? - now as f64) / 1000.0, number))
    };
    let span = |seconds: f64| Duration::try_from_secs_f64(seconds).ok();

    let (imposed, orders) = (note(HOLD).and_then(|(at, _)| span(at)), note(ORDERS));
    let hint = (orders.as_ref()).and_then(|(at, number)| span(at + number(4)?));
    let pace = |at: usize| orders.as_ref()?.1(at).filter(|it| it.is_normal() && *it > 0.0);
    let quota = |topic: &str| {
        let (at, number) = note(topic)?;
        let quota = if number(1)? == 0.0 {
            Quota::requests()
        } else {
            Quota::cost()
        };
        let quota = quota.with_remaining(number(3)? as u64);
        let quota = number(2).map_or(quota, |it| quota.with_limit(it as u64));
        let quota = number(4)
            .and_then(span)
            .map_or(quota, |it| quota.with_window(it));
        let quota = number(5)
            .and_then(span)
            .map_or(quota, |it| quota.with_full_in(it));
        number(6).map_or(Some(quota), |it| Some(quota.with_reset(span(at + it)?)))
    };
    let quotas: Vec<Quota> = QUOTAS.into_iter().filter_map(quota).collect();
    let at = Duration::from_millis(now);
    Some(Ledger::resume(
        at,
        imposed.max(hint),
        [pace(5), pace(7)],
        &quotas,
    ))
}
