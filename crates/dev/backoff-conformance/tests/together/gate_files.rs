//! Throttles, budgets and breakers from a config file.

use backoff_failover::Breaker;
use backoff_tokio::{Budget, Throttle};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{ms, secs};

#[track_caller]
fn assert_reads<G: DeserializeOwned + std::fmt::Debug>(texts: &[&str], expected: &G) {
    for text in texts {
        let read: G = toml::from_str(text).unwrap();
        assert_eq!(format!("{read:?}"), format!("{expected:?}"), "{text}");
    }
}

#[test]
fn gates_are_read_as_people_type_them() {
    let rates = [
        "max_requests = '500/min'",
        "maxRequests = ' 500 / 1m '",
        "max-requests = '500 per minute'",
        "MAX_REQUESTS = ['5_00/60s']",
        "max_requests = '500/MIN'\nmax_cost = 'unlimited'\nmax_running = 'Unlimited'",
    ];
    assert_reads(&rates, &Throttle::new().max_requests(500, secs(60)));
    let all = Throttle::new()
        .max_cost(90, secs(1))
        .max_cost(4000, secs(86_400))
        .max_running(8);
    assert_reads(&["max_cost = '90/s, 4000/day'\nmax_running = '8'"], &all);
    assert_reads(&[""], &Throttle::new());
    let budget = Budget::new(100, 0.1).floor(10, secs(60));
    assert_reads(&["capacity = 100\nratio = 0.1\nfloor = '10/min'"], &budget);
    let breaker = Breaker::new()
        .failure_ratio(0.5)
        .min_failures(3)
        .ride_out(ms(100));
    let text =
        "failure_ratio = 0.5\nmin_failures = 3\nride_out = '100ms'\nprobe_after = ['2s', '1m']";
    assert_reads(&[text], &breaker.probe_after(secs(2), secs(60)));
    assert_reads(
        &["probe_after = '2s'"],
        &Breaker::new().probe_after(secs(2), secs(2)),
    );
}

#[test]
fn throttle_is_read_from_the_environment() {
    let variables = [
        ("CHAT_MAX_REQUESTS", "30/min"),
        ("CHAT_MAX_RUNNING", "4"),
        ("HOME", "/"),
    ];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let throttle: Throttle = envy::prefixed("CHAT_").from_iter(variables).unwrap();
    assert_eq!(
        (throttle.pace(), throttle.running_limit()),
        (Some(0.5), Some(4))
    );
}

#[test]
fn bad_setting_is_an_error_that_names_it() {
    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only its errors are read")]
    struct File {
        throttle: Option<Throttle>,
        budget: Option<Budget>,
        breaker: Option<Breaker>,
    }
    for (text, expected) in [
        (
            "throttle.max_requests = 500",
            "`max_requests` must be a rate such as",
        ),
        (
            "throttle.max_cost = '90,000/min'",
            "`max_cost` must be a rate such as \"30000/min\", with commas only between",
        ),
        ("throttle.max_cost = '1.5/s'", "`max_cost` must be"),
        ("throttle.max_cost = '5/60'", "`max_cost` must be"),
        ("throttle.max_cost = '5/month'", "`max_cost` must be"),
        (
            "throttle.max_requests = '0/s'",
            "`max_requests` is refused: a throttle's limit must not be zero",
        ),
        (
            "throttle.max_requests = ['5/min', '9/60s']",
            "two limits for one period",
        ),
        ("throttle.max_running = 0", "`max_running` must not be zero"),
        (
            "throttle.max_request = '5/s'",
            "unknown field `max_request`, expected one of `max_requests`",
        ),
        (
            "throttle = {max_running = 1, maxRunning = 2}",
            "duplicate field `max_running`",
        ),
        ("throttle = '5/s'", "a table of the settings max_requests"),
        ("budget.capacity = 5", "`ratio` is missing"),
        (
            "budget = {capacity = 5, ratio = 0.1, floor = '6/s'}",
            "floor must be at most its `capacity`",
        ),
        (
            "breaker.failure_ratio = 50",
            "`failure_ratio` must be from 0.01 to 0.99",
        ),
        (
            "breaker.ride_out = 5",
            "`ride_out` must be a duration with a unit",
        ),
        (
            "breaker.probe_after = '1s, 2s, 3s'",
            "`probe_after` must be one or two durations",
        ),
    ] {
        let error = toml::from_str::<File>(text).unwrap_err();
        assert!(error.message().contains(expected), "{text}: {error}");
    }
}
