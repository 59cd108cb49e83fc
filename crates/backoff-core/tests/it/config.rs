//! The stored formats.

use std::collections::BTreeMap;
use std::time::Duration;

use backoff_core::*;

use crate::{decide, hint, ms, secs};

fn from_toml(text: &str) -> Result<Policy, String> {
    let config: Config = toml::from_str(text).map_err(|error| error.message().to_owned())?;
    Policy::try_from(config).map_err(|error| error.to_string())
}

fn every_field() -> Policy {
    use Reason::*;
    Schedule::exponential(ms(250), secs(90))
        .multiplier(1.5)
        .jitter(Jitter::Proportional(0.3))
        .immediate_retries(2)
        .max_attempts(8)
        .deadline(secs(600))
        .max_retry_after(ms(1500))
        .on_long_retry_after(LongRetryAfter::Clamp)
        .retry_after_jitter(0.1)
        .only(&[RateLimited, ServerError, StreamIncomplete, Network, Timeout])
}

const STORED: &str = include_str!("../fixtures/policy-v1.toml");

#[test]
fn stored_policies_open_whole() {
    const DAYS: &[Duration] = &[secs(1), secs(3600), secs(172_800)];
    const SHORT: &[Duration] = &[secs(1), secs(5)];
    let fibonacci = Schedule::fibonacci(secs(1), secs(8)).jitter(Jitter::Equal);
    let linear = Schedule::linear(ms(500), secs(30))
        .jitter(Jitter::Full)
        .max_retries(4);
    let expected = [
        ("every_field", every_field()),
        ("empty", Policy::DEFAULT),
        ("decorrelated", Policy::DEFAULT.jitter(Jitter::Decorrelated)),
        (
            "steps",
            Schedule::steps(DAYS)
                .jitter(Jitter::None)
                .forever()
                .only(&[Reason::Other]),
        ),
        (
            "linear",
            linear.on_long_retry_after(LongRetryAfter::Backoff),
        ),
        ("fibonacci", fibonacci.immediate_retries(1).max_attempts(6)),
        (
            "constant",
            Schedule::constant(secs(2)).jitter(Jitter::Equal).forever(),
        ),
        (
            "named_steps",
            Policy::MODEL_CALL.schedule(Schedule::steps(SHORT).immediate_retries(1)),
        ),
    ];
    let expected = BTreeMap::from(expected.map(|(name, policy)| (name.to_owned(), policy)));
    let windows = format!("\u{feff}{}", STORED.replace('\n', " \r\n"));
    for text in [STORED, &windows] {
        assert_eq!(toml::from_str(text), Ok(expected.clone()));
    }
}

#[test]
fn null_is_a_field_left_out() {
    let json = r#"{"max_attempts": 4, "max_retries": null, "cap": null}"#;
    let policy: Policy = serde_json::from_str(json).unwrap();
    assert_eq!(policy, Policy::DEFAULT.max_attempts(4));
}

#[test]
fn config_survives_json_and_back() {
    let configs: BTreeMap<String, Config> = toml::from_str(STORED).unwrap();
    for config in configs.values() {
        let json = serde_json::to_string(config).unwrap();
        assert_eq!(
            serde_json::from_str::<Policy>(&json).ok(),
            Some(Policy::try_from(config).unwrap())
        );
        assert_eq!(
            toml::from_str::<Config>(&toml::to_string(config).unwrap()).as_ref(),
            Ok(config)
        );
    }
    assert_eq!(serde_json::to_string(&Config::default()).unwrap(), "{}");
}

#[test]
fn environment_gives_the_same_policy_however_it_is_typed() {
    let variables = [
        ("PRESET", "Model-Call"),
        ("SCHEDULE", "EXPONENTIAL"),
        ("BASE", " 250 MS "),
        ("CAP", "1M 30S"),
        ("MULTIPLIER", "1.5"),
        ("JITTER", ".3"),
        ("IMMEDIATE_RETRIES", "2\r"),
        ("MAX_ATTEMPTS", " 8"),
        ("DEADLINE", "10 minutes"),
        ("MAX_RETRY_AFTER", "1.5s"),
        ("ON_LONG_RETRY_AFTER", "Clamp"),
        ("RETRY_AFTER_JITTER", "0.1"),
        (
            "ONLY",
            "RateLimited, server error,STREAM_INCOMPLETE ,network,timeout",
        ),
    ];
    let variables = variables.map(|(name, value)| (format!("RETRY_{name}"), value.to_owned()));
    let config: Config = envy::prefixed("RETRY_").from_iter(variables).unwrap();
    assert_eq!(Policy::try_from(config), Ok(every_field()));
}

#[test]
fn fields_left_out_keep_the_presets_values() {
    assert_eq!(from_toml("preset = 'MODEL_CALL'"), Ok(Policy::MODEL_CALL));
    assert_eq!(
        from_toml("deadline = '5s'"),
        Ok(Policy::DEFAULT.deadline(secs(5)))
    );
    let same = from_toml("schedule = 'constant'\ncap = '500ms'");
    assert_eq!(same, Ok(Schedule::constant(ms(500)).max_attempts(3)));
    let zero = from_toml("schedule = 'constant'\nbase = '0s'");
    assert_eq!(zero, Ok(Schedule::constant(Duration::ZERO).max_attempts(3)));
}

