//! One throttle for many processes, over any [`Store`]. `backoff-redis` is built on this alone.
//!
//! The store keeps a log for each throttle. A process appends an [`Entry`], which says what it has
//! spent, heard and now wants, and gets the [`Log`] back. It replays that into a [`Ledger`], which
//! runs the same limiter as a lone throttle, and finds there the lease that its entry earned. Every
//! process that replays an entry finds the same, so the store's order is the only authority: it
//! needs no rules of its own, and the fleet needs no leader.
//!
//! ```
//! use backoff_core::{Clock, ManualClock};
//! use backoff_throttle::Throttle;
//! use backoff_throttle::fleet::{Member, MemoryStore, exchange};
//! use std::{task::Waker, time::Duration};
//!
//! let clock = ManualClock::new();
//! let mut store = MemoryStore::new(clock.clone(), 1);
//! let [one, other] = [1, 2].map(|id| Member::new(Throttle::new(), id, 2, Waker::noop().clone()));
//! one.throttle(()).hold_until(Duration::from_secs(5));
//!
//! exchange(&mut store, &[("name", &one), ("name", &other)], &clock);
//! assert_eq!(other.throttle(()).held_until(), Some(Duration::from_secs(5)));
//! ```

// `entry` is what a process says, and `ledger` what the entries add up to, with `slots` for the
// attempts at once. `membership` is a throttle's side of that, with its `lease` and `outbox`, and
// `member` its handle for a store.
mod entry;
mod lease;
mod ledger;
mod member;
mod membership;
mod outbox;
mod slots;
mod store;

pub use entry::Entry;
pub use ledger::Ledger;
pub(crate) use member::KeepAlive;
pub use member::{Member, exchange};
pub(crate) use membership::Membership;
pub use store::{Checkpoint, Log, MemoryStore, Store};
