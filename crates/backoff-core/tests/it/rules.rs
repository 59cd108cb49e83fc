//! The decision's rules, on worked examples.

use std::cell::Cell;
use std::time::Duration;

use backoff_core::*;

use crate::{NETWORK, Word, decide, hint, ms, range, secs};

const EXACT: Schedule = Schedule::exponential(secs(1), secs(30)).jitter(Jitter::None);

fn waits(schedule: Schedule, count: u32) -> Vec<u128> {
    let policy = schedule.jitter(Jitter::None).forever();
    (0..count)
        .map(|retries| range(policy, retries, NETWORK).0.as_millis())
        .collect()
}

#[test]
fn each_schedule_grows_as_named() {
    const STEPS: &[Duration] = &[ms(5), ms(900), ms(20)];
    let (base, cap) = (ms(100), ms(1000));
    let exponential = Schedule::exponential(base, cap);
    assert_eq!(waits(exponential, 6), [100, 200, 400, 800, 1000, 1000]);
    assert_eq!(waits(exponential.multiplier(3.0), 4), [100, 300, 900, 1000]);
    assert_eq!(waits(exponential.multiplier(1.2), 3), [100, 120, 144]);
    assert_eq!(waits(exponential.multiplier(1.0), 3), [100, 100, 100]);
    assert_eq!(
        waits(Schedule::linear(ms(300), cap), 5),
        [300, 600, 900, 1000, 1000]
    );
    assert_eq!(
        waits(Schedule::fibonacci(base, cap), 7),
        [100, 100, 200, 300, 500, 800, 1000]
    );
    assert_eq!(waits(Schedule::constant(base), 3), [100, 100, 100]);
    assert_eq!(waits(Schedule::steps(STEPS), 5), [5, 900, 20, 20, 20]);
    assert_eq!(waits(exponential.immediate_retries(2), 4), [0, 0, 100, 200]);
}

#[test]
fn whole_multipliers_are_exact_to_the_last_nanosecond_that_fits() {
    let schedule =
        Schedule::exponential(Duration::from_nanos(1), Duration::MAX).jitter(Jitter::None);
    for (multiplier, last) in [(2_u32, 63), (3, 39), (10, 19)] {
        let policy = schedule.multiplier(multiplier.into()).forever();
        for step in 0..=last {
            let wait = range(policy, step, NETWORK).0;
            assert_eq!(wait.as_nanos(), u128::from(multiplier).pow(step));
        }
        assert_eq!(range(policy, last + 2, NETWORK).0, Duration::MAX);
    }
}

#[test]
fn default_preset_waits_as_documented() {
    let policy = Policy::default();
    assert_eq!(range(policy, 0, NETWORK), (ms(400), ms(600)));
    assert_eq!(range(policy, 1, NETWORK), (ms(800), ms(1200)));
    assert_eq!(decide(policy, 2, NETWORK, 0), Err(Stop::Exhausted));
    assert_eq!(
        range(policy.max_retries(99), 9, NETWORK),
        (secs(24), secs(30))
    );
    assert_eq!(range(policy, 0, hint(secs(60))), (secs(60), secs(60)));
    let long = secs(60) + Duration::from_nanos(1);
    assert_eq!(
        decide(policy, 0, hint(long), 0),
        Err(Stop::RetryAfterTooLong(long))
    );
}

#[test]
fn model_call_preset_waits_as_documented() {
    let ranges: Vec<_> = (0..5)
        .map(|n| range(Policy::MODEL_CALL, n, NETWORK))
        .collect();
    let halves = [0, 1000, 2000, 4000, 8000].map(|wait| (ms(wait / 2), ms(wait)));
    assert_eq!(ranges, halves);
    assert_eq!(
        decide(Policy::MODEL_CALL, 5, NETWORK, 0),
        Err(Stop::Exhausted)
    );
}

#[test]
fn late_retries_wait_the_cap() {
    let schedules = [
        EXACT,
        EXACT.multiplier(1.5),
        EXACT.multiplier(f64::MAX),
        Schedule::linear(secs(1), secs(30)),
        Schedule::fibonacci(secs(1), secs(30)),
    ];
    for schedule in schedules {
        for retries in [63, 64, 1023, 1024, u32::MAX] {
            let retry =
                decide(schedule.jitter(Jitter::None).forever(), retries, NETWORK, 0).unwrap();
            assert_eq!(retry.delay(), secs(30));
            assert_eq!(retry.number(), retries.saturating_add(1));
        }
    }
}

#[test]
fn jitter_keeps_only_the_part_of_its_range_under_the_cap() {
    let policy = Schedule::exponential(secs(10), secs(21)).forever();
    assert_eq!(range(policy, 1, NETWORK), (secs(16), secs(21)));
    let middle = decide(policy, 1, NETWORK, 1 << 63).unwrap();
    assert_eq!(middle.delay(), ms(18_500));
}

#[test]
fn decorrelated_jitter_follows_its_previous_wait() {
    let policy = EXACT.jitter(Jitter::Decorrelated).forever();
    let mut backoff = Backoff::new(policy, Word(u64::MAX), NoClock);
    let waits = [0, 1, 2, 3, 0].map(|n| backoff.next(n, &NETWORK).unwrap().delay());
    assert_eq!(waits, [3, 9, 27, 30, 3].map(secs));
    assert_eq!(
        range(policy, 3, NETWORK),
        (secs(1), secs(12)),
        "resumed with no memory"
    );
}

