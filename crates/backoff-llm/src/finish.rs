//! What a finish reason says of the answer.
//!
//! Servers invent reasons both for proper endings and for failures, so no list of either is whole.
//! Those for failures are made from few words. One that is neither known nor worded so is judged by
//! whether an answer came with it.

use crate::json::Json;
use crate::name::{has_any, plain};

/// Nearly every answer ends in one of these, which spares the search.
const USUAL: [&str; 5] = ["stop", "STOP", "length", "tool_calls", "end_turn"];

/// The published endings that asking again would only repeat, however they are worded.
const PROPER: [&str; 4] = [
    // The model has finished. Ollama also answers a request to load or unload one.
    "stop stopsequence stopcriteriamet endturn eos eostoken complete completed finish load unload",
    // It is the caller's turn, to run a tool or to ask for the rest.
    "toolcalls toolcall tooluse functioncall requiresaction pauseturn servertimeout compaction \
    continuation steered turndetected",
    // A limit was reached.
    "length modellength maxtokens maxoutputtokens maxcompletiontokens maxprompttokens maxmessages \
    modelcontextwindowexceeded reasoningdeadlineexceeded budgetreached errorlimit repetition",
    // The model or a filter refused.
    "refusal contentfilter contentfiltered guardrailintervened sensitive errortoxic safety \
    recitation language blocklist prohibitedcontent spii imagesafety imageprohibitedcontent \
    imagerecitation escalation modelarmor",
];

const FAILING: &str = "error fail abort cancel interrupt timeout timedout deadline expired \
    overload capacity busy unavailable insufficient resource ratelimit throttl quota disconnect \
    connection network upstream internal exception crash killed shutdown preempt outofmemory malformed";

#[derive(Clone, Copy, Default)]
pub(crate) enum Finish<'a> {
    #[default]
    NotYet,
    Proper,
    /// An end if there is an answer, and a failure if there is none.
    Doubtful(&'a str),
    Failed(&'a str),
}

impl<'a> Finish<'a> {
    pub(crate) fn of(reason: Json<'a>) -> Self {
        if reason.is_void() {
            return Self::NotYet;
        }
        // SGLang may write an object.
        match reason.name().or_else(|| reason.get("type").name()) {
            Some(name) if USUAL.contains(&name) => Self::Proper,
            // DashScope writes its null as text.
            Some(name) if name == "null" || name.ends_with("_UNSPECIFIED") => Self::NotYet,
            Some(name) => Self::by_words(name),
            None => Self::Proper,
        }
    }

    fn by_words(name: &'a str) -> Self {
        let words = plain(name);
        let mut proper = PROPER.iter().flat_map(|names| names.split(' '));
        if proper.any(|it| it == words) {
            Self::Proper
        } else if has_any(&words, FAILING) {
            Self::Failed(name)
        } else {
            Self::Doubtful(name)
        }
    }

    /// For Gemini's `blockReason`, which is a refusal whatever its name.
    pub(crate) fn of_block(reason: Json<'a>) -> Self {
        match Self::of(reason) {
            Self::Doubtful(_) => Self::Proper,
            finish => finish,
        }
    }

    pub(crate) const fn is_end(self) -> bool {
        matches!(self, Self::Proper | Self::Doubtful(_))
    }

    /// The two together. A failure outranks a doubt, which outranks an end, and the first failure stands.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Failed(_), _) | (_, Self::NotYet) | (Self::Doubtful(_), Self::Proper) => self,
            _ => other,
        }
    }
}
