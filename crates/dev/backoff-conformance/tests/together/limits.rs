//! Budgets, known limits and quotas, beside the other parts.

use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use backoff_failover::{Failover, Target};
use backoff_http::http::{HeaderMap, StatusCode};
use backoff_tokio::{
    Budget, Config, Gate, Policy, Reason, Stop, Throttle, TokioTimer, Verdict, retry,
};
use futures::future::join_all;
use tokio::time::{Instant, sleep};

use crate::{ms, secs};

const MINUTE: Duration = secs(60);
const HOUR: Duration = secs(3600);

/// The whole seconds at which `calls` calls, all begun at once, were sent.
async fn sent_at(throttle: &Throttle, calls: usize, cost: u64) -> Vec<u64> {
    let start = Instant::now();
    let send = async |_| Ok::<_, Reason>(start.elapsed().as_secs());
    let call = |_| retry(&Policy::DEFAULT, send).throttle(throttle).cost(cost);
    let sent = join_all((0..calls).map(call)).await;
    sent.into_iter().map(Result::unwrap).collect()
}

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    let pair =
        |(name, value): &(&'static str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    pairs.iter().map(pair).collect()
}

const NOW: u64 = 1_800_000_000;

fn now() -> SystemTime {
    UNIX_EPOCH + secs(NOW)
}

fn tell(throttle: &Throttle, pairs: &[(&'static str, &str)]) {
    for quota in backoff_http::quotas(&headers(pairs), now()) {
        throttle.hear_quota(&quota, &TokioTimer);
    }
}

#[tokio::test(start_paused = true)]
async fn budget_loses_no_call_to_a_rate_limit_that_a_throttle_paces() {
    for throttle in [Some(Throttle::new()), None] {
        let (budget, bucket) = (Budget::new(100, 0.1), Mutex::new((20.0, Instant::now())));
        let ask = async |_| {
            let accepted = {
                let (tokens, at) = &mut *bucket.lock().unwrap();
                *tokens = f64::min(20.0, *tokens + 20.0 * at.elapsed().as_secs_f64());
                *at = Instant::now();
                let accepted = *tokens >= 1.0;
                *tokens -= f64::from(u8::from(accepted));
                accepted
            };
            sleep(ms(100)).await;
            accepted.then_some(()).ok_or(Reason::RateLimited)
        };
        let call = |_| {
            let call = retry(&Policy::MODEL_CALL, ask).throttle(throttle.as_ref());
            call.budget(&budget).timeout(secs(600))
        };
        let ended = join_all((0..200).map(call)).await;
        let lost = ended.iter().filter(|it| it.is_err()).count();
        // With nothing to pace them, those retries are a storm like any other.
        assert_eq!(lost == 0, throttle.is_some(), "{lost} lost");
    }
}

#[tokio::test(start_paused = true)]
async fn budget_still_refuses_other_retries_beside_a_throttle() {
    let (budget, throttle) = (Budget::new(0, 0.1), Throttle::new());
    let call = retry(&Policy::DEFAULT, async |_| {
        Err::<(), _>(Reason::ServerError)
    });
    let stopped = call.throttle(&throttle).budget(&budget).await.unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Budget, 1));
}

fn targets(are_up: &[bool]) -> Failover<bool> {
    let target = |(place, is_up): (usize, &bool)| Target::new(place.to_string(), *is_up);
    Failover::new(are_up.iter().enumerate().map(target)).unwrap()
}

/// The stop and the attempts of a call that fails.
async fn through(
    targets: &Failover<bool>,
    policy: Policy,
    budget: Option<&Budget>,
) -> Option<(Stop, u32)> {
    let call = targets.retry_on(TokioTimer, policy, async |is_up, _| {
        is_up.then_some(()).ok_or(Reason::Network)
    });
    let stopped = call.budget(budget).await.err();
    stopped.map(|it| (it.stop(), it.attempts()))
}

