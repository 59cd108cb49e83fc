//! Options that are chosen at run time, and kept for many calls.

mod applied;
mod text;
mod typed;

pub use applied::Applied;
pub use text::Settings;
pub use typed::TypedSettings;
