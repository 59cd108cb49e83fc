//! One call from its first attempt to its end, with no I/O.
//!
//! ```text
//!   begin --> admit --> (an InFlight attempt) --> succeed
//!             ^  | at a gate      |
//!             |<-'                | judge, decide
//!             '---- the wait <----+--> end, if no retry is allowed
//! ```
//!
//! `state` has the `Call`. Its steps are in `admit`, `judge` and `decide`, and `lifecycle` has its
//! start and its ends. The forms in `drive` make the attempts and do the waiting. The steps are
//! inlined, so that all that a call's options leave unused is folded away. A debug build folds nothing,
//! and would only take a third longer to compile, so there they are not.

mod admit;
mod announce;
mod attempt;
mod decide;
mod event;
#[cfg(feature = "std")]
mod hedging;
mod in_flight;
mod judge;
mod lifecycle;
mod limits;
mod option;
mod output;
mod reporter;
mod state;
mod stopped;
mod timing;

pub(crate) use admit::Turn;
pub use attempt::Attempt;
pub(crate) use event::Step;
pub use event::{Ended, Event, WaitCause, Waiting};
pub(crate) use in_flight::InFlight;
pub(crate) use judge::{Failure, Judged};
pub use limits::Limit;
pub(crate) use limits::Limits;
pub use option::Options;
pub(crate) use option::{CallOption, Classifies, Draws, Failed};
pub(crate) use output::Seal;
pub use output::{Detailed, Output, Plain};
pub use reporter::{AttemptFuture, Reporter};
pub(crate) use state::{Call, Live, State};
pub use stopped::Stopped;
pub(crate) use timing::Expiry;
