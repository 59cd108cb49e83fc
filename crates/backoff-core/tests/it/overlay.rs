//! A file's fields, on top of the program's own policy.

use std::time::Duration;

use backoff_core::*;

use crate::{ms, secs};

const STEPS: Policy = Schedule::steps(&[secs(1), secs(5)]).max_attempts(4);
const CONSTANT: Policy = Schedule::constant(secs(2)).forever();
const SPINS: Policy = Schedule::constant(Duration::ZERO).deadline(secs(1));
const FLAT: Policy = Schedule::linear(Duration::ZERO, secs(1)).max_attempts(2);
const OURS: Policy = Schedule::exponential(ms(50), secs(5))
    .multiplier(1.5)
    .jitter(Jitter::Full)
    .immediate_retries(2)
    .max_attempts(8)
    .deadline(secs(60))
    .max_retry_after(secs(7))
    .on_long_retry_after(LongRetryAfter::Clamp)
    .retry_after_jitter(0.1)
    .except(&[Reason::Timeout]);
const DECORRELATED: Policy = OURS.jitter(Jitter::Decorrelated);

fn over(text: &str, policy: Policy) -> Result<Policy, ConfigError> {
    toml::from_str::<Config>(text).unwrap().over(policy)
}

#[test]
fn an_empty_file_changes_no_policy() {
    let idle = CONSTANT.jitter(Jitter::Decorrelated);
    for policy in [
        OURS,
        STEPS,
        CONSTANT,
        SPINS,
        SPINS.forever(),
        FLAT,
        DECORRELATED,
        idle,
    ] {
        assert_eq!(Config::default().over(policy), Ok(policy));
    }
}

#[test]
fn a_field_changes_only_itself() {
    let reshaped =
        |schedule: Schedule| OURS.schedule(schedule.jitter(Jitter::Full).immediate_retries(2));
    let doubling = Schedule::exponential(ms(50), secs(5));
    for (text, expected) in [
        ("max_attempts = 3", OURS.max_attempts(3)),
        (
            "max_retries = 'unlimited'",
            OURS.forever().deadline(secs(60)),
        ),
        ("deadline = '1s'", OURS.deadline(secs(1))),
        ("deadline = ' None '", OURS.forever().max_attempts(8)),
        ("base = '1s'", OURS.base_and_cap(secs(1), secs(5))),
        ("cap = '1m'", OURS.base_and_cap(ms(50), secs(60))),
        ("schedule = 'exponential'", OURS),
        ("multiplier = 2", reshaped(doubling)),
        (
            "schedule = 'linear'",
            reshaped(Schedule::linear(ms(50), secs(5))),
        ),
        (
            "schedule = 'constant'",
            reshaped(Schedule::constant(ms(50))),
        ),
        ("steps = '1s, 5s'", reshaped(STEPS.get_schedule())),
        ("jitter = 'decorrelated'", DECORRELATED),
        ("only = 'timeout'", OURS.only(&[Reason::Timeout])),
        ("only = 'none'", OURS.only(&[])),
        (
            "preset = 'default'\nmax_attempts = 2",
            Policy::DEFAULT.max_attempts(2).except(&[Reason::Timeout]),
        ),
        ("preset = 'model_call'\nonly = 'all'", Policy::MODEL_CALL),
    ] {
        assert_eq!(over(text, OURS), Ok(expected), "{text}");
    }
}

#[test]
fn fields_fit_any_kind_of_schedule() {
    let linear = Schedule::linear(secs(2), secs(9));
    for (text, under, expected) in [
        (
            "base = '9s'",
            CONSTANT,
            Schedule::constant(secs(9)).forever(),
        ),
        (
            "schedule = 'linear'\ncap = '9s'",
            CONSTANT,
            linear.forever(),
        ),
        ("schedule = 'steps'", STEPS, STEPS),
        (
            "schedule = 'linear'",
            STEPS,
            Schedule::linear(secs(1), secs(5)).max_attempts(4),
        ),
        ("deadline = '2s'", SPINS, SPINS.deadline(secs(2))),
        ("only = 'all'", Policy::DEFAULT.only(&[]), Policy::DEFAULT),
    ] {
        assert_eq!(over(text, under), Ok(expected), "{text}");
    }
}

#[test]
fn a_field_that_the_policy_would_ignore_or_spin_on_is_refused() {
    for (text, under, field) in [
        ("base = '2s'", STEPS, "base"),
        ("cap = '2s'", STEPS, "cap"),
        ("multiplier = 2", STEPS, "multiplier"),
        ("cap = '9s'", CONSTANT, "cap"),
        ("schedule = 'linear'", CONSTANT, "cap"),
        ("jitter = 'decorrelated'", CONSTANT, "jitter"),
        ("multiplier = 3", DECORRELATED, "multiplier"),
        ("schedule = 'linear'", DECORRELATED, "schedule"),
        ("steps = '1s'", DECORRELATED, "steps"),
        ("base = '6s'", OURS, "cap"),
        ("schedule = 'fibonacci'", FLAT, "base"),
        ("base = '0s'", CONSTANT, "base"),
        ("steps = '1s, 0s'", CONSTANT, "steps"),
        ("max_attempts = 'unlimited'", FLAT, "base"),
        ("deadline = 'none'", SPINS, "deadline"),
        ("deadline = 'never'", OURS, "deadline"),
        ("only = 'all, network'", OURS, "only"),
    ] {
        let error = over(text, under).expect_err(text).to_string();
        assert!(error.contains(&format!("`{field}`")), "{text}: {error}");
    }
}
