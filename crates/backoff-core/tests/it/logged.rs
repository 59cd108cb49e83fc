//! `.logged`, through real subscribers.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use backoff_core::*;
use serde_json::{Value, json};
use tracing_subscriber::util::SubscriberInitExt;

use crate::secs;

const POLICY: Policy = Schedule::constant(secs(1))
    .jitter(Jitter::None)
    .max_attempts(3);

#[derive(Clone, Default)]
struct Sink(Arc<Mutex<Vec<u8>>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn lines(as_json: bool, call: impl FnOnce()) -> Vec<String> {
    let sink = Sink::default();
    let writer = sink.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(move || writer.clone());
    let guard = if as_json {
        subscriber.json().set_default()
    } else {
        subscriber.set_default()
    };
    call();
    drop(guard);
    let text = String::from_utf8(sink.0.lock().unwrap().clone()).unwrap();
    text.lines().map(str::to_owned).collect()
}

fn events(call: impl FnOnce()) -> Vec<Value> {
    lines(true, call)
        .iter()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn fail_with(text: &str, name: impl options::Shared<str>) {
    let call = blocking::retry_on(ManualClock::new(), POLICY, |_| Err::<(), _>(text));
    assert_eq!(call.logged(name).any_error().call(), Err(text));
}

#[test]
fn each_retried_failure_is_one_warning_and_the_last_is_the_callers() {
    let events = events(|| fail_with("boom", "fetch index".to_owned()));
    assert_eq!(events.len(), 2);
    for (event, number) in events.iter().zip(1..) {
        assert_eq!(
            (&event["level"], &event["target"]),
            (&json!("WARN"), &json!("backoff"))
        );
        let fields = json!({
            "message": "retrying", "operation": "fetch index", "number": number, "limit": 2,
            "delay": "1s", "reason": "other", "error": "boom",
        });
        assert_eq!(event["fields"], fields);
    }
}

#[test]
fn error_text_cannot_forge_a_line_a_field_or_an_escape() {
    let text = "bad\r\nWARN forged\" number=9 \u{1b}[2J\u{9b}\u{202e}";
    let plain = lines(false, || fail_with(text, "op"));
    assert_eq!(plain.len(), 2);
    assert!(
        plain[0].ends_with(&format!("error={text:?}")),
        "{}",
        plain[0]
    );
    assert!(plain[0].bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    assert_eq!(events(|| fail_with(text, "op"))[0]["fields"]["error"], text);
}

#[test]
fn long_error_text_is_cut_at_a_character() {
    let logged = |text: &str| events(|| fail_with(text, "op"))[0]["fields"]["error"].clone();
    assert_eq!(logged(&"€".repeat(100_000)), "€".repeat(341) + "…");
    assert_eq!(logged(&"a".repeat(1024)), "a".repeat(1024));
}

#[test]
fn timeout_is_logged_without_an_error() {
    let events = events(|| {
        let clock = ManualClock::new();
        let call = retry_on(clock.clone(), POLICY, |_| {
            std::future::pending::<io::Result<()>>()
        });
        assert!(
            clock
                .block_on(call.attempt_timeout(secs(1)).logged("op"))
                .is_err()
        );
    });
    assert_eq!(events.len(), 2);
    assert_eq!(events[0]["fields"]["reason"], "timeout");
    assert_eq!(events[0]["fields"].get("error"), None);
}

#[test]
fn name_may_have_its_type_erased() {
    let name: Arc<dyn options::Shared<str> + Send + Sync> = Arc::new("op");
    assert_eq!(
        events(|| fail_with("boom", name))[0]["fields"]["operation"],
        "op"
    );
}

#[test]
fn no_name_turns_logging_off() {
    assert_eq!(events(|| fail_with("boom", None::<&str>)).len(), 0);
}
