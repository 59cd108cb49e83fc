//! What time it is, and how to wait: all that a runtime supplies.

mod clock;
mod deadline;
#[cfg(feature = "std")]
mod manual;
pub(crate) mod nanos;
mod pause;
mod sleeper;
mod timer;

#[cfg(feature = "std")]
pub use clock::StdClock;
pub use clock::{Clock, NoClock};
pub use deadline::Deadline;
#[cfg(feature = "std")]
pub use manual::{ManualClock, ManualSleep};
pub(crate) use pause::Pause;
pub use sleeper::Sleeper;
pub use timer::{SleepFn, Timer};
