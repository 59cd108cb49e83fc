//! What an HTTP reply means for a retry.
//!
//! These are pure functions over the [`http`] crate's types, so they serve any client. Wall time is
//! an argument.
//!
//! ```
//! use backoff_http::http::{HeaderMap, HeaderValue, StatusCode};
//! use backoff_http::{Reason, classify};
//! use std::time::{Duration, SystemTime};
//!
//! let mut headers = HeaderMap::new();
//! headers.insert("retry-after", HeaderValue::from_static("20"));
//!
//! let verdict = classify(StatusCode::TOO_MANY_REQUESTS, &headers, SystemTime::now());
//! assert_eq!(verdict.reason(), Some(Reason::RateLimited));
//! assert_eq!(verdict.retry_after(), Some(Duration::from_secs(20)));
//! ```
//!
//! A verdict says whether a retry may help. Whether it is safe is another question: send a request
//! again only if it [`is_idempotent`], it [`was_turned_away`], no connection was made, or you know
//! that repeating it does no harm.
//!
//! A header that is malformed or longer than 4 KiB counts as absent.
//!
//! For an async client, a [`Judge`] puts these together with the reading of bodies and the caller's
//! overrides. The `hyper` feature adds verdicts for the errors of hyper, h2 and tokio, and the one
//! attempt that `backoff-reqwest` and `backoff-tower` both make: `Exchange::attempt`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "hyper")]
mod attempt;
mod body;
mod header;
mod hint;
mod judge;
mod quota;
mod recording;
pub mod replay;
mod reply;
#[cfg(feature = "hyper")]
mod reported;
mod resend;
mod reset;
mod secrets;
#[cfg(feature = "hyper")]
mod stall;
mod status;
#[cfg(feature = "hyper")]
mod transport;
#[cfg(feature = "hyper")]
mod unread;
mod wait;

#[cfg(feature = "hyper")]
pub use attempt::{Attempted, Failed, Redirected, TransportError};
pub use backoff_core::{Fault, Quota, Reason, Repeat, Verdict};
pub use body::{ReadAhead, release};
pub use hint::retry_after;
pub use http;
pub use judge::{Exchange, Judge};
pub use quota::quotas;
pub use reply::{Dialect, Reply, ReplyKind};
#[cfg(feature = "hyper")]
pub use reported::{Reported, until_body_ends};
pub use resend::{is_idempotent, was_turned_away};
pub use secrets::Secrets;
pub use status::{apply_headers, classify, classify_keyed};
#[cfg(feature = "hyper")]
pub use transport::{classify_chain, classify_link, was_never_processed};
pub use wait::parse_wait;
