//! One throttle for many processes, over any store. `backoff-redis` is built on this alone.
//!
//! Each process keeps a [`Member`]. In the background it sends the member's [`Post`] to the store,
//! and gives it the [`Digest`] that comes back. The store adds up numbers and keeps notes, by the
//! four rules of [`Ledger`], and need not know what they mean.
//!
//! ```
//! use backoff_core::{Clock, ManualClock};
//! use backoff_throttle::Throttle;
//! use backoff_throttle::share::{Ledger, Member};
//! use std::{task::Waker, time::Duration};
//!
//! let (clock, mut store) = (ManualClock::new(), Ledger::new(1));
//! let mut members = [1, 2].map(|id| Member::new(Throttle::new(), id, 2, Waker::noop().clone()));
//! members[0].throttle().hold_until(clock.now() + Duration::from_secs(5));
//!
//! for member in &mut members {
//!     let digest = store.exchange(&member.post(clock.now()), clock.now());
//!     member.hear(&digest, clock.now());
//! }
//! assert_eq!(members[1].throttle().held_until(), Some(Duration::from_secs(5)));
//! ```
//!
//! While there is anything to learn, one member *leads*. It replays the fleet's counts into an
//! ordinary throttle of its own, and posts that one's pace and hold as *orders*. Every member keeps
//! to its share of the orders. With no leader in reach, its own throttle learns as any other does.

// In the order that they build on each other: `message` and `ledger` are the store's side, `format`
// gives the numbers their meaning, `pacer`, `known` and `slots` keep to a share of each kind of
// limit, `part` is what a throttle holds of all that, `lead` and `crowding` are the leader's work,
// `chain` says who leads, and `member` joins them.
mod chain;
mod crowding;
mod format;
mod known;
mod lead;
mod ledger;
mod member;
mod message;
mod pacer;
mod part;
mod slots;

pub use ledger::Ledger;
pub use member::Member;
pub use message::{Digest, Note, Post};
pub(super) use part::Part;
