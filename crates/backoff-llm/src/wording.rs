//! What an error's words give away, whoever sent it.

use std::time::Duration;

use crate::failure::Cause;
use crate::fault::{
    BAD_KEY, BAD_REQUEST, Fault, Meaning, OVERLOAD, PERMANENT, RATE_LIMIT, REFUSED, SERVER_ERROR,
    SPENT_QUOTA, TOO_LONG, UNKNOWN_MODEL, UNSERVED_REGION,
};
use crate::name::{has_any, plain};

/// Words in names, the most telling first.
const NAMES: &[(&str, Meaning)] = &[
    (
        "ratelimit toomanyrequests toomanytokens throttl",
        RATE_LIMIT,
    ),
    (
        "overload capacity unavailable busy systemresource",
        OVERLOAD,
    ),
    // What is invalid or missing may be the model's output, or the server's own connection.
    (
        "timeout internal upstream invalidoutput invalidresponse invalidtoolcall",
        SERVER_ERROR,
    ),
    (
        "contextlength contextwindow contextsize prompttoolong toomanyprompttokens",
        TOO_LONG,
    ),
    (
        "modelnotfound unknownmodel invalidmodel deploymentnotfound decommissioned",
        UNKNOWN_MODEL,
    ),
    (
        "contentfilter contentpolicy moderation safety datainspection guardrail",
        REFUSED,
    ),
    (
        "apikey authenticat unauthorized permission forbidden accessdenied expiredtoken tokenexpired",
        BAD_KEY,
    ),
    (
        "invalid badrequest validation unprocessable unsupported notsupported notfound toolarge \
        toosmall toolong missing precondition outofrange",
        BAD_REQUEST,
    ),
    ("quota billing credit", SPENT_QUOTA),
    (
        "notimplemented unimplemented usercancel clientcancel",
        PERMANENT,
    ),
];

/// Words in the names of errors that only money or a new billing period cures.
const SPENT_NAMES: &str = "insufficientbalance insufficientcredit insufficientfund outofcredit \
    balanceexhausted creditsexhausted arrear overdue paymentrequired billinghardlimit \
    usagelimit budgetexceeded exceededcurrentquota insufficientuserquota dailylimit \
    dailyquota weeklylimit monthlylimit monthlyquota";

const SPENT: &[&str] = &[
    "insufficient balance",
    "insufficient account balance",
    "balance is insufficient",
    "balance is too low",
    "insufficient credits",
    "out of credits",
    "used all available credits",
    "budget has been exceeded",
    "credits are depleted",
    "spending cap",
    "reached your specified api usage limits",
    "usage limit exceeded",
    "monthly limit exhausted",
    "weekly usage limit",
    "monthly usage limit",
    "free-models-per-day",
    "余额不足",
    "欠费",
];

const LONG: &[&str] = &[
    "maximum context length",
    "maximum context limit",
    "maximum input length",
    "longer than the model's context",
    "maximum prompt length",
    "maximum model length",
    "exceeds the context",
    "exceed context limit",
    "exceeds the available context",
    "prompt is too long",
    "prompt too long",
    "input tokens exceed",
    "too many tokens: size limit",
    "input is too long",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "`inputs` tokens + `max_new_tokens`",
    "contextwindowexceeded",
];

const KEY: &[&str] = &[
    "api key not valid",
    "api key expired",
    "invalid api key",
    "incorrect api key",
];

const POLICY: &[&str] = &[
    "content policy",
    "content management policy",
    "safety system",
    "was flagged",
];

const NO_SUCH: &[&str] = &[
    "not found",
    "not exist",
    "invalid model",
    "unknown model",
    "not a valid model",
    "model identifier is invalid",
];

/// How a limit is said to be for a day or longer. A price may be "per month" too, so that needs more.
const LONG_PERIODS: &[&str] = &[
    "per day",
    "per-day",
    "per_day",
    "perday",
    "/day",
    "/ day",
    "daily",
    "(tpd)",
    "(rpd)",
    "per 86400",
    "per 24 hours",
    "weekly",
    "per week",
    "monthly limit",
    "monthly quota",
    "monthly rate limit",
    "monthly request",
    "monthly token",
    "requests per month",
    "tokens per month",
    "calls / month",
];

