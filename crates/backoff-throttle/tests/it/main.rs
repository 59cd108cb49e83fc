//! The throttle, with many callers.

mod costs;
mod crowd;
mod deadlines;
mod forms;
mod holds;
mod keyed;
mod known;
mod learning;
mod line;
mod pace;
mod quotas;
mod scene;
mod share;
mod threads;
