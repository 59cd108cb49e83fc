//! What a model provider's reply means for a retry.
//!
//! The status alone misleads: a 429 may be a spent quota that no wait will cure, and an error may
//! follow a 200. [`classify`] reads the errors of OpenAI and compatible servers, Anthropic,
//! OpenRouter, Gemini and Bedrock, without being told which of them answered. [`classify_event`]
//! does the same for one event of a streamed answer. Both are pure, so they serve any client.
//!
//! ```
//! use backoff_llm::http::{HeaderMap, StatusCode};
//! use backoff_llm::{Verdict, classify};
//! use std::time::SystemTime;
//!
//! let body = br#"{"error": {"code": "insufficient_quota"}}"#;
//! let verdict = classify(StatusCode::TOO_MANY_REQUESTS, &HeaderMap::new(), body, SystemTime::now());
//! assert_eq!(verdict, Verdict::PERMANENT);
//! ```

#![forbid(unsafe_code)]

mod event;
mod fault;
mod message;
mod providers;
mod reply;

pub use backoff_http::{Reason, Verdict, http};
pub use event::{EventKind, classify_event};
pub use reply::{MAX_BODY_BYTES, classify};
