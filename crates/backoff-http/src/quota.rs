//! What a server says is left of its limits.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

use backoff_core::Quota;
use http::HeaderMap;
use sfv::Item;

use crate::header::{items, member, number_of, reset_wait, text, timestamp_wait};
use crate::wait::{decimal, parse_wait};

const MAX_QUOTAS: usize = 16;

const MINUTE: Duration = Duration::from_secs(60);

/// The limits that a reply's headers report, at most 16, for a gate's `hear_quota`. The longest window
/// comes first, so a gate that keeps only the latest few has those that bind soonest.
///
/// | Headers | Sent by | Their reset is |
/// | --- | --- | --- |
/// | `x-ratelimit-{limit,remaining,reset}-{requests,tokens}`, perhaps with `-minute` or the like | OpenAI, Azure, Groq, Cerebras, Mistral | [`Quota::full_in`] |
/// | `anthropic-ratelimit-{requests,input-tokens,tokens}-*` | Anthropic, whose limits are for a minute | [`Quota::full_in`] |
/// | `{x-ratelimit,x-rate-limit,ratelimit,x-ms-user-quota}-{limit,remaining,reset,reset-after,resets-after}` | GitHub, Discord, Okta, GitLab, Azure, the early IETF drafts | [`Quota::reset`] |
/// | `RateLimit`, as a list with `RateLimit-Policy` or as a dictionary | the later IETF drafts | [`Quota::reset`] |
///
/// Tokens are a quota of cost. Output tokens are left out, since no caller knows them beforehand.
/// A value that is malformed, negative or in the past is absent. Whether the rest make sense together
/// is for the gate to judge.
///
/// ```
/// use backoff_http::http::{HeaderMap, HeaderValue};
/// use backoff_http::{Quota, quotas};
/// use std::time::{Duration, SystemTime};
///
/// let mut headers = HeaderMap::new();
/// headers.insert("x-ratelimit-remaining-tokens", HeaderValue::from_static("900"));
/// headers.insert("x-ratelimit-reset-tokens", HeaderValue::from_static("6s"));
/// let tokens = Quota::cost().with_remaining(900).with_full_in(Duration::from_secs(6));
/// assert_eq!(quotas(&headers, SystemTime::now()), [tokens]);
/// ```
#[must_use]
pub fn quotas(headers: &HeaderMap, now: SystemTime) -> Vec<Quota> {
    let scopes = headers.keys().map(|name| name.as_str());
    let scopes = scopes.filter_map(|name| name.strip_prefix("x-ratelimit-remaining-"));
    let anthropic = |unit: Quota, limit: &str| anthropic(headers, unit, limit, now);
    // Anthropic's plain `tokens` is whichever limit is tightest, which may be that on output.
    let input = anthropic(Quota::cost(), "input-tokens");
    let mut found: Vec<Quota> = (scopes.filter_map(|scope| scoped(headers, scope)))
        .chain(anthropic(Quota::requests(), "requests"))
        .chain(input.or_else(|| anthropic(Quota::cost(), "tokens")))
        .chain(windows(headers, now))
        .take(MAX_QUOTAS)
        .collect();
    found.sort_by_key(|quota| Reverse(quota.window()));
    found
}

/// OpenAI's form, whose names end in a scope such as `tokens` or `req-minute`.
fn scoped(headers: &HeaderMap, scope: &str) -> Option<Quota> {
    let (mut unit, mut window) = (None, None);
    for word in scope.split('-') {
        match word {
            "requests" | "req" => unit = Some(Quota::requests()),
            "tokens" => unit = Some(Quota::cost()),
            "second" => window = Some(Duration::from_secs(1)),
            "minute" => window = Some(MINUTE),
            "hour" => window = Some(60 * MINUTE),
            "day" => window = Some(24 * 60 * MINUTE),
            "project" | "input" | "prompt" => {}
            _ => return None,
        }
    }
    let field = |field: &str| text(headers, &format!("x-ratelimit-{field}-{scope}"));
    let wait = |name: &str| field(name).and_then(parse_wait);
    let quota = counted(unit?, field("limit"), field("remaining"))?;
    let quota = with(quota, Quota::with_window, window.or(wait("renewalperiod")));
    Some(with(quota, Quota::with_full_in, wait("reset")))
}

