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
#[cfg(feature = "std")]
mod race;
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

/// What a hedged attempt is kept in, so that other calls are no larger for it.
#[cfg(feature = "std")]
type Hedging<A> = std::boxed::Box<race::Race<A>>;
#[cfg(not(feature = "std"))]
type Hedging<A> = (core::convert::Infallible, core::marker::PhantomData<A>);

#[cfg(feature = "std")]
type Boxed<T> = core::pin::Pin<std::boxed::Box<T>>;
#[cfg(not(feature = "std"))]
type Boxed<T> = Hedging<T>;
