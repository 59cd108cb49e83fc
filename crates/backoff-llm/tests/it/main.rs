//! Verdicts from providers' replies and events. The fixtures are written for these tests.

mod bad_input;
mod events;
mod hints;
mod providers;
mod replies;

use std::time::{Duration, UNIX_EPOCH};

use backoff_llm::http::HeaderMap;
use backoff_llm::{Reason, Verdict};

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

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}
