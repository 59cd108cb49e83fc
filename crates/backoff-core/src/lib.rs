//! Decides whether a failed call is made again, and when: no `std`, no allocation, no I/O.
//!
//! Services should pick an adapter (`backoff-tokio`, `backoff-smol`, `backoff-blocking`,
//! `backoff-futures` or `backoff-embassy`), which re-exports what they need from here. Firmware
//! and job queues can use this crate alone, with their own generator, clock and sleep:
//!
//! ```
//! use backoff_core::{Backoff, FastRng, NoClock, Policy, Reason};
//! # fn read_sensor() -> Result<u16, Reason> { Ok(21) }
//! # fn sleep(_: core::time::Duration) {}
//! # let serial_number = 7;
//!
//! let mut backoff = Backoff::new(&Policy::DEFAULT, FastRng::with_seed(serial_number), NoClock);
//! let mut retries = 0;
//! let reading = loop {
//!     match read_sensor() {
//!         Ok(reading) => break reading,
//!         Err(error) => sleep(backoff.next(retries, &error).ok_or(error)?.delay()),
//!     }
//!     retries += 1;
//! };
//! # Ok::<(), Reason>(())
//! ```
//!
//! [`retry_on`] and [`blocking::retry_on`] run that loop for you, with all the options.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `alloc` | A stream's `.preamble`, and the loop form's `.cancel_on` |
//! | `std` | Default jitter, `Throttle`, `ManualClock`, verdicts for `io::Error` |
//! | `serde` | Serialization of [`Retry`] and [`Reason`]; with `std`, `Config` |
//! | `tracing` | `.logged` |
//! | `stream` | Retried streams and iterators |
//! | `embedded-hal` | Any `DelayNs` as the sleeper |
//! | `defmt` | `defmt::Format` for the data types that need no `std` |

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

/// `Debug` for a type that holds the caller's closures, which have none.
macro_rules! opaque_debug {
    ($name:ident<$($life:lifetime,)? $($parameter:ident $(: $bound:ident)?),*>) => {
        impl<$($parameter $(: $bound)?),*> core::fmt::Debug for $name<$($life,)? $($parameter),*> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

// Deciding
mod backoff;
mod chain;
mod classified;
mod clock;
#[cfg(all(feature = "serde", feature = "std"))]
mod config;
mod decision;
#[cfg(feature = "defmt")]
mod format;
mod growth;
mod invalid;
mod jitter;
mod nanos;
mod policy;
mod reason;
mod retry;
mod rng;
mod schedule;
mod stop;
mod verdict;

// Running
mod adapter;
mod attempt;
pub mod blocking;
mod driver;
mod event;
#[cfg(feature = "embedded-hal")]
pub mod hal;
mod looped;
#[cfg(feature = "std")]
mod manual;
mod nap;
pub mod options;
mod retrier;
mod retrying;
mod run;
mod stopped;
#[cfg(feature = "stream")]
pub mod stream;
mod timer;

// Many callers
#[cfg(target_has_atomic = "32")]
mod budget;
#[cfg(feature = "std")]
mod throttle;

#[doc(inline)]
pub use common::*;
pub use nap::sleep_on;
pub use retrier::{Retrier, Wait};
pub use retrying::{Retrying, retry_on};
pub use timer::{SleepFn, Timer};

/// The names that every adapter re-exports.
#[doc(hidden)]
pub mod common {
    pub use rand_core::Rng;

    pub use crate::attempt::Attempt;
    pub use crate::backoff::Backoff;
    #[cfg(target_has_atomic = "32")]
    pub use crate::budget::Budget;
    pub use crate::chain::classify_error;
    pub use crate::classified::Classified;
    #[cfg(feature = "std")]
    pub use crate::clock::StdClock;
    pub use crate::clock::{Clock, NoClock};
    #[cfg(all(feature = "serde", feature = "std"))]
    pub use crate::config::{Config, ConfigError};
    pub use crate::event::Event;
    pub use crate::growth::Growth;
    pub use crate::jitter::Jitter;
    #[cfg(feature = "std")]
    pub use crate::manual::{ManualClock, ManualSleep};
    pub use crate::options;
    pub use crate::policy::{AsPolicy, LongRetryAfter, Policy};
    pub use crate::reason::Reason;
    pub use crate::retry::Retry;
    pub use crate::rng::FastRng;
    pub use crate::schedule::Schedule;
    pub use crate::stop::Stop;
    pub use crate::stopped::Stopped;
    #[cfg(feature = "stream")]
    pub use crate::stream::source::Restartable;
    #[cfg(feature = "std")]
    pub use crate::throttle::Throttle;
    pub use crate::verdict::{Classify, Verdict};
}
