//! The order in which an error's parts decide.

use std::time::{Duration, UNIX_EPOCH};

use backoff_http::http::header::RETRY_AFTER;
use backoff_http::{Reason, Secrets, Verdict, parse_wait};

use crate::failure::{Cause, Failure};
use crate::fault::{Fault, Meaning, SERVER_ERROR, SPENT_QUOTA};
use crate::{message, providers, wording};

/// The verdict has the body's hint, if there is one, and none from the headers.
pub(crate) fn judge(fault: &Fault<'_>, secrets: &Secrets) -> Failure {
    let meaning = providers::meaning(fault).unwrap_or_else(|| by_status(fault));
    let mut meaning = wording::refine(meaning, fault);
    if meaning.cause == Cause::RateLimited {
        let header = fault.headers.get(RETRY_AFTER);
        let wait = header.and_then(|wait| parse_wait(wait.to_str().ok()?));
        let wait = wait.or(meaning.verdict.retry_after());
        if wording::is_spent_for_long(fault, wait.or_else(|| named_wait(fault))) {
            meaning = SPENT_QUOTA;
        }
    }
    let mut verdict = providers::obey(meaning.verdict, fault);
    if verdict.reason() == Some(Reason::RateLimited) && verdict.retry_after().is_none() {
        verdict = verdict.after(named_wait(fault).unwrap_or_default());
    }
    // A code that repeats the status says less than any name.
    let exact = fault.names().find(|name| *name != fault.status.as_str());
    let code = exact.unwrap_or(fault.code);
    Failure::new(verdict, meaning.cause, code, &fault.message, secrets)
}

fn named_wait(fault: &Fault<'_>) -> Option<Duration> {
    let fields = fault.error.fields(["resets_in_seconds", "retry_after"]);
    let wait = fields.into_iter().find_map(|wait| parse_wait(wait.code()?));
    wait.or_else(|| message::named_wait(&fault.message))
}

/// For an error in which no provider knows a name.
fn by_status(fault: &Fault<'_>) -> Meaning {
    let guess = wording::guess(fault);
    if fault.status.is_success() {
        // The server accepted the request, so unless the error blames that, it is the server's.
        return guess.unwrap_or(SERVER_ERROR);
    }
    // The time matters only to the hint.
    let reason = backoff_http::classify(fault.status, fault.headers, UNIX_EPOCH).reason();
    let status = fault.status.as_u16();
    let reason = reason.or(match status {
        // A lock that timed out; OpenAI's and Anthropic's own clients retry it.
        409 => Some(Reason::Other),
        // Groq has no capacity; a server or its proxy gave up on the call.
        498 | 499 => Some(Reason::ServerError),
        _ => None,
    });
    let verdict = reason.map_or(Verdict::PERMANENT, Verdict::retry);
    let cause = match (status, reason) {
        (_, Some(Reason::RateLimited)) => Cause::RateLimited,
        (498 | 503 | 529, _) => Cause::Overload,
        (401 | 403, _) => Cause::BadKey,
        (402, _) => Cause::SpentQuota,
        (413, None) => Cause::ContextTooLong,
        (400..500, None) => Cause::BadRequest,
        _ => Cause::Unknown,
    };
    // A name may tell the cause better than the status, if they agree on the verdict.
    let is_exact = |guess: &Meaning| !matches!(guess.cause, Cause::BadRequest | Cause::Unknown);
    let guess = guess.filter(|guess| guess.is_permanent() == reason.is_none());
    let cause = guess.filter(is_exact).map_or(cause, |guess| guess.cause);
    Meaning { cause, verdict }
}
