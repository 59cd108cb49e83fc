//! The script does what core's `Ledger` says, and reads what the first release stored.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backoff_core::{Clock, StdClock};
use backoff_redis::Fleet;
use backoff_throttle::share::{Ledger, Note, Post};
use fastrand::Rng;

use crate::server::Server;
use crate::{until, wire};

/// A line for each field of a key: its name, a space, and its value.
const FIXTURE: &str = include_str!("../../../../../../backoff-redis/tests/fixtures/key-v1.txt");

const EXCHANGES: u64 = 2000;

pub fn agrees_with_the_ledger(program: &str) -> Result<String> {
    let server = Server::running(program, &[])?;
    let (mut link, key) = (server.connect()?, wire::key("test:", "name"));
    let (mut ledger, mut rng) = (Ledger::new(7), Rng::with_seed(1));
    let (mut members, mut now) = (vec![(Post::default(), 0); 8], 0);
    for step in 1..=EXCHANGES {
        let (post, posted) = &mut members[rng.usize(..8)];
        // The script forgets a member some time after the ledger does, so none comes back that late.
        if post.member == 0 || now - *posted > 5000 || rng.u8(..) < 8 {
            post.member = step;
            post.counts = vec![Post::WRAP - 50; rng.usize(3..6)];
        }
        let is_overtaken = post.member != step && rng.u8(..) < 16;
        change(
            post,
            if is_overtaken { post.sequence } else { step },
            &mut rng,
        );

        // Shortening the key's life is how time passes for the script.
        let life: i64 = redis::cmd("PTTL").arg(&key).query(&mut link)?;
        redis::cmd("PEXPIRE")
            .arg(&key)
            .arg(life - rng.i64(0..400))
            .exec(&mut link)?;
        let mut command = redis::cmd("EVAL");
        command
            .arg(wire::SCRIPT)
            .arg(1)
            .arg(&key)
            .arg(&wire::arguments(post, 7));
        let mut reply = wire::read(command.query(&mut link)?).context("the reply is unreadable")?;
        let head: String = redis::cmd("HGET").arg(&key).arg("fleet").query(&mut link)?;
        let head: serde_json::Value = serde_json::from_str(&head["1 12345678 ".len()..])?;
        now = head["now"].as_u64().context("the head has no clock")?;
        *posted = if is_overtaken { *posted } else { now };

        let expected = ledger.exchange(post, Duration::from_millis(now));
        reply.digest.notes.sort_by_key(|note| note.topic);
        let is_same = reply.digest == expected && !reply.replaced_rubbish;
        ensure!(
            is_same,
            "exchange {step} gave {reply:?}, and not {expected:?}"
        );
    }
    let fields: usize = redis::cmd("HLEN").arg(&key).query(&mut link)?;
    ensure!(fields < 40, "{fields} fields are left");
    Ok(format!(
        "{EXCHANGES} random exchanges agree, and leave {fields} fields"
    ))
}

fn change(post: &mut Post, sequence: u64, rng: &mut Rng) {
    post.sequence = sequence;
    for count in &mut post.counts {
        let rise = if rng.u8(..) < 8 {
            rng.u64(..Post::WRAP)
        } else {
            rng.u64(..20)
        };
        *count = (*count + rise) % Post::WRAP;
    }
    post.levels = (0..rng.usize(..16))
        .map(|_| rng.u32(..) >> rng.u32(..32))
        .collect();
    let note = |rng: &mut Rng| {
        let body = (0..rng.usize(..20)).map(|_| rng.char(' '..='~')).collect();
        Note::new(rng.u8(..10), rng.i64(-5000..5000), body)
    };
    post.notes = (0..rng.usize(..3)).map(|_| note(rng)).collect();
}

pub fn reads_the_fixture(program: &str) -> Result<String> {
    let (server, key) = (Server::running(program, &[])?, "backoff:fixture");
    for line in FIXTURE.lines() {
        let (field, value) = line.split_once(' ').context("a line has no value")?;
        server.tell(&["HSET", key, field, value])?;
    }
    let fleet = Fleet::open(server.url())?;
    let (throttle, now) = (fleet.throttle("fixture"), StdClock.now());
    until("its orders are followed", || {
        Ok(throttle.cost_pace().is_some())
    })?;
    let held = throttle.held_until().context("the hold is lost")? - now;
    let (pace, status) = (throttle.pace(), fleet.status());
    ensure!((290..320).contains(&held.as_secs()), "the hold is {held:?}");
    ensure!(
        pace == Some(10.0) && status.faults() == 0,
        "{pace:?}, {status:?}"
    );
    Ok("the first format's hold, pace and quota are taken up".to_owned())
}
