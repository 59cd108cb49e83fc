//! Model servers, and crowds of callers that run the real library against them on virtual time.
//!
//! Every run is seeded. `cargo xtask simulate` prints the tables and draws the plots of
//! `docs/internals/measurements.md`, and this crate's tests hold a quick part of them to their targets.

pub mod breaker;
pub mod contention;
pub mod hedge;
pub mod keys;
pub mod limit;
pub mod load;
pub mod outage;
pub mod overload;
pub mod waits;
mod world;

use backoff_core::Policy;
use backon::ExponentialBuilder;

/// backon as the peer: the base and cap of [`Policy::DEFAULT`], with its own jitter and its own
/// limit of four attempts.
const PEER: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Policy::DEFAULT.get_schedule().get_base())
    .with_max_delay(Policy::DEFAULT.get_schedule().get_cap())
    .with_jitter();
