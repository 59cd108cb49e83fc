//! The metrics of this workspace, with their units and descriptions.

use core::cell::Cell;

use metrics::Unit::{self, Count, CountPerSecond, Seconds};

pub(super) const CALLS: &str = "backoff_calls_total";
pub(super) const RETRIES: &str = "backoff_retries_total";
pub(super) const HEDGES: &str = "backoff_hedges_total";
pub(super) const HEDGES_WON: &str = "backoff_hedges_won_total";
pub(super) const ATTEMPTS: &str = "backoff_target_attempts_total";
pub(super) const WAIT_SECONDS: &str = "backoff_wait_seconds";
pub(super) const ATTEMPT_SECONDS: &str = "backoff_target_attempt_seconds";

const COUNTERS: &[(&str, &str)] = &[
    (CALLS, "Calls that have ended"),
    (RETRIES, "Retries that were decided on"),
    (HEDGES, "Hedges that were begun"),
    (HEDGES_WON, "Hedges that gave the answer"),
    (ATTEMPTS, "Attempts at a failover's target"),
];

const HISTOGRAMS: &[(&str, &str)] = &[
    (WAIT_SECONDS, "Waits for a retry or at a gate"),
    (ATTEMPT_SECONDS, "The time of an attempt at a target"),
];

#[rustfmt::skip]
const GAUGES: &[(&str, Option<Unit>, &str)] = &[
    ("backoff_budget_available", Some(Count), "Retries left in the budget"),
    ("backoff_throttle_hold_seconds", Some(Seconds), "How much longer nothing is let through"),
    ("backoff_throttle_pace", Some(CountPerSecond), "Attempts that are let through"),
    ("backoff_throttle_cost_pace", Some(CountPerSecond), "Cost that is let through"),
    ("backoff_throttle_running_limit", Some(Count), "Attempts that may run at once"),
    ("backoff_throttle_running", Some(Count), "Attempts in flight"),
    ("backoff_throttle_waiting", Some(Count), "Callers in the queue"),
    ("backoff_breaker_state", None, "0 closed, 1 half-open, 2 open"),
    ("backoff_target_resting", None, "1 while the target is resting"),
    ("backoff_failover_targets_open", Some(Count), "Targets whose breaker is not closed"),
    ("backoff_failover_targets_resting", Some(Count), "Targets that are resting"),
    ("backoff_failover_targets_held", Some(Count), "Targets whose throttle is held"),
];

/// Describes them all, when a thread first meets a recorder. One may be installed at any time.
pub(super) fn describe() {
    std::thread_local!(static DESCRIBED_TO: Cell<usize> = const { Cell::new(0) });
    metrics::with_recorder(|recorder| {
        let address = core::ptr::from_ref(recorder).addr();
        if DESCRIBED_TO.replace(address) == address {
            return;
        }
        for &(name, text) in COUNTERS {
            recorder.describe_counter(name.into(), Some(Count), text.into());
        }
        for &(name, text) in HISTOGRAMS {
            recorder.describe_histogram(name.into(), Some(Seconds), text.into());
        }
        for &(name, unit, text) in GAUGES {
            recorder.describe_gauge(name.into(), unit, text.into());
        }
    });
}
