use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use backoff_redis::{ErrorKind, Fleet};

use crate::stand_in::{StandIn, log, log_of};
use crate::{call, until};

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
    call(&throttle);
    assert_eq!(
        error_of(&fleet).to_string(),
        "cannot reach Redis: timed out"
    );
    until(|| server.connections() >= 3);
    call(&throttle);
    assert_eq!(
        (log.text().matches("WARN").count(), fleet.status().faults()),
        (1, 1)
    );
}

#[test]
fn server_that_is_too_slow_to_share_through_is_a_fault() {
    let server = StandIn::start(|it, _| {
        std::thread::sleep(Duration::from_millis(300));
        log(it, 1)
    });
    let fleet = Fleet::open(server.url("")).unwrap();
    call(&fleet.throttle("name"));
    assert_eq!(error_of(&fleet).kind(), ErrorKind::Unreachable);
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
    let cases: [(fn(&[String], usize) -> String, ErrorKind); 10] = [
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
            |_, _| "-FORMAT the key is in format 3\r\n".into(),
            ErrorKind::Unreadable,
        ),
        (
            |_, _| "HTTP/1.1 400 Bad Request\r\n\r\n".into(),
            ErrorKind::Unreadable,
        ),
        (|_, _| "*0\r\n".into(), ErrorKind::Unreadable),
        (
            |it, _| log(it, 1).replacen(":0", ":1", 1),
            ErrorKind::DataLost,
        ),
        (log, ErrorKind::DataLost),
        (
            |_, _| log_of(1, "rubbish", "", &["0 {}".into()]),
            ErrorKind::DataLost,
        ),
        (
            |_, _| log_of(1, "", "", &[format!("0 {{{}}}", " ".repeat(4 << 20))]),
            ErrorKind::DataLost,
        ),
    ];
    for (answer, kind) in cases {
        let server = StandIn::start(answer);
        let fleet = Fleet::open(server.url("")).unwrap();
        call(&fleet.throttle("name"));
        assert_eq!(error_of(&fleet).kind(), kind);
    }
}

#[test]
fn script_that_the_server_has_lost_is_sent_again() {
    let server = StandIn::start(|command, _| match &*command[0] {
        "EVALSHA" => "-NOSCRIPT No matching script.\r\n".to_owned(),
        _ => log(command, 1),
    });
    let fleet = Fleet::open(server.url("")).unwrap();
    call(&fleet.throttle("name"));
    until(|| server.keys().len() >= 2);
    assert_eq!(
        (fleet.status().is_connected(), fleet.status().faults()),
        (true, 0)
    );
}

#[test]
fn replica_is_hung_up_on_and_the_primary_rejoined() {
    let newer: fn(&[String], usize) -> String = |it, before| match before {
        0 => "-READONLY You can't write against a read only replica.\r\n".to_owned(),
        _ => log(it, 1),
    };
    let as_of_6_2: fn(&[String], usize) -> String = |it, before| match before {
        0 => {
            "-ERR Error running script (call to f_1): @user_script:1: -READONLY No.\r\n".to_owned()
        }
        _ => log(it, 1),
    };
    for answer in [newer, as_of_6_2] {
        let (server, log) = (StandIn::start(answer), Log::default());
        let fleet = log.open(&server.url(""));
        let _throttle = fleet.throttle("name");
        until(|| log.text().contains("rejoined"));
        assert!(server.connections() >= 2 && fleet.status().is_connected());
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
fn link_that_failed_pauses() {
    let server = StandIn::start(|command, _| match &*command[0] {
        "EVALSHA" => "-READONLY It is a replica.\r\n".to_owned(),
        _ => ":1\r\n".to_owned(),
    });
    let start = Instant::now();
    let fleet = Fleet::open(server.url("")).unwrap();
    let _throttle = fleet.throttle("name");
    until(|| server.keys().len() >= 2);
    assert!(start.elapsed() >= Duration::from_millis(400));
}