#[test]
fn bad_settings_are_errors_that_name_the_field() {
    let cases = [
        ("max_atempts = 3", "max_atempts"),
        ("Base = '1s'", "Base"),
        ("preset = 'fast'", "preset"),
        ("schedule = 'quadratic'", "schedule"),
        ("base = 500", "base"),
        ("base = '500'", "base"),
        ("base = '1,5s'", "base"),
        ("base = '1,500ms'", "base"),
        ("base = '-1s'", "base"),
        ("deadline = '1 month'", "deadline"),
        ("deadline = '18446744073709551615s 1000ms'", "deadline"),
        ("base = ''", "base"),
        ("base = '0s'", "base"),
        ("base = '31s'", "base"),
        ("base = { secs = 1 }", "base"),
        ("cap = '1m 30'", "cap"),
        ("deadline = 0", "deadline"),
        ("deadline = 00:05:00", "deadline"),
        ("deadline = '99999999999999999999y'", "deadline"),
        ("max_retry_after = 1.5", "max_retry_after"),
        ("multiplier = 0.5", "multiplier"),
        ("multiplier = nan", "multiplier"),
        ("multiplier = '1,5'", "multiplier"),
        ("schedule = 'linear'\nmultiplier = 2", "multiplier"),
        ("jitter = 20", "jitter"),
        ("jitter = true", "jitter"),
        ("jitter = 'decorrelated'\nmultiplier = 3", "jitter"),
        ("retry_after_jitter = -0.1", "retry_after_jitter"),
        ("immediate_retries = -1", "immediate_retries"),
        ("max_attempts = 0", "max_attempts"),
        ("max_attempts = 2.5", "max_attempts"),
        ("max_retries = 4294967296", "max_retries"),
        ("max_attempts = 3\nmax_retries = 2", "max_retries"),
        ("on_long_retry_after = 'wait'", "on_long_retry_after"),
        ("only = []", "only"),
        ("only = ['network', 'dns']", "only"),
        ("steps = ['1s', 2]", "steps"),
        ("schedule = 'steps'", "steps"),
        ("steps = ['1s']\nbase = '1s'", "base"),
        ("steps = ['1s']\ncap = '1s'", "cap"),
        ("steps = ['1s']\nschedule = 'linear'", "schedule"),
        ("schedule = 'constant'\ncap = '5s'", "cap"),
        (
            "schedule = 'constant'\nbase = '0s'\nmax_retries = 'unlimited'",
            "base",
        ),
        ("steps = ['1s', '0s']\nmax_attempts = 'unlimited'", "steps"),
    ];
    for (text, field) in cases {
        let error = from_toml(text).expect_err(text);
        assert!(error.contains(&format!("`{field}`")), "{text}: {error}");
    }
    let preset_base = from_toml("cap = '100ms'").unwrap_err();
    assert_eq!(
        preset_base,
        "`base` (500ms) is above `cap` (100ms): set both"
    );
    let error = serde_json::from_str::<Policy>(r#"{"steps": ["1s", null]}"#).unwrap_err();
    assert!(error.to_string().contains("`steps`"), "{error}");
}

#[test]
fn refused_duration_is_told_the_rule_that_it_broke() {
    for (text, rule) in [
        ("5", "with a unit"),
        ("1.5 days", "fraction only on a last unit of hours or less"),
        ("1.5m 10s", "fraction only on a last unit"),
        ("30s 1m", "largest unit first"),
        ("1 month", "weeks at most"),
        ("1,5s", "no comma"),
    ] {
        let error = from_toml(&format!("deadline = '{text}'")).unwrap_err();
        assert!(error.contains(rule) && error.contains(text), "{error}");
    }
}

#[test]
fn reloading_keeps_one_copy_of_the_steps() {
    let steps = || match from_toml("steps = ['3s', '4s']")
        .unwrap()
        .get_schedule()
        .get_growth()
    {
        Growth::Steps(steps) => steps.as_ptr(),
        other => panic!("{other:?}"),
    };
    assert_eq!(steps(), steps());
}

#[test]
fn stored_retries_open_whole() {
    let endless = Schedule::constant(Duration::ZERO).forever();
    let retries = [
        decide(Policy::DEFAULT, 0, hint(Duration::new(1, 200_000_001)), 0).unwrap(),
        decide(endless, 6, Reason::StreamIncomplete.classify(), 0).unwrap(),
    ];
    let stored = include_str!("../fixtures/retry-v1.json");
    assert_eq!(serde_json::from_str::<[Retry; 2]>(stored).unwrap(), retries);
    assert_eq!(
        serde_json::to_string(&retries).unwrap(),
        stored.replace(char::is_whitespace, "")
    );
}

#[test]
fn reasons_keep_their_names() {
    use Reason::*;
    let names = [
        "rate_limited",
        "server_error",
        "stream_incomplete",
        "network",
        "timeout",
        "other",
    ];
    let reasons = [
        RateLimited,
        ServerError,
        StreamIncomplete,
        Network,
        Timeout,
        Other,
    ];
    for (reason, name) in reasons.into_iter().zip(names) {
        assert_eq!((reason.as_str(), &*reason.to_string()), (name, name));
        assert_eq!(serde_json::to_value(reason).unwrap(), name);
        assert_eq!(
            serde_json::from_value::<Reason>(name.into()).unwrap(),
            reason
        );
    }
}