fn anthropic(headers: &HeaderMap, unit: Quota, limit: &str, now: SystemTime) -> Option<Quota> {
    let field = |field: &str| text(headers, &format!("anthropic-ratelimit-{limit}-{field}"));
    let quota = counted(unit, field("limit"), field("remaining"))?.with_window(MINUTE);
    let full_in = field("reset").and_then(|reset| timestamp_wait(reset, headers, now));
    Some(with(quota, Quota::with_full_in, full_in))
}

/// The quotas that come back all at once, when their window ends.
pub(crate) fn windows(headers: &HeaderMap, now: SystemTime) -> impl Iterator<Item = Quota> {
    const PREFIXES: [&str; 4] = [
        "x-ratelimit",
        "x-rate-limit",
        "ratelimit",
        "x-ms-user-quota",
    ];
    let separate = PREFIXES
        .into_iter()
        .filter_map(move |prefix| windowed(headers, prefix, now));
    structured(headers)
        .chain(dictionary(headers))
        .chain(separate)
}

/// A header for each field, as in `x-ratelimit-remaining`.
fn windowed(headers: &HeaderMap, prefix: &str, now: SystemTime) -> Option<Quota> {
    let field = |field: &str| text(headers, &format!("{prefix}-{field}"));
    // The early drafts follow the limit with its policies: `100, 100;w=60`.
    let limit = field("limit").and_then(|limit| limit.split([',', ';']).next());
    let quota = counted(Quota::requests(), limit, field("remaining"))?;
    let after = field("reset-after")
        .or(field("resets-after"))
        .and_then(parse_wait);
    let reset = after.or_else(|| reset_wait(field("reset")?, headers, now));
    let quota = with(quota, Quota::with_reset, reset);
    Some(with(
        quota,
        Quota::with_name,
        field("resource").or(field("bucket")).or(field("name")),
    ))
}

/// `RateLimit: limit=100, remaining=50, reset=30`.
fn dictionary(headers: &HeaderMap) -> Option<Quota> {
    let field = |key: &str| member(headers, "ratelimit", key);
    let quota = with(
        Quota::requests().with_remaining(field("remaining")?),
        Quota::with_limit,
        field("limit"),
    );
    let reset = field("reset").filter(|seconds| *seconds > 0);
    Some(with(
        quota,
        Quota::with_reset,
        reset.map(Duration::from_secs),
    ))
}

/// `RateLimit: "name";r=50;t=30`, with what `RateLimit-Policy: "name";q=100;w=60` adds.
fn structured(headers: &HeaderMap) -> impl Iterator<Item = Quota> {
    let seconds = |item: &Item, key: &str| {
        let wait = number_of(item, key).filter(|seconds| *seconds > 0);
        wait.map(Duration::from_secs)
    };
    let limits = items(headers, "ratelimit").take(MAX_QUOTAS);
    limits.filter_map(move |limit| {
        let quota = Quota::requests().with_remaining(number_of(&limit, "r")?);
        let quota = with(quota, Quota::with_reset, seconds(&limit, "t"));
        let name = limit.bare_item.as_string().map(|name| name.as_str());
        let name = name.or(limit.bare_item.as_token().map(|name| name.as_str()));
        let quota = with(quota, Quota::with_name, name);
        let mut policies = items(headers, "ratelimit-policy");
        let Some(policy) = policies.find(|policy| policy.bare_item == limit.bare_item) else {
            return Some(quota);
        };
        // The other units are bytes and requests at once.
        let unit = policy.params.get("qu").and_then(|unit| unit.as_string());
        unit.is_none_or(|unit| unit.as_str() == "requests")
            .then(|| {
                let quota = with(quota, Quota::with_limit, number_of(&policy, "q"));
                with(quota, Quota::with_window, seconds(&policy, "w"))
            })
    })
}

/// There is a quota only if the server says what remains of it.
fn counted(unit: Quota, limit: Option<&str>, remaining: Option<&str>) -> Option<Quota> {
    let count = |text: Option<&str>| Some(decimal(text?)? as u64);
    let quota = unit.with_remaining(count(remaining)?);
    Some(with(quota, Quota::with_limit, count(limit)))
}

fn with<T>(quota: Quota, set: fn(Quota, T) -> Quota, value: Option<T>) -> Quota {
    value.map_or(quota, |value| set(quota, value))
}