#[tokio::test(start_paused = true)]
async fn spent_budget_allows_a_first_attempt_at_each_target_within_the_count() {
    let spent = Budget::new(0, 0.0);
    for (are_up, expected) in [
        (&[false, true][..], None),
        (&[false, false], Some((Stop::Budget, 2))),
        (&[false, false, false, true], Some((Stop::Exhausted, 3))),
    ] {
        let ended = through(&targets(are_up), Policy::DEFAULT, Some(&spent)).await;
        assert_eq!(ended, expected, "{are_up:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn with_every_target_down_a_call_fails_within_its_policys_own_waits() {
    let targets = &targets(&[false, false]);
    let call = |number: u64| async move {
        sleep(ms(100 * number)).await;
        let start = Instant::now();
        assert!(through(targets, Policy::DEFAULT, None).await.is_some());
        start.elapsed()
    };
    let longest = join_all((0..1000).map(call))
        .await
        .into_iter()
        .max()
        .unwrap();
    println!("the longest took {longest:?}");
    assert!(longest <= ms(1800), "{longest:?}");
}

#[tokio::test(start_paused = true)]
async fn limits_for_several_periods_all_hold_in_either_order() {
    for throttle in [
        Throttle::new()
            .max_requests(2, MINUTE)
            .max_requests(3, HOUR),
        Throttle::new()
            .max_requests(3, HOUR)
            .max_requests(2, MINUTE),
        Throttle::new()
            .max_cost(1, MINUTE)
            .max_cost(3, HOUR)
            .max_cost(2, MINUTE),
    ] {
        assert_eq!(sent_at(&throttle, 6, 1).await, [0, 0, 60, 3600, 3600, 3660]);
    }
    let four = (1..=4).fold(Throttle::new(), |it, period| {
        it.max_requests(9, secs(period))
    });
    let error = four.try_max_requests(9, HOUR).unwrap_err();
    assert!(error.to_string().contains("at most four periods"));
}

#[tokio::test(start_paused = true)]
async fn job_that_passes_the_whole_limit_takes_a_whole_period() {
    let throttle = Throttle::new().max_cost(1000, MINUTE);
    let expected: Vec<u64> = (0..20).map(|job| 60 * job).collect();
    assert_eq!(sent_at(&throttle, 20, 1001).await, expected);
}

#[tokio::test(start_paused = true)]
async fn quotas_are_kept_by_name() {
    for limits in [
        r#""burst";r=0;t=10, "daily";r=900;t=80000"#,
        r#""daily";r=900;t=80000, "burst";r=0;t=10"#,
    ] {
        let throttle = Throttle::new();
        tell(&throttle, &[("ratelimit", limits)]);
        assert_eq!(sent_at(&throttle, 1, 1).await, [10], "{limits}");
    }
}

fn tell_as_github(throttle: &Throttle, remaining: u64) {
    let (remaining, reset) = (remaining.to_string(), (NOW + 3000).to_string());
    let limit = ("x-ratelimit-limit", "5000");
    tell(
        throttle,
        &[
            limit,
            ("x-ratelimit-remaining", &remaining),
            ("x-ratelimit-reset", &reset),
        ],
    );
}

#[tokio::test(start_paused = true)]
async fn quota_that_is_spent_for_most_of_an_hour_lets_nothing_through() {
    let (throttle, start) = (Throttle::new(), Instant::now());
    tell_as_github(&throttle, 0);
    sleep(secs(1000)).await;
    let send = async |_| Ok::<_, Reason>(start.elapsed().as_secs());
    let patient = Policy::DEFAULT.max_retry_after(HOUR);

    let hasty = retry(&Policy::DEFAULT, send).throttle(&throttle).await;
    assert_eq!(
        hasty.unwrap_err().stop(),
        Stop::RetryAfterTooLong(secs(2000))
    );
    let timed = retry(patient, send)
        .throttle(&throttle)
        .timeout(secs(600))
        .await;
    assert_eq!(timed.unwrap_err().stop(), Stop::Deadline);
    assert_eq!(start.elapsed(), secs(1000));
    assert_eq!(retry(patient, send).throttle(&throttle).await, Ok(3000));
}

#[tokio::test(start_paused = true)]
async fn crowd_does_not_overrun_the_last_of_a_long_window() {
    let (throttle, left) = (Throttle::new(), Mutex::new(5_u64));
    tell_as_github(&throttle, 5);
    let send = async |_| {
        sleep(ms(100)).await;
        let left = &mut *left.lock().unwrap();
        *left = left.checked_sub(1).expect("a request beyond the quota");
        tell_as_github(&throttle, *left);
        Ok::<_, Reason>(())
    };
    let ended = join_all((0..50).map(|_| retry(&Policy::DEFAULT, send).throttle(&throttle))).await;
    assert_eq!(ended.iter().filter(|it| it.is_ok()).count(), 5);
}

#[tokio::test(start_paused = true)]
async fn each_spelling_of_a_spent_window_is_a_hint_and_a_quota() {
    let epoch = (NOW + 30).to_string();
    for pairs in [
        &[
            ("ratelimit-limit", "600"),
            ("ratelimit-remaining", "0"),
            ("ratelimit-reset", &epoch),
        ][..],
        &[
            ("ratelimit-limit", "10, 10;w=60"),
            ("ratelimit-remaining", "0"),
            ("ratelimit-reset", "30"),
        ],
        &[("ratelimit", "limit=100, remaining=0, reset=30")],
        &[
            ("x-rate-limit-remaining", "0"),
            ("x-rate-limit-reset", &epoch),
        ],
        &[
            ("x-ratelimit-remaining", "0"),
            ("x-ratelimit-reset", "2027-01-15T08:00:30Z"),
        ],
        &[
            ("x-ms-user-quota-remaining", "0"),
            ("x-ms-user-quota-resets-after", "00:00:30"),
        ],
    ] {
        let verdict = backoff_http::classify(StatusCode::TOO_MANY_REQUESTS, &headers(pairs), now());
        assert_eq!(
            verdict,
            Verdict::retry(Reason::RateLimited).after(secs(30)),
            "{pairs:?}"
        );
        let throttle = Throttle::new();
        tell(&throttle, pairs);
        assert_eq!(sent_at(&throttle, 1, 1).await, [30], "{pairs:?}");
    }
}

#[test]
fn zero_attempts_in_a_file_point_to_unlimited() {
    let config: Config = toml::from_str("max_attempts = 0").unwrap();
    let error = config.over(Policy::DEFAULT).unwrap_err();
    assert!(error.to_string().contains("\"unlimited\""), "{error}");
}
