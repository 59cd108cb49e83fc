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
//! | `std` | Default jitter, `Settings`, `Hedge`, `Wakeup`, `Shutdown`, `ManualClock`, verdicts for `io::Error` |
//! | `serde` | Serialization of [`Retry`] and [`Reason`]; with `std`, `Config`, and a `Budget` from a file |
//! | `tracing` | `.logged` |
//! | `metrics` | `.metered`, and `std` |
//! | `stream` | Retried streams and iterators |
//! | `embedded-hal` | Any `DelayNs` as the sleeper |
//! | `defmt` | `defmt::Format` for the data types that need no `std` |

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![expect(
    private_bounds,
    reason = "a private bound keeps its methods from other crates"
)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

/// `Debug` for a type that holds the caller's closures, which have none.
macro_rules! opaque_debug {
    ($name:ident $(<$($life:lifetime $(,)?)? $($parameter:ident $(: $bound:ident)?),*>)?) => {
        impl$(<$($parameter $(: $bound)?),*>)? core::fmt::Debug for $name$(<$($life,)? $($parameter),*>)? {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

// Each folder uses only those above it.
mod time;

mod failure;

mod policy;

pub mod gate;

mod call;

pub mod options;

mod drive;

pub use call::{AttemptFuture, Reporter};
#[doc(inline)]
pub use common::*;
#[doc(hidden)]
pub use drive::Costed;
#[cfg(feature = "embedded-hal")]
pub use drive::hal;
#[cfg(feature = "stream")]
pub use drive::stream;
pub use drive::{Operation, Polling, Retrier, Retrying, Run, Wait, blocking, retry_on, sleep_on};
#[cfg(feature = "alloc")]
pub use failure::ClassifyOrBoxed;
#[cfg(all(feature = "serde", feature = "std"))]
pub use policy::{Fields, Setting};
pub use time::{SleepFn, Timer};

/// The names that every adapter re-exports.
#[doc(hidden)]
pub mod common {
    pub use rand_core::Rng;

    pub use crate::call::{Attempt, Ended, Event, Stopped, WaitCause, Waiting};
    pub use crate::drive::Unfinished;
    #[cfg(feature = "stream")]
    pub use crate::drive::stream::{completion::Progress, source::Restartable};
    pub use crate::failure::{
        Classified, Classify, Fault, Reason, Repeat, Stop, Verdict, classify_error,
        classify_error_with, error_chain,
    };
    #[cfg(target_has_atomic = "32")]
    pub use crate::gate::budget::Budget;
    #[cfg(feature = "std")]
    pub use crate::gate::hedge::Hedge;
    pub use crate::gate::{Gate, GateError, Priority, Quota};
    #[cfg(feature = "std")]
    pub use crate::options::{settings::Settings, shutdown::Shutdown, wakeup::Wakeup};
    pub use crate::policy::{
        AsPolicy, Backoff, FastRng, Growth, Jitter, LongRetryAfter, Policy, PolicyError, Retry,
        Schedule, Waits,
    };
    #[cfg(all(feature = "serde", feature = "std"))]
    pub use crate::policy::{Config, ConfigError};
    pub use crate::time::{Clock, Deadline, NoClock};
    #[cfg(feature = "std")]
    pub use crate::time::{ManualClock, ManualSleep, StdClock};
    pub use crate::{gate, options};
}
