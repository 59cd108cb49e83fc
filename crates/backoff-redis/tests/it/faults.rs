use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use backoff_blocking::{Policy, Reason, retry};
use backoff_redis::{ErrorKind, Fleet};

use crate::stand_in::{StandIn, digest};
use crate::until;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Log {
    fn open(&self, url: &str) -> Fleet {
        self.during(|| Fleet::open(url).unwrap())
    }

    fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let log = self.clone();
        let subscriber = tracing_subscriber::fmt()
            .with_ansi(false)
            .with_writer(move || log.clone());
        tracing::subscriber::with_default(subscriber.finish(), work)
    }

    fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

fn error_of(fleet: &Fleet) -> backoff_redis::Error {
    until(|| fleet.status().last_error().is_some());
    fleet.status().last_error().unwrap().clone()
}

#[test]
fn calls_go_on_while_the_server_is_silent() {
    let server = StandIn::start(|_, _| String::new());
    let log = Log::default();
    let fleet = log.open(&server.url(""));
    let throttle = fleet.throttle("name");
    let call = || {
        retry(Policy::DEFAULT, |_| Ok::<_, Reason>(7))
            .throttle(&throttle)
            .call()
    };
    assert_eq!(call().unwrap(), 7);
    assert_eq!(
        error_of(&fleet).to_string(),
        "cannot reach Redis: timed out"
    );
    until(|| server.connections() >= 3);
    assert_eq!(call().unwrap(), 7);
    assert_eq!(
        (log.text().matches("WARN").count(), fleet.status().faults()),
        (1, 1)
    );
}

#[test]
fn password_that_the_server_quotes_back_goes_nowhere() {
    let at_login: fn(&[String], usize) -> String =
        |command, _| format!("-ERR unknown: {command:?}\r\n");
    let later: fn(&[String], usize) -> String = |command, _| match &*command[0] {
        "AUTH" | "HELLO" => "+OK\r\n".to_owned(),
        _ => format!("-ERR s3cr3t \x1b[31m{}\r\n", "long".repeat(1000)),
    };
    for (answer, query) in [(at_login, ""), (at_login, "?protocol=resp3"), (later, "")] {
        let (server, log) = (StandIn::start(answer), Log::default());
        let fleet = log.open(&(server.url("app:s3cr3t@") + query));
        until(|| log.text().contains("WARN"));
        let error = error_of(&fleet).to_string();
        let text = format!("{} {fleet:?} {error}", log.text());
        assert!(
            !text.contains("s3cr3t") && !text.contains('\x1b') && error.len() < 250,
            "{text}"
        );
    }
}

#[test]
fn each_failure_has_its_kind() {
    let cases: [(fn(&[String], usize) -> String, ErrorKind); 8] = [
        (
            |_, _| "-NOAUTH Authentication required.\r\n".into(),
            ErrorKind::Denied,
        ),
        (
            |_, _| "-ERR ACL failure in script: no\r\n".into(),
            ErrorKind::Denied,
        ),
        (|_, _| "-OOM no room\r\n".into(), ErrorKind::Refused),
        (
            |_, _| "-FORMAT the key is in format 2\r\n".into(),
            ErrorKind::Unreadable,
        ),
        (
            |_, _| "HTTP/1.1 400 Bad Request\r\n\r\n".into(),
            ErrorKind::Unreadable,
        ),
        (|_, _| digest(1).replace(":1", ":-1"), ErrorKind::Unreadable),
        (
            |_, _| digest(1).replacen(":0", ":1", 1),
            ErrorKind::DataLost,
        ),
        (|_, before| digest(before as u32), ErrorKind::DataLost),
    ];
    for (answer, kind) in cases {
        let server = StandIn::start(answer);
        let fleet = Fleet::open(server.url("")).unwrap();
        let _throttle = fleet.throttle("name");
        assert_eq!(error_of(&fleet).kind(), kind);
        assert_eq!(fleet.status().is_connected(), kind == ErrorKind::DataLost);
    }
}

#[test]
fn script_that_the_server_has_lost_is_sent_again() {
    let server = StandIn::start(|command, _| match &*command[0] {
        "EVALSHA" => "-NOSCRIPT No matching script.\r\n".to_owned(),
        _ => digest(1),
    });
    let fleet = Fleet::open(server.url("")).unwrap();
    let _throttle = fleet.throttle("name");
    until(|| server.keys().len() >= 2);
    assert_eq!(
        (fleet.status().is_connected(), fleet.status().faults()),
        (true, 0)
    );
}

#[test]
fn replica_is_hung_up_on_and_the_primary_rejoined() {
    let server = StandIn::start(|_, before| match before {
        0 => "-READONLY You can't write against a read only replica.\r\n".to_owned(),
        _ => digest(1),
    });
    let log = Log::default();
    let fleet = log.open(&server.url(""));
    let _throttle = fleet.throttle("name");
    until(|| log.text().contains("rejoined"));
    assert!(server.connections() >= 2 && fleet.status().is_connected());
}

#[test]
fn throttle_that_is_used_after_its_fleet_is_dropped_says_so_once() {
    for (calls_before, calls_after) in [(0, 0), (1, 0), (0, 3), (1, 3)] {
        let (server, log) = (StandIn::start(|_, _| digest(1)), Log::default());
        let fleet = log.open(&server.url(""));
        let throttle = fleet.throttle("name");
        let call = |_| {
            let call = retry(Policy::DEFAULT, |_| Ok::<_, Reason>(()));
            call.throttle(&throttle).call().unwrap();
        };
        log.during(|| {
            (0..calls_before).for_each(call);
            drop(fleet);
            until(|| Arc::strong_count(&throttle) == 1);
            (0..calls_after).for_each(call);
        });
        let warnings = log.text().matches("no longer shared").count();
        assert_eq!(warnings, usize::from(calls_after > 0));
    }
}

#[test]
fn wrong_password_is_denied() {
    let server = StandIn::start(|_, _| "-WRONGPASS invalid username-password pair\r\n".to_owned());
    let fleet = Fleet::open(server.url("app:wrong@")).unwrap();
    assert_eq!(error_of(&fleet).kind(), ErrorKind::Denied);
}

#[test]
fn server_that_hangs_up_is_unreachable() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let fleet = Fleet::open(format!("redis://{}", listener.local_addr().unwrap())).unwrap();
    let hang_up = listener.try_clone().unwrap();
    std::thread::spawn(move || drop(hang_up.accept()));
    assert_eq!(error_of(&fleet).kind(), ErrorKind::Unreachable);
}

#[test]
fn link_that_failed_pauses_and_no_post_is_made_meanwhile() {
    let server = StandIn::start(|command, _| match &*command[0] {
        "EVALSHA" => "-READONLY It is a replica.\r\n".to_owned(),
        _ => ":1\r\n".to_owned(),
    });
    let start = Instant::now();
    let fleet = Fleet::open(server.url("")).unwrap();
    let _throttle = fleet.throttle("name");
    until(|| server.keys().len() >= 2);
    assert!(start.elapsed() >= Duration::from_millis(400));
    let mut posts = server.commands();
    posts.retain(|it| it[0] == "EVALSHA");
    let second: serde_json::Value = serde_json::from_str(&posts[1][5]).unwrap();
    assert_eq!(second["sequence"], 2);
}
