//! A policy as stored data: `keys` is the table, `value` one entry of it, and `read` and `write`
//! turn a table into a policy and back. `fields` is a gate's table.

mod error;
mod fields;
mod keys;
mod read;
mod value;
mod write;

pub use error::ConfigError;
pub use fields::Fields;
pub use keys::Config;
pub use value::Setting;

use super::{Growth, Jitter, LongRetryAfter, Policy, Schedule};

// The stored names. Each one keeps its meaning for ever.

const UNLIMITED: &str = "unlimited";
const ALL: &str = "all";
const NONE: &str = "none";

const PRESETS: [(&str, Policy); 2] = [
    ("default", Policy::DEFAULT),
    ("model_call", Policy::MODEL_CALL),
];

const GROWTHS: [(&str, Growth); 5] = [
    ("exponential", Schedule::DOUBLING),
    ("linear", Growth::Linear),
    ("fibonacci", Growth::Fibonacci),
    ("constant", Growth::Constant),
    ("steps", Growth::Steps(&[])),
];

const JITTERS: [(&str, Jitter); 5] = [
    ("none", Jitter::None),
    ("full", Jitter::Full),
    ("equal", Jitter::Equal),
    ("proportional", Schedule::DEFAULT_JITTER),
    ("decorrelated", Jitter::Decorrelated),
];

const LONG_HINTS: [(&str, LongRetryAfter); 3] = [
    ("stop", LongRetryAfter::Stop),
    ("backoff", LongRetryAfter::Backoff),
    ("clamp", LongRetryAfter::Clamp),
];
