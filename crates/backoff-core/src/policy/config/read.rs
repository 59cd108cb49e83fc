//! From a table to a policy. A field that would be ignored, or would make a hot loop, is an error.

use core::time::Duration;
use std::boxed::Box;
use std::collections::BTreeSet;
use std::format;
use std::sync::{Mutex, PoisonError};
use std::vec::Vec;

use serde::{Deserialize, Deserializer};

use super::value::{Setting, Value};
use super::{ALL, Config, ConfigError, GROWTHS, JITTERS, LONG_HINTS, NONE, PRESETS};
use crate::failure::Reason;
use crate::policy::{AsPolicy, Growth, Jitter, Policy, Schedule};

/// Reads a field, if it is present, with one of `Setting`'s methods.
macro_rules! read {
    ($config:ident.$field:ident, $read:expr) => {{
        let read: fn(&Setting) -> Result<_, ConfigError> = $read;
        let present = $config.$field.as_ref();
        present
            .map(|value| read(&Setting::one(stringify!($field), value)?))
            .transpose()?
    }};
}

const JITTER_FORMS: &str = "none, full, equal, proportional, decorrelated, or a number from 0 to 1";

fn refuse<T>(field: &str, problem: &str) -> Result<T, ConfigError> {
    Err(ConfigError::new(field, problem))
}

impl Config {
    /// The fields that are given, on top of `policy`. A `preset` takes the place of `policy`, but
    /// for its `only` and `except`: only the field `only` changes those.
    ///
    /// ```
    /// use backoff_core::{Config, Policy};
    /// use core::time::Duration;
    ///
    /// const OURS: Policy = Policy::MODEL_CALL.deadline(Duration::from_secs(90));
    ///
    /// let config: Config = toml::from_str("max_attempts = 4")?;
    /// assert_eq!(config.over(OURS)?, OURS.max_attempts(4));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a value is bad, or does not go with another field or with `policy`.
    pub fn over(&self, policy: impl AsPolicy) -> Result<Policy, ConfigError> {
        let mut under = read!(self.preset, |it| it.choice(&PRESETS)).unwrap_or(*policy.as_ref());
        under.only = under.only.and(policy.as_ref().only);
        let mut policy = self.limit(under.schedule(self.schedule(under.schedule)?))?;
        policy.deadline = read!(self.deadline, Setting::deadline).unwrap_or(under.deadline);
        if let Some(longest) = read!(self.max_retry_after, Setting::duration) {
            policy = policy.max_retry_after(longest);
        }
        if let Some(choice) = read!(self.on_long_retry_after, |it| it.choice(&LONG_HINTS)) {
            policy = policy.on_long_retry_after(choice);
        }
        if let Some(fraction) = read!(self.retry_after_jitter, Setting::number) {
            policy = policy.try_retry_after_jitter(fraction)?;
        }
        if let Some(only) = &self.only {
            policy = policy.only(&reasons(only)?);
        }
        // The program may choose to spin. A file may not make it, or take away its deadline.
        let lifted = under.deadline.is_some() && policy.deadline.is_none();
        match spinning_field(&policy) {
            Some(field) if spinning_field(&under).is_none() => refuse(
                field,
                "ends in a zero wait, so unlimited attempts would never pause",
            ),
            Some(_) if lifted => refuse("deadline", "is all that ends these zero waits: keep one"),
            _ => Ok(policy),
        }
    }

    /// Sets the count. Lifting it lifts the deadline too, so that is set afterwards.
    fn limit(&self, policy: Policy) -> Result<Policy, ConfigError> {
        let attempts = read!(self.max_attempts, Setting::limit);
        match (attempts, read!(self.max_retries, Setting::limit)) {
            (None, None) => Ok(policy),
            (Some(_), Some(_)) => {
                refuse("max_attempts", "and `max_retries` are both set: keep one")
            }
            (Some(Some(0)), _) => refuse(
                "max_attempts",
                "counts the first call: use 1 for no retries, or \"unlimited\" for no limit",
            ),
            (Some(Some(attempts)), _) => Ok(policy.try_max_attempts(attempts)?),
            (_, Some(Some(retries))) => Ok(policy.max_retries(retries)),
            _ => Ok(policy.forever()),
        }
    }

    fn schedule(&self, under: Schedule) -> Result<Schedule, ConfigError> {
        let mut schedule = self.waits(under)?;
        if let Some(multiplier) = read!(self.multiplier, Setting::number) {
            schedule = schedule.try_multiplier(multiplier)?;
        }
        let given = read!(self.jitter, |it| {
            let named = || it.choice(&JITTERS).map_err(|_| it.expected(JITTER_FORMS));
            it.number().map(Jitter::Proportional).or_else(|_| named())
        });
        let (jitter, growth) = (given.unwrap_or(under.get_jitter()), schedule.get_growth());
        if jitter == Jitter::Decorrelated && growth != Schedule::DOUBLING {
            if self.schedule.is_some() || self.multiplier.is_some() || self.steps.is_some() {
                let problem = "is decorrelated, which sets the growth: remove `schedule`, `multiplier` and `steps`";
                return refuse("jitter", problem);
            }
            if given.is_some() && growth == Growth::Constant {
                return refuse(
                    "jitter",
                    "is decorrelated, which cannot spread a constant schedule",
                );
            }
        }
        let immediate = read!(self.immediate_retries, Setting::count);
        let immediate = immediate.unwrap_or(under.get_immediate_retries());
        Ok(schedule.immediate_retries(immediate).try_jitter(jitter)?)
    }

