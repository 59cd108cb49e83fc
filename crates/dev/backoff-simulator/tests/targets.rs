//! A quick part of each scenario, held to its target. The seeds are not those of the manual.

use backoff_simulator::contention::{STRATEGIES, mean_writes};
use backoff_simulator::outage::{self, Retries};
use backoff_simulator::overload;

#[test]
fn a_budget_keeps_an_outage_from_being_multiplied() {
    let attempts = |retries: Retries| outage::run(1.0, retries, 7).attempts;
    assert!(attempts(Retries::Budgeted) <= 1.1);
    assert_eq!(
        [Retries::Default, Retries::Backon].map(attempts),
        [3.0, 4.0]
    );
}

#[test]
fn a_budget_refuses_no_retry_when_one_call_in_a_hundred_fails() {
    let outcome = outage::run(0.01, Retries::Budgeted, 7);
    assert!(outcome.attempts > 1.005, "nothing was retried");
    assert_eq!(outcome.refused, 0);
    assert!(outage::run(0.5, Retries::Budgeted, 7).refused > 0);
}

#[test]
fn a_budget_lets_an_overloaded_server_recover() {
    let recovery = |retries: Retries| overload::run(40.0, retries, 7).recovery;
    assert_eq!(recovery(Retries::Default), None);
    assert!(recovery(Retries::Budgeted).is_some_and(|seconds| seconds < 25.0));
}

#[test]
fn the_jitters_match_the_published_model_within_five_percent() {
    for (name, schedule, published) in STRATEGIES {
        let writes = mean_writes(schedule, 0..10);
        assert!((writes / published - 1.0).abs() <= 0.05, "{name}: {writes}");
    }
}
