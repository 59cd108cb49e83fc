//! What a model provider's reply means for a retry.
//!
//! The status alone misleads: a 429 may be a spent quota that no wait will cure, and an error may
//! follow a 200. [`classify`] reads the errors of OpenAI and compatible servers, Anthropic,
//! OpenRouter, Gemini, Bedrock and others, without being told which of them answered. [`diagnose`]
//! also says what went wrong. [`classify_event`] reads one event of a streamed answer, and a
//! [`StreamJudge`] follows all of them. None does any I/O, so they serve any client.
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

// Each group uses only those above it.

// Reading JSON, without a tree.
mod choices;
mod finish;
mod json;
mod name;
mod nested;
mod outline;
mod place;

// What an error means.
mod failure;
mod fault;
mod keys;
mod meaning;
mod message;
mod providers;
mod wording;

// Judging replies and streams.
mod dialect;
mod endpoint;
mod event;
mod event_names;
mod page;
mod reply;
mod report;
mod stray;
mod stream;
mod tokens;

pub use backoff_http::{Reason, Secrets, Verdict, http};
pub use dialect::{ATTEMPT_TIMEOUT, ModelApi, ModelCalls, ModelStreams, with_defaults};
pub use event::{EventKind, classify_event};
pub use failure::{Cause, Failure, MAX_MESSAGE_BYTES};
pub use keys::hide_keys;
pub use reply::{MAX_BODY_BYTES, classify, diagnose, diagnose_with};
pub use stream::{Ending, MAX_HELD_BYTES, StreamJudge};
pub use tokens::{TokenCount, tokens_used};
