//! Verdicts from providers' replies and events. The fixtures are written for these tests.

mod bad_input;
mod causes;
mod empty_events;
mod endings;
mod events;
mod hints;
mod memory;
mod providers;
mod replies;
mod streams;
mod successes;
mod tokens;

use std::time::{Duration, UNIX_EPOCH};

use backoff_llm::http::{HeaderMap, Method};
use backoff_llm::{Failure, Reason, Verdict, diagnose};

const PERMANENT: Verdict = Verdict::PERMANENT;
const RATE_LIMITED: Verdict = Verdict::retry(Reason::RateLimited);
const SERVER_ERROR: Verdict = Verdict::retry(Reason::ServerError);

fn verdict(status: u16, headers: &[(&'static str, &str)], body: impl ToString) -> Verdict {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        map.insert(*name, value.parse().unwrap());
    }
    let status = status.try_into().unwrap();
    backoff_llm::classify(status, &map, body.to_string().as_bytes(), UNIX_EPOCH)
}

/// Checks that the body decides by itself: under its real status, and under ones that disagree.
#[track_caller]
fn assert_body_means(expected: Verdict, status: u16, body: &serde_json::Value) {
    for status in [status, 200, 400, 429, 503] {
        assert_eq!(verdict(status, &[], body), expected, "{status} {body}");
    }
}

fn failure(status: u16, body: impl ToString) -> Failure {
    let (status, body) = (status.try_into().unwrap(), body.to_string());
    let failure = diagnose(
        &Method::POST,
        status,
        &HeaderMap::new(),
        body.as_bytes(),
        UNIX_EPOCH,
    );
    failure.unwrap_or_else(|| panic!("{body} is a success"))
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}
