//! The throttle, with many callers.

mod costs;
mod crowd;
mod deadlines;
mod fleet;
mod forms;
mod holds;
mod keyed;
mod known;
mod learning;
mod pace;
mod queue;
mod quotas;
mod scene;
mod threads;
