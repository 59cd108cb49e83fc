use std::sync::Arc;
use std::time::{Duration, Instant};

use backoff_redis::{ErrorKind, Fleet};

use crate::stand_in::{StandIn, digest};
use crate::until;

#[test]
fn bad_url_is_an_error_that_does_not_quote_it() {
    for url in [
        "",
        "s3cr3t",
        "http://user:s3cr3t@127.0.0.1",
        "redis://user:s3cr3t@",
        "redis://user:s3cr3t@127.0.0.1:99999",
        "redis://user:s3cr3t/more@127.0.0.1",
        "redis://127.0.0.1/s3cr3t",
        "redis://127.0.0.1?protocol=s3cr3t",
        "redis://:s3cr3t%ff@127.0.0.1",
    ] {
        let error = Fleet::open(url).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Setup, "{url}");
        assert!(!format!("{error} {error:?}").contains("s3cr3t"), "{error}");
    }
    let error = Fleet::open("redis://127.0.0.1/first").unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot set up the link to Redis: Invalid database number"
    );
}

#[cfg(feature = "tls")]
#[test]
fn certificates_are_not_ignored_for_a_plain_url() {
    let server = StandIn::start(|_, _| digest(1));
    let error = Fleet::builder()
        .root_certificates("")
        .open(server.url(""))
        .unwrap_err();
    assert!(error.to_string().contains("rediss://"), "{error}");
    let with_no_key = Fleet::builder().client_certificate("", "");
    let error = with_no_key.open(server.url("")).unwrap_err();
    assert!(error.to_string().contains("private key"), "{error}");
}

#[test]
fn name_has_one_throttle_and_one_key() {
    let server = StandIn::start(|_, _| digest(1));
    let fleet = Fleet::builder()
        .prefix("app:")
        .open(server.url(""))
        .unwrap();
    assert!(Arc::ptr_eq(
        &fleet.throttle("a b"),
        &fleet.clone().throttle("a b")
    ));
    let long = "x".repeat(256);
    let _throttles = [fleet.throttle(&long), fleet.throttle(long.clone() + "y")];
    let keys = || {
        server
            .keys()
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
    };
    until(|| keys().len() == 3);
    let keys: Vec<String> = keys().into_iter().collect();
    assert_eq!(keys[..2], ["app:a b".to_owned(), format!("app:{long}")]);
    assert_eq!(keys[2].strip_prefix(&keys[1]).map(str::len), Some(40));
}

#[test]
fn login_is_the_builders_and_stays_out_of_its_debug() {
    let server = StandIn::start(|command, _| match &*command[0] {
        "AUTH" => "+OK\r\n".to_owned(),
        _ => ":1\r\n".to_owned(),
    });
    let builder = Fleet::builder().user("app").password("s3cr3t");
    assert!(!format!("{builder:?}").contains("s3cr3t"));
    let fleet = builder.open(server.url("other:wrong@")).unwrap();
    until(|| fleet.status().is_connected());
    assert_eq!(server.commands()[0], ["AUTH", "app", "s3cr3t"]);
}

#[test]
fn every_idle_throttle_has_its_turn() {
    let server = StandIn::start(|_, _| digest(1));
    let fleet = Fleet::open(server.url("")).unwrap();
    let throttles: Vec<_> = (0..10)
        .map(|name| fleet.throttle(name.to_string()))
        .collect();
    let posts = |name: usize| {
        server
            .keys()
            .iter()
            .filter(|key| **key == format!("backoff:{name}"))
            .count()
    };
    until(|| (0..throttles.len()).all(|name| posts(name) >= 3));
}

#[test]
fn throttle_that_nobody_holds_or_uses_is_forgotten() {
    let server = StandIn::start(|_, _| digest(1));
    let fleet = Fleet::open(server.url("")).unwrap();
    let (kept, dropped) = (
        fleet.throttle("kept"),
        Arc::downgrade(&fleet.throttle("dropped")),
    );
    until(|| dropped.strong_count() == 0);
    assert!(Arc::ptr_eq(&kept, &fleet.throttle("kept")));
}

#[test]
fn dropping_the_last_clone_says_goodbye_and_hangs_up() {
    let server = StandIn::start(|_, _| digest(1));
    let fleet = Fleet::open(server.url("")).unwrap();
    let throttle = fleet.throttle("name");
    drop(fleet.clone());
    until(|| server.keys().len() >= 3);
    drop(fleet);
    until(|| server.is_hung_up() && Arc::strong_count(&throttle) == 1);
    let last = server.commands().pop().unwrap();
    assert!(last[5].contains(r#""levels":[0,"#), "{last:?}");
}

#[test]
fn debug_shows_the_options_and_the_status() {
    let server = StandIn::start(|_, _| digest(1));
    let builder = Fleet::builder().prefix("billing:").processes(12);
    let text = format!("{builder:?}");
    assert!(text.contains("billing:") && text.contains("12"), "{text}");
    let fleet = builder.open(server.url("")).unwrap();
    until(|| format!("{fleet:?}").contains(&format!("{:?}", fleet.status())));
}

#[test]
fn fleet_with_no_throttle_looks_at_most_once_a_second() {
    let (server, start) = (StandIn::start(|_, _| digest(1)), Instant::now());
    let fleet = Fleet::open(server.url("")).unwrap();
    until(|| fleet.status().is_connected());
    std::thread::sleep(Duration::from_millis(50));
    let looks = server.commands().len() as u64;
    assert!(looks <= 1 + start.elapsed().as_secs(), "{looks}");
}

#[test]
fn idle_throttle_is_exchanged_at_most_once_a_tick() {
    let (server, start) = (StandIn::start(|_, _| digest(1)), Instant::now());
    let fleet = Fleet::open(server.url("")).unwrap();
    let _throttle = fleet.throttle("name");
    until(|| server.keys().len() >= 3);
    // A tick of 100 ms may come 5 ms early.
    assert!(start.elapsed() >= Duration::from_millis(190));
}
