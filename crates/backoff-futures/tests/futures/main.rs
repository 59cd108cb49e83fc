//! The adapter on its own timer. `cargo xtask wasm` runs the `web` half under Node.

#[cfg(target_arch = "wasm32")]
mod web;
