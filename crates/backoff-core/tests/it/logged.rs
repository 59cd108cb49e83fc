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

fn fail_with(text: &str, name: impl options::Name) {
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
fn no_name_turns_logging_off() {
    assert_eq!(events(|| fail_with("boom", None::<&str>)).len(), 0);
}

/// An error that prints its own text, and perhaps has a source.
#[derive(Debug)]
struct Link(&'static str, Option<&'static Link>);

impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Link {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.1.map(|link| link as _)
    }
}

#[test]
fn sources_follow_the_text_once_each_even_if_their_chain_loops() {
    static REFUSED: Link = Link("refused", None);
    static CONNECT: Link = Link("connecting: refused", Some(&REFUSED));
    static LOOPS: Link = Link("again", Some(&LOOPS));
    for (source, text) in [
        (&CONNECT, "query: connecting: refused"),
        (&LOOPS, "query: again"),
    ] {
        let events = events(|| {
            let fail =
                |_| Err::<(), Box<dyn std::error::Error>>(Link("query", Some(source)).into());
            let call = blocking::retry_on(ManualClock::new(), POLICY, fail).any_error();
            assert!(
                call.logged_with_sources("db", |e| e.source())
                    .call()
                    .is_err()
            );
        });
        assert_eq!(events[0]["fields"]["error"], text);
    }
}

#[test]
fn long_wait_at_a_gate_is_not_silent_and_polling_is_no_warning() {
    for (hold, count) in [(secs(1), 1), (secs(1) / 2, 0)] {
        let events = events(|| {
            let throttle = std::sync::Arc::new(backoff_throttle::Throttle::new());
            throttle.hold_until(hold);
            let settings = Settings::new(POLICY).logged("job").throttle(throttle);
            let poll = |attempt: Attempt| Ok::<_, Reason>(attempt.number());
            let call = blocking::retry_on(ManualClock::new(), POLICY, poll).options_of(&settings);
            assert_eq!(call.until(|number| *number == 2).call(), Ok(2));
        });
        let fields = json!({"message": "waiting at a gate", "operation": "job", "delay": "1s"});
        let seen: Vec<_> = events
            .iter()
            .map(|it| (&it["level"], &it["fields"]))
            .collect();
        assert_eq!(seen, vec![(&json!("INFO"), &fields); count]);
    }
}
