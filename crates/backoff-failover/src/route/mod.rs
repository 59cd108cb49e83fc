//! One call's way through the targets. It is a gate of that call alone, so core runs the call.
//!
//! `gate` answers core's questions, `choice` orders the targets, `delay` says why one takes no attempt
//! now, and `history` is the call's dealings with one. All that it learns of an attempt is in that attempt's report.

mod choice;
mod delay;
mod gate;
mod history;

pub(crate) use choice::Choice;
pub(crate) use gate::{Route, Targets};
