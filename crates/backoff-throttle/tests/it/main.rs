//! The throttle, with many callers.

mod actual_costs;
mod changes;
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
mod service;
mod shares;
mod threads;
