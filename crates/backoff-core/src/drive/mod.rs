//! The forms of a call. Each makes the attempts and does the waiting, and leaves the rules to `call`.
//!
//! `driver` is what the async forms share, and `blocking::driver` what the blocking ones do.

mod adapter;
pub mod blocking;
mod driver;
#[cfg(feature = "embedded-hal")]
pub mod hal;
mod looped;
mod operation;
mod polling;
mod retrier;
mod retrying;
mod sleep;
#[cfg(feature = "stream")]
pub mod stream;
mod unfinished;

pub use operation::{Costed, Operation};
pub use polling::Polling;
pub use retrier::{Retrier, Run, Wait};
pub use retrying::{Retrying, retry_on};
pub use sleep::sleep_on;
pub use unfinished::Unfinished;
