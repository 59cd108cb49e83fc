//! Each provider's vocabulary of errors.
//!
//! To add a provider, add a file with a `verdict` function, list it in [`PROVIDERS`], and add its
//! replies under `tests/it/providers`. Every provider is asked about every error, so each answers
//! only for names and fields of its own.

mod anthropic;
pub(crate) mod bedrock;
mod gemini;
mod openai;
mod openrouter;

use backoff_http::{Reason, Verdict};

use crate::fault::Fault;

const RATE_LIMITED: Verdict = Verdict::retry(Reason::RateLimited);
const SERVER_ERROR: Verdict = Verdict::retry(Reason::ServerError);

/// The first to answer decides. OpenRouter's fields correct the codes that it borrows, so it is
/// first. OpenAI's codes refine the types that it shares with Anthropic, so it comes before it.
const PROVIDERS: &[fn(&Fault<'_>) -> Option<Verdict>] = &[
    openrouter::verdict,
    gemini::verdict,
    bedrock::verdict,
    openai::verdict,
    anthropic::verdict,
];

pub(crate) fn verdict(fault: &Fault<'_>) -> Option<Verdict> {
    PROVIDERS.iter().find_map(|provider| provider(fault))
}
