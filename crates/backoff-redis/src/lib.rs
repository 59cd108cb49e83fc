//! Shares a [`Throttle`] between processes, through Redis or Valkey.
//!
//! ```
//! use backoff_blocking::{Policy, Reason, retry};
//! use backoff_redis::Fleet;
//! # fn ask_model() -> Result<u32, Reason> { Ok(7) }
//! # let url = "redis://127.0.0.1:1";
//!
//! let fleet = Fleet::open(url)?;
//! let throttle = fleet.throttle("openai/gpt");
//!
//! let answer = retry(&Policy::MODEL_CALL, |_| ask_model()).throttle(&throttle).call();
//! # assert_eq!(answer.unwrap(), 7);
//! # Ok::<(), backoff_redis::Error>(())
//! ```
//!
//! It is an ordinary throttle, for any std adapter. Its known limits, holds, quotas and learned pace
//! bind all the processes together, from each one's first call.
//!
//! A call waits for one round trip when its process has no permit in hand, and a busy process takes
//! them in small leases. One background thread does that. Without Redis, calls go on at a safe share
//! within 250 ms, there is one warning through `tracing`, and [`Fleet::status`] says why.
//!
//! The `tls` feature adds `rediss://`, with rustls. Unless the program has installed a crypto
//! provider by the time that it opens such a URL, aws-lc-rs is installed.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod error;
mod fleet;
mod link;
mod roster;
mod status;
mod store;
mod v1;
mod wire;
mod worker;

pub use backoff_core::GateError;
pub use backoff_throttle::Throttle;
pub use error::{Error, ErrorKind};
pub use fleet::{Builder, Fleet};
pub use status::Status;