const SHORT_PERIODS: &[&str] = &[
    "per sec", "per min", "per-min", "/min", "/ min", "rpm", "tpm",
];

/// A limit for the day that refills as it goes may have room again this soon.
const SHORT_WAIT: Duration = Duration::from_secs(60);

const PLACES: &str = "region regions country countries territory territories location locations";

const NOT_SERVED: &[&str] = &[
    "not supported",
    "unsupported",
    "not available",
    "unavailable",
    "not allowed",
    "not permitted",
    "not served",
    "not serve",
    "not support",
    "restricted",
    "blocked",
];

const REGION_NAMES: &str = "unsupportedcountry unsupportedregion unsupportedlocation \
    countrynotsupported regionnotsupported regionrestrict regionblock geoblock georestrict";

/// What names that no provider knows suggest. It is too weak to outrank a status.
pub(crate) fn guess(fault: &Fault<'_>) -> Option<Meaning> {
    fault.names().map(plain).find_map(|name| {
        let found = NAMES.iter().find(|(words, _)| has_any(&name, words));
        found.map(|(_, meaning)| *meaning)
    })
}

/// Corrects a `meaning` by words that leave no doubt. Servers report a spent account under any
/// status and type, and a long prompt under any but a rate limit's.
pub(crate) fn refine(meaning: Meaning, fault: &Fault<'_>) -> Meaning {
    // A provider that names a wait expects it to help.
    if meaning.verdict.retry_after().is_some() {
        return meaning;
    }
    let is_spent = || fault.names().any(|name| has_any(&plain(name), SPENT_NAMES));
    // OpenRouter's 402 that clears by itself is worded like one that does not.
    let clears = meaning == RATE_LIMIT && fault.status == 402;
    let names_model = || fault.says(&["model"]) && (fault.status == 404 || fault.says(NO_SUCH));
    match meaning.cause {
        _ if !clears && (is_spent() || fault.says(SPENT)) => SPENT_QUOTA,
        Cause::BadRequest | Cause::Unknown if fault.says(LONG) => TOO_LONG,
        // A server's own error may quote anything, so the rest only tell why a request was refused.
        _ if !meaning.is_permanent() && !fault.status.is_success() => meaning,
        Cause::BadRequest | Cause::Unknown if fault.says(KEY) => BAD_KEY,
        Cause::BadRequest | Cause::Unknown | Cause::BadKey if fault.says(POLICY) => REFUSED,
        Cause::BadRequest | Cause::Unknown if names_model() => UNKNOWN_MODEL,
        Cause::BadRequest | Cause::Unknown | Cause::BadKey if names_region(fault) => {
            UNSERVED_REGION
        }
        _ => meaning,
    }
}

/// Whether a rate limit is one for the day or longer, which its `wait` does not soon refill.
pub(crate) fn is_spent_for_long(fault: &Fault<'_>, wait: Option<Duration>) -> bool {
    // A message may list every limit of the plan, and not only the one that was reached.
    let is_long = wait.map_or_else(|| !fault.says(SHORT_PERIODS), |wait| wait > SHORT_WAIT);
    is_long && fault.says(LONG_PERIODS)
}

/// Whether it refuses the caller's place. A parameter that holds a place may be refused too.
fn names_region(fault: &Fault<'_>) -> bool {
    let is_place = |word: &str| PLACES.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let words = fault.message.split([' ', ',', '/', '\n']);
    let says_place = (words.map(|word| word.trim_end_matches(['.', ':', ';', '!']))).any(is_place);
    (says_place && fault.says(NOT_SERVED) && fault.error.get("param").is_void())
        || (fault.names()).any(|name| has_any(&plain(name), REGION_NAMES))
}
