//! Building a policy, and reading it back.

use std::panic::catch_unwind;
use std::time::Duration;

use backoff_core::*;

use crate::{ms, secs};

#[test]
fn settings_read_back() {
    let schedule = Schedule::exponential(ms(10), secs(5))
        .multiplier(1.5)
        .jitter(Jitter::Full)
        .immediate_retries(2);
    assert_eq!(schedule.get_growth(), Growth::Exponential(1.5));
    assert_eq!((schedule.get_base(), schedule.get_cap()), (ms(10), secs(5)));
    assert_eq!(
        (schedule.get_jitter(), schedule.get_immediate_retries()),
        (Jitter::Full, 2)
    );

    let policy = schedule
        .max_attempts(7)
        .deadline(secs(9))
        .max_retry_after(secs(3))
        .on_long_retry_after(LongRetryAfter::Clamp)
        .retry_after_jitter(0.25)
        .only(&[Reason::Network, Reason::Timeout, Reason::Network]);
    assert_eq!(policy.get_schedule(), schedule);
    assert_eq!(
        (policy.get_max_retries(), policy.get_deadline()),
        (Some(6), Some(secs(9)))
    );
    assert_eq!(policy.get_max_retry_after(), secs(3));
    assert_eq!(policy.get_on_long_retry_after(), LongRetryAfter::Clamp);
    assert_eq!(policy.get_retry_after_jitter(), 0.25);
    let shown = format!("{policy:?}");
    assert!(
        shown.contains("{Network, Timeout}") && shown.contains("cap: 5s"),
        "{shown}"
    );
}

#[test]
fn schedule_names_its_only_limit() {
    let schedule = Schedule::constant(secs(1));
    let limits = |policy: Policy| (policy.get_max_retries(), policy.get_deadline());
    assert_eq!(limits(schedule.forever()), (None, None));
    assert_eq!(
        limits(Policy::DEFAULT.deadline(secs(5)).forever()),
        (None, None)
    );
    assert_eq!(limits(schedule.deadline(secs(5))), (None, Some(secs(5))));
    assert_eq!(limits(schedule.max_retries(0)), (Some(0), None));
}

#[test]
fn steps_are_capped_by_the_longest() {
    const STEPS: &[Duration] = &[secs(2), secs(9), secs(1)];
    let schedule = Schedule::steps(STEPS);
    assert_eq!(
        (schedule.get_base(), schedule.get_cap()),
        (secs(2), secs(9))
    );
}

#[test]
fn bad_settings_panic_with_their_name() {
    const GOOD: Schedule = Schedule::exponential(secs(1), secs(2));
    let cases: [(&str, fn() -> Policy); 13] = [
        ("`multiplier`", || GOOD.multiplier(0.0).forever()),
        ("`multiplier`", || GOOD.multiplier(0.999).forever()),
        ("`multiplier`", || GOOD.multiplier(f64::NAN).forever()),
        ("`multiplier`", || GOOD.multiplier(f64::INFINITY).forever()),
        ("exponential", || {
            Schedule::constant(secs(1)).multiplier(2.0).forever()
        }),
        ("`jitter`", || {
            GOOD.jitter(Jitter::Proportional(1.01)).forever()
        }),
        ("`jitter`", || {
            GOOD.jitter(Jitter::Proportional(-0.01)).forever()
        }),
        ("`jitter`", || {
            GOOD.jitter(Jitter::Proportional(f64::NAN)).forever()
        }),
        ("`max_attempts`", || GOOD.max_attempts(0)),
        ("`retry_after_jitter`", || {
            GOOD.forever().retry_after_jitter(2.0)
        }),
        ("`base`", || Schedule::linear(secs(2), secs(1)).forever()),
        ("`base`", || {
            Schedule::fibonacci(Duration::MAX, secs(u64::MAX)).forever()
        }),
        ("`steps`", || Schedule::steps(&[]).forever()),
    ];
    for (name, build) in cases {
        let panic = catch_unwind(build).expect_err(name);
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(message.contains(name), "{message}");
    }
}
