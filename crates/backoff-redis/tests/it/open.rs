use std::sync::Arc;
use std::time::{Duration, Instant};

use backoff_redis::{ErrorKind, Fleet, Throttle};

use crate::stand_in::{StandIn, log};
use crate::{call, until};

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
    let server = StandIn::start(|it, _| log(it, 1));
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
    let server = StandIn::start(|it, _| log(it, 1));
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
fn limits_for_a_name_that_the_process_has_are_added() {
    let server = StandIn::start(|it, _| log(it, 1));
    let (fleet, second) = (Fleet::open(server.url("")).unwrap(), Duration::from_secs(1));
    let first = fleet.throttle_with(
        "name",
        Throttle::new().max_requests(9, second).max_running(3),
    );
    let again = fleet.throttle_with("name", Throttle::new().max_requests(5, second));
    assert!(Arc::ptr_eq(&first, &again) && Arc::ptr_eq(&first, &fleet.throttle("name")));
    assert_eq!((first.pace(), first.running_limit()), (Some(5.0), Some(3)));
}

#[test]
fn sharing_lasts_as_long_as_a_throttle_and_ends_with_a_goodbye() {
    let server = StandIn::start(|it, _| log(it, 1));
    let throttle = Fleet::open(server.url("")).unwrap().throttle("name");
    call(&throttle);
    until(|| {
        server
            .commands()
            .iter()
            .any(|it| it.concat().contains(r#""spent":[["#))
    });
    drop(throttle);
    until(|| server.is_hung_up());
    let last = server.commands().pop().unwrap();
    assert!(last[5].contains(r#""is_last":true"#), "{last:?}");
}

#[test]
fn debug_shows_the_options_and_the_status() {
    let server = StandIn::start(|it, _| log(it, 1));
    let builder = Fleet::builder().prefix("billing:").processes(12);
    let text = format!("{builder:?}");
    assert!(text.contains("billing:") && text.contains("12"), "{text}");
    let fleet = builder.open(server.url("")).unwrap();
    until(|| format!("{fleet:?}").contains(&format!("{:?}", fleet.status())));
}

#[test]
fn idle_fleet_runs_next_to_no_scripts_and_each_names_its_key() {
    let (server, start) = (StandIn::start(|it, _| log(it, 1)), Instant::now());
    let fleet = Fleet::open(server.url("")).unwrap();
    until(|| fleet.status().is_connected());
    let _throttle = fleet.throttle("name");
    std::thread::sleep(Duration::from_millis(600));
    let commands = server.commands();
    assert!(
        commands.len() as u64 <= 2 + start.elapsed().as_secs(),
        "{commands:?}"
    );
    assert!(
        commands
            .iter()
            .all(|it| it[2] == "1" && it[3].starts_with("backoff:"))
    );
}
