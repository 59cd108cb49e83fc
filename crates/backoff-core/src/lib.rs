//! Decides whether a failed call is made again, and when.
#![no_std]
#![forbid(unsafe_code)]
#![allow(dead_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod reason;
mod verdict;

pub use reason::Reason;
pub use verdict::{Classify, Verdict};
