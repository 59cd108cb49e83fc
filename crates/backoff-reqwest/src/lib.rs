//! Retries for [`reqwest`], with the right verdict for HTTP and for model providers.
//!
//! ```no_run
//! use backoff_reqwest::{Policy, RetryExt};
//!
//! # async fn example(client: reqwest::Client) -> Result<(), Box<dyn std::error::Error>> {
//! let request = client.get("https://example.com/index.json");
//! let response = request.retry(&Policy::DEFAULT).logged("fetch index").await?;
//! let index = response.error_for_status()?.text().await?;
//! # Ok(()) }
//! ```
//!
//! | To retry | Use |
//! | --- | --- |
//! | a request | [`RetryExt::retry`] |
//! | a model call | [`RetryExt::retry_model_call`] |
//! | a streamed model call | [`RetryExt::retry_model_stream`] |
//! | every request of a `reqwest-middleware` client | `RetryMiddleware` |
//!
//! This crate turns on none of reqwest's features, so the TLS backend is the one that you choose.
//!
//! Features: `llm` (default) for model calls and streams, `middleware` for `RetryMiddleware`, `serde`
//! for `Config`, and `metrics` for `.metered`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod attempt;
mod call;
mod error;
#[cfg(feature = "llm")]
mod event;
mod ext;
#[cfg(feature = "middleware")]
mod middleware;
mod once;
mod redirects;
mod replay;
mod request;
mod secrets;
mod setup;
#[cfg(feature = "llm")]
mod stream;
mod transport;

#[doc(inline)]
pub use backoff_core::common::*;
pub use backoff_http::{Reply, ReplyKind};
#[cfg(feature = "llm")]
pub use backoff_llm::ATTEMPT_TIMEOUT as MODEL_ATTEMPT_TIMEOUT;
#[cfg(feature = "llm")]
pub use backoff_llm::{Cause, EventKind, Failure, tokens_used};
pub use backoff_tokio;
pub use backoff_tokio::{Throttle, Throttles};
pub use error::Error;
#[cfg(feature = "llm")]
pub use event::{ModelEvent, tokens_streamed};
pub use ext::RetryExt;
#[cfg(feature = "llm")]
#[doc(no_inline)]
pub use futures_util::StreamExt;
#[cfg(feature = "middleware")]
pub use middleware::RetryMiddleware;
pub use once::BoxAttempt;
pub use redirects::Redirects;
pub use request::RetryRequest;
pub use reqwest;
#[cfg(feature = "middleware")]
pub use reqwest_middleware;
pub use secrets::without_credentials;
#[cfg(feature = "llm")]
pub use stream::RetryModelStream;
pub use transport::{classify, classify_chain};
