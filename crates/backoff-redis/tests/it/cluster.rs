//! Keys that another node has. Each throttle is named for the address of its node.

use backoff_redis::{ErrorKind, Fleet};

use crate::stand_in::{StandIn, log};
use crate::{call, until};

fn redirect(code: &str, command: &[String]) -> String {
    match command.get(3).and_then(|it| it.strip_prefix("backoff:")) {
        Some(node) if !node.is_empty() => format!("-{code} 7 {node}\r\n"),
        _ => ":1\r\n".to_owned(),
    }
}

#[test]
fn key_is_followed_to_its_node() {
    for host in ["127.0.0.1", ""] {
        let first = StandIn::start(|command, _| redirect("MOVED", command));
        let node = StandIn::start(|it, _| log(it, 1));
        let fleet = Fleet::open(first.url("")).unwrap();
        let throttle = fleet.throttle(format!("{host}:{}", node.port()));
        call(&throttle);
        until(|| node.keys().len() >= 2);
        assert_eq!((first.keys().len(), node.connections()), (1, 1));
        assert_eq!(fleet.status().to_string(), "connected");
        assert_eq!(fleet.status().faults(), 0);
        drop((fleet, throttle));
        until(|| node.is_hung_up());
    }
}

#[test]
fn node_that_passes_the_key_on_is_a_fault_and_the_first_is_asked_again() {
    let [first, node] = [(); 2].map(|()| StandIn::start(|command, _| redirect("MOVED", command)));
    let fleet = Fleet::open(first.url("")).unwrap();
    let _throttle = fleet.throttle(format!("127.0.0.1:{}", node.port()));
    until(|| first.keys().len() >= 2);
    let error = fleet.status().last_error().unwrap().to_string();
    assert!(
        error.ends_with("a key keeps moving in the cluster"),
        "{error}"
    );
}

#[test]
fn key_that_is_still_migrating_is_not_followed() {
    let first = StandIn::start(|command, _| redirect("ASK", command));
    let node = StandIn::start(|it, _| log(it, 1));
    let fleet = Fleet::open(first.url("")).unwrap();
    let _throttle = fleet.throttle(format!("127.0.0.1:{}", node.port()));
    until(|| first.keys().len() + node.keys().len() >= 2);
    assert_eq!(node.connections(), 0);
    let kind = fleet.status().last_error().map(|it| it.kind());
    assert_eq!(kind, Some(ErrorKind::Refused));
}
