//! Keys as each release stored them.

use anyhow::{Context, Result, ensure};
use backoff_core::{Clock, StdClock};
use backoff_redis::Fleet;

use crate::server::Server;
use crate::until;

/// Each has a hold of five minutes, a learned pace, and a quota of 10 a second.
const FIXTURES: [&str; 2] = [
    include_str!("../../../../../../backoff-redis/tests/fixtures/key-v1.txt"),
    include_str!("../../../../../../backoff-redis/tests/fixtures/key-v2.txt"),
];

pub fn run(program: &str) -> Result<String> {
    let (server, key) = (Server::running(program, &[])?, "backoff:fixture");
    for fixture in FIXTURES {
        server.tell(&["DEL", key])?;
        for line in fixture.lines() {
            let (field, value) = line.split_once(' ').context("a line has no value")?;
            server.tell(&["HSET", key, field, value])?;
        }
        // The later processes find a checkpoint that one of the others made.
        for _ in 0..12 {
            let fleet = Fleet::open(server.url())?;
            let (throttle, now) = (fleet.throttle("fixture"), StdClock.now());
            until("its pace is known", || Ok(throttle.cost_pace().is_some()))?;
            let held = throttle.held_until().context("the hold is lost")? - now;
            let (paces, status) = ([throttle.pace(), throttle.cost_pace()], fleet.status());
            ensure!((280..320).contains(&held.as_secs()), "the hold is {held:?}");
            let are_kept =
                paces[0] == Some(10.0) && (4950.0..5050.0).contains(&paces[1].unwrap_or(0.0));
            ensure!(are_kept && status.faults() == 0, "{paces:?}, {status:?}");
        }
        let fields: Vec<String> = server.ask(&["HKEYS", key])?;
        let is_tidy = fields.len() <= 10 && !fields.iter().any(|it| it == "v1");
        ensure!(is_tidy, "{fields:?}");
    }
    Ok("the hold, pace and quota of each format are taken up".to_owned())
}
