//! Keys as each release stored them. `cargo xtask redis` gives the same keys to the script.

use backoff_blocking::{Clock, StdClock};
use backoff_redis::Fleet;

use crate::stand_in::{StandIn, log_of};
use crate::until;

const V1: &str = include_str!("../fixtures/key-v1.txt");
const V2: &str = include_str!("../fixtures/key-v2.txt");

fn field(fixture: &'static str, name: &str) -> Option<&'static str> {
    let mut fields = fixture.lines().filter_map(|line| line.split_once(' '));
    fields.find(|it| it.0 == name).map(|it| it.1)
}

/// The JSON of format 1's head, which follows its version and check.
fn v1_head() -> &'static str {
    field(V1, "fleet").unwrap().splitn(3, ' ').last().unwrap()
}

/// The seconds of the hold, and the two paces, each rounded.
fn open(answer: fn(&[String], usize) -> String) -> (u64, [Option<f64>; 2]) {
    let server = StandIn::start(answer);
    let throttle = Fleet::open(server.url("")).unwrap().throttle("name");
    until(|| throttle.held_until().is_some());
    let held = throttle.held_until().unwrap() - StdClock.now();
    let paces = [throttle.pace(), throttle.cost_pace()];
    (
        (held.as_secs() + 5) / 10 * 10,
        paces.map(|it| format!("{:.1e}", it?).parse().ok()),
    )
}

#[test]
fn hold_paces_and_quota_of_format_1_carry_over() {
    let opened = open(|_, _| log_of(1, "", v1_head(), &["0 {}".into()]));
    assert_eq!(opened, (300, [Some(10.0), Some(5000.0)]));
}

#[test]
fn so_do_its_learned_pace_under_no_quota_and_a_hint() {
    let opened = open(|_, _| {
        let head = v1_head()
            .replace(r#""3":"#, r#""30":"#)
            .replace(" - 20.0", " 400 20.0");
        log_of(1, "", &head, &["0 {}".into()])
    });
    assert_eq!(opened, (400, [Some(20.0), Some(5000.0)]));
}

#[test]
fn format_2_opens_whole() {
    let opened = open(|_, _| {
        let entries = (1..100).filter_map(|it| field(V2, &it.to_string()).map(str::to_owned));
        log_of(
            1,
            field(V2, "ledger").unwrap(),
            "",
            &entries.collect::<Vec<_>>(),
        )
    });
    assert_eq!(opened, (300, [Some(10.0), Some(5000.0)]));
}