#[test]
fn permanent_and_excluded_failures_stop_whatever_the_hint() {
    let permanent = Verdict::PERMANENT.after(secs(1));
    assert_eq!(
        decide(EXACT.forever(), 0, permanent, 0),
        Err(Stop::Permanent)
    );
    let paid = EXACT.max_attempts(1).only_rate_limited();
    assert_eq!(
        decide(paid, 0, NETWORK.after(secs(1)), 0),
        Err(Stop::Permanent)
    );
    assert!(decide(paid.max_attempts(2), 0, hint(secs(1)), 0).is_ok());
}

#[test]
fn hint_does_not_revive_a_spent_limit() {
    for wait in [secs(1), secs(3600)] {
        assert_eq!(
            decide(EXACT.max_retries(2), 2, hint(wait), 0),
            Err(Stop::Exhausted)
        );
    }
}

#[test]
fn hint_replaces_an_immediate_retry_and_passes_the_cap() {
    assert_eq!(
        range(Policy::MODEL_CALL, 0, hint(secs(45))),
        (secs(45), secs(45))
    );
    let any = Policy::DEFAULT
        .max_retry_after(Duration::MAX)
        .retry_after_jitter(1.0);
    assert_eq!(range(any, 0, hint(Duration::MAX)).1, Duration::MAX);
}

#[test]
fn hint_jitter_only_adds() {
    let (low, high) = range(Policy::DEFAULT.retry_after_jitter(0.5), 0, hint(secs(10)));
    assert_eq!(low, secs(10));
    assert!(high <= secs(15) && high > ms(14_999), "{high:?}");
}

#[test]
fn zero_hint_is_ordinary_backoff() {
    assert_eq!(range(EXACT.forever(), 1, hint(Duration::ZERO)).0, secs(2));
}

#[test]
fn overlong_hint_never_gives_an_immediate_retry() {
    let long = hint(secs(61));
    assert_eq!(range(Policy::MODEL_CALL, 0, long), (ms(500), secs(1)));
    assert_eq!(range(Policy::MODEL_CALL, 2, long), (secs(1), secs(2)));
    let clamp = Policy::MODEL_CALL.on_long_retry_after(LongRetryAfter::Clamp);
    assert_eq!(range(clamp, 0, long), (secs(60), secs(60)));
    assert_eq!(
        range(clamp.max_retry_after(Duration::ZERO), 0, long),
        (ms(500), secs(1))
    );
}

#[test]
fn wait_that_would_reach_the_deadline_is_not_begun() {
    let now = Cell::new(secs(1000));
    let mut backoff = Backoff::new(EXACT.deadline(secs(10)), Word(0), || now.get());
    now.set(secs(1009) - Duration::from_nanos(1));
    assert!(backoff.decide(0, &NETWORK).is_ok());
    assert_eq!(backoff.decide(0, &hint(secs(2))), Err(Stop::Deadline));
    now.set(secs(1009));
    assert_eq!(backoff.decide(0, &NETWORK), Err(Stop::Deadline));
}

#[test]
fn without_a_clock_elapsed_time_is_the_sum_of_the_waits() {
    let policy = Schedule::constant(secs(1))
        .jitter(Jitter::None)
        .deadline(secs(60));
    let mut backoff = Backoff::new(policy, Word(0), NoClock);
    let retries = (0..100).map_while(|n| backoff.next(n, &NETWORK)).count();
    assert_eq!(retries, 59);

    let mut attempts = 0;
    let sleeper = SleepFn::new(NoClock, |_| ());
    let result = blocking::retry_on(sleeper, policy.max_attempts(100), |_| {
        attempts += 1;
        Err::<(), _>(NETWORK)
    });
    assert_eq!((result.call(), attempts), (Err(NETWORK), 60));
}

#[test]
fn clock_is_not_read_without_a_deadline() {
    let mut backoff = Backoff::new(Policy::DEFAULT, Word(0), || panic!("the clock was read"));
    assert!(backoff.next(0, &NETWORK).is_some());
}

#[test]
fn stored_job_resumes_from_its_count_and_start() {
    let resume = |now: Duration| {
        let backoff = Backoff::new(EXACT.deadline(secs(100)), Word(0), move || now);
        backoff
            .started_at(ms(5_000_500))
            .decide(3, &NETWORK)
            .map(|retry| retry.delay())
    };
    assert_eq!(resume(ms(5_092_499)), Ok(secs(8)));
    assert_eq!(resume(ms(5_092_500)), Err(Stop::Deadline));
}

#[test]
fn retry_describes_itself() {
    let retry = decide(Policy::MODEL_CALL, 1, hint(ms(1200)), 0).unwrap();
    assert_eq!((retry.number(), retry.max_retries()), (2, Some(5)));
    assert_eq!(retry.reason(), Reason::RateLimited);
    assert_eq!(retry.to_string(), "retry 2 of 5 in 1.2s (rate_limited)");
    let endless = decide(EXACT.forever(), 0, NETWORK, 0).unwrap();
    assert_eq!(endless.to_string(), "retry 1 in 1.0s (network)");
    let immediate = decide(Policy::MODEL_CALL, 0, NETWORK, 0).unwrap();
    assert_eq!(immediate.to_string(), "retry 1 of 5 at once (network)");
}

#[test]
fn multiplier_of_one_never_shortens_the_base() {
    let centuries = Duration::from_nanos((1 << 63) + 1);
    for base in [ms(1), centuries, secs(1 << 51), Duration::MAX] {
        let flat = Schedule::exponential(base, base).multiplier(1.0);
        let policy = flat.jitter(Jitter::None).forever();
        for retries in [0, 1, 201, u32::MAX] {
            assert_eq!(range(policy, retries, NETWORK), (base, base));
        }
    }
}
