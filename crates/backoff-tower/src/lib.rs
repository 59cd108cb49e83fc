//! Retries as a tower layer, on tokio.
//!
//! | Layer | Around |
//! | --- | --- |
//! | [`RetryLayer::new`] | any service whose request is `Clone` |
//! | [`RetryLayer::http`] | hyper's client, or any service of `http::Request`s |
//! | [`RetryLayer::grpc`] | a tonic `Channel` |
//!
//! Each takes a [`Policy`], or [`Settings`] with their gates, timeouts and hooks. `Settings` in the
//! extensions of an HTTP or gRPC request add their options to that call, such as its `.priority`,
//! `.tenant`, `.cost` or `.timeout_at`. Their policy is not used.
//!
//! ```no_run
//! use backoff_tower::{Policy, RetryLayer};
//! use http_body_util::Full;
//! use hyper_util::{client::legacy::Client, rt::TokioExecutor};
//! use tower::{ServiceBuilder, ServiceExt};
//!
//! # async fn example() -> Result<(), tower::BoxError> {
//! let client = ServiceBuilder::new()
//!     .layer(RetryLayer::http(Policy::DEFAULT))
//!     .service(Client::builder(TokioExecutor::new()).build_http());
//!
//! let request = http::Request::put("http://localhost:8080/a").body(Full::new(&b"hi"[..]))?;
//! let response = client.oneshot(request).await?;
//! # Ok(()) }
//! ```
//!
//! The inner service must be `Clone`. Every attempt waits for its `poll_ready` before it asks the
//! gates, and a call holds none of its capacity while it waits for a retry or at a gate.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `http`, `grpc` (default) | Those layers |
//! | `llm` | `RetryLayer::model_calls` |
//! | `reqwest` | `RetryLayer::model_sdk`, for async-openai |
//! | `tracing` (default), `metrics`, `serde` | `.logged`, `.metered`, `Config` |

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod calls;
mod error;
#[cfg(feature = "grpc")]
pub mod grpc;
mod layer;
mod readiness;
// Named `http`, it would hide that crate from a program that imports all of this one.
#[cfg(feature = "http")]
pub mod requests;
mod started;

#[doc(inline)]
pub use backoff_core::common::*;
#[cfg(feature = "llm")]
pub use backoff_llm::tokens_used;
pub use backoff_tokio::{Throttle, Throttles};
pub use error::{Interrupted, classify_chain};
#[cfg(feature = "grpc")]
pub use grpc::status::{classify_status, classify_status_with};
pub use layer::{RetryLayer, RetryService};
pub use tower::BoxError;