    /// The growth, base and cap.
    fn waits(&self, under: Schedule) -> Result<Schedule, ConfigError> {
        let growth = self.growth(under.get_growth())?;
        let base = read!(self.base, Setting::duration);
        let cap = read!(self.cap, Setting::duration);
        let wait = base.unwrap_or(under.get_base());
        match growth {
            Growth::Steps(_) if base.is_some() || cap.is_some() => {
                refuse("steps", "sets every wait: remove `base` and `cap`")
            }
            Growth::Steps(steps) => Ok(Schedule::try_steps(steps)?),
            Growth::Constant if cap.is_some_and(|cap| cap != wait) => refuse(
                "cap",
                "does not apply to a constant schedule: set `base` only",
            ),
            Growth::Constant => Ok(Schedule::constant(wait)),
            _ if wait.is_zero() && (base.is_some() || self.schedule.is_some()) => refuse(
                "base",
                "is zero, so the waits never grow: use `immediate_retries`",
            ),
            _ if cap.is_none() && under.get_growth() == Growth::Constant => refuse(
                "cap",
                "is missing, and a constant schedule leaves no room to grow",
            ),
            _ => {
                let cap = cap.unwrap_or(under.get_cap());
                // Either may be the policy's, which the file does not show.
                let problem = || format!("({wait:?}) is above `cap` ({cap:?}): set both");
                Schedule::checked(growth, wait, cap).or_else(|_| refuse("base", &problem()))
            }
        }
    }

    /// Naming the kind of growth that the policy has keeps its multiplier or its steps.
    fn growth(&self, under: Growth) -> Result<Growth, ConfigError> {
        match (
            read!(self.schedule, |it| it.choice(&GROWTHS)),
            &self.steps,
            under,
        ) {
            (None | Some(Growth::Steps(_)), Some(steps), _) => {
                let steps = Setting::many("steps", steps)?;
                let steps: Result<Vec<_>, _> = steps.iter().map(Setting::duration).collect();
                Ok(Growth::Steps(intern(steps?)))
            }
            (_, Some(_), _) => refuse("steps", "does not go with this `schedule`: remove one"),
            (None, ..)
            | (Some(Growth::Steps(_)), _, Growth::Steps(_))
            | (Some(Growth::Exponential(_)), _, Growth::Exponential(_)) => Ok(under),
            (Some(Growth::Steps(_)), ..) => refuse("steps", "is missing: list the waits"),
            (Some(growth), ..) => Ok(growth),
        }
    }
}

fn reasons(only: &Value) -> Result<Vec<Reason>, ConfigError> {
    let names = Reason::ALL.map(|reason| (reason.as_str(), reason));
    match Setting::many("only", only)?.as_slice() {
        [word] if word.is(ALL) => Ok(Reason::ALL.into()),
        [word] if word.is(NONE) => Ok(Vec::new()),
        words => words.iter().map(|word| word.choice(&names)).collect(),
    }
}

/// The field to blame, if `policy` has no count and comes to wait zero every time.
fn spinning_field(policy: &Policy) -> Option<&'static str> {
    let (field, last) = match policy.schedule.get_growth() {
        Growth::Steps([.., last]) => ("steps", *last),
        _ => ("base", policy.schedule.get_base()),
    };
    (last.is_zero() && policy.get_max_retries().is_none()).then_some(field)
}

/// A policy is `Copy`, so its steps must live for ever. Each distinct list is kept once, however
/// often a file is reloaded.
fn intern(steps: Vec<Duration>) -> &'static [Duration] {
    static LISTS: Mutex<BTreeSet<&'static [Duration]>> = Mutex::new(BTreeSet::new());
    let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = lists.get(steps.as_slice()) {
        return known;
    }
    let kept = &*Box::leak(steps.into_boxed_slice());
    lists.insert(kept);
    kept
}

impl TryFrom<Config> for Policy {
    type Error = ConfigError;

    fn try_from(config: Config) -> Result<Self, ConfigError> {
        Self::try_from(&config)
    }
}

impl TryFrom<&Config> for Policy {
    type Error = ConfigError;

    fn try_from(config: &Config) -> Result<Self, ConfigError> {
        config.over(Self::DEFAULT)
    }
}

/// Reads a [`Config`], and converts it.
impl<'de> Deserialize<'de> for Policy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(Config::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
