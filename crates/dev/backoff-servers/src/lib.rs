//! What the checks against real servers share. Each check is a program in `src/bin`.
//!
//! Every server is a child process that listens on loopback only.

pub mod nginx;
mod port;
mod process;

pub use port::free_port;
pub use process::Process;
