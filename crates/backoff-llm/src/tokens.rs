//! The tokens that a provider says an answer has used.

use backoff_http::Reply;
use serde::Deserialize;
use serde_json::value::RawValue;

/// The tokens of a whole answer, input and output together, for `.actual_cost`. It is `None` if the
/// reply reports none, or was not buffered to its end.
///
/// It reads what [`TokenCount`] does.
#[must_use]
pub fn tokens_used(reply: &Reply<'_>) -> Option<u64> {
    TokenCount::default().read(reply.body())
}

/// Adds up the tokens that an answer, or the events of a streamed one, report.
///
/// It knows the usage of OpenAI's chats, responses and embeddings, and of servers like them, and
/// Anthropic's, Gemini's, Bedrock's and Ollama's. Anthropic's reads from its cache are left out,
/// as they are from most of its limits. A chat stream reports usage only if the request has
/// `"stream_options": {"include_usage": true}`.
///
/// ```
/// let mut count = backoff_llm::TokenCount::default();
/// count.read(br#"{"message": {"usage": {"input_tokens": 25, "output_tokens": 1}}}"#);
/// assert_eq!(count.read(br#"{"usage": {"output_tokens": 15}}"#), Some(40));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenCount(Usage);

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Usage {
    #[serde(alias = "totalTokens", alias = "totalTokenCount")]
    total_tokens: Option<u64>,
    #[serde(alias = "prompt_eval_count")]
    prompt_tokens: Option<u64>,
    #[serde(alias = "eval_count")]
    completion_tokens: Option<u64>,
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

/// The places where usage is found. Other providers have other things under the same names.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, alias = "usageMetadata")]
    usage: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
    eval_count: Option<u64>,
}

impl TokenCount {
    /// Takes in the JSON of an answer or an event. Returns the count so far, if this one reports any.
    pub fn read(&mut self, json: &[u8]) -> Option<u64> {
        let (new, old) = (usage_in(json)?, self.0);
        // A stream's counts are running totals, and an event may repeat only some of them.
        self.0 = Usage {
            input_tokens: (new.input_tokens.or(new.prompt_tokens)).max(old.input_tokens),
            output_tokens: (new.output_tokens.or(new.completion_tokens)).or(old.output_tokens),
            cache_creation_input_tokens: (new.cache_creation_input_tokens)
                .or(old.cache_creation_input_tokens),
            ..new
        };
        let parts = [
            self.0.input_tokens,
            self.0.cache_creation_input_tokens,
            self.0.output_tokens,
        ];
        let sum = parts.into_iter().flatten().fold(0, u64::saturating_add);
        // Some servers fill in zeros where they do not count.
        Some(sum.max(new.total_tokens.unwrap_or(0))).filter(|tokens| *tokens > 0)
    }
}

fn usage_in(json: &[u8]) -> Option<Usage> {
    let outer: Envelope<'_> = serde_json::from_slice(json).ok()?;
    if outer.eval_count.is_some() {
        return serde_json::from_slice(json).ok();
    }
    let inner =
        || serde_json::from_str::<Envelope<'_>>(outer.message.or(outer.response)?.get()).ok();
    serde_json::from_str(outer.usage.or_else(|| inner()?.usage)?.get()).ok()
}
