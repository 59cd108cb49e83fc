//! Whatever Redis answers, a member does not panic, and its throttle does not spin.
//!
//! The input is a list of steps. A reply is any bytes, or a real log with some of its numbers changed.

#![no_main]

#[path = "../../../../backoff-redis/src/v1.rs"]
mod v1;
#[expect(dead_code, reason = "only what reads a reply is used")]
#[path = "../../../../backoff-redis/src/wire.rs"]
mod wire;

use std::task::Waker;
use std::time::Duration;

use arbitrary::Arbitrary;
use backoff_core::gate::{Admission, Ask, Gate, Outcome, Report};
use backoff_core::{Reason, Verdict};
use backoff_throttle::Throttle;
use backoff_throttle::fleet::Member;
use libfuzzer_sys::fuzz_target;
use redis::Value;
use serde_json::Value as Json;

const FIXTURE: &str = include_str!("../../../../backoff-redis/tests/fixtures/key-v2.txt");

#[derive(Arbitrary, Debug)]
enum Step<'a> {
    Bytes(&'a [u8]),
    OldHead(&'a [u8]),
    /// The fixture's ledger and the member's own entry, with the numbers at these places changed.
    Log(bool, u64, Vec<(u8, Number)>),
    Miss,
    Wait(u16),
    Call(u64, bool),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Number {
    Small(u8),
    Whole(u64),
    Real(f64),
}

fn numbers<'a>(json: &'a mut Json, all: &mut Vec<&'a mut Json>) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|it| numbers(it, all)),
        Json::Object(fields) => fields.values_mut().for_each(|it| numbers(it, all)),
        Json::Number(_) => all.push(json),
        _ => {}
    }
}

fn reply(epoch: bool, ledger: &[u8], old: &[u8], entry: String) -> Value {
    let texts = [ledger, old].map(|it| Value::BulkString(it.to_vec()));
    let entries = Value::Array(vec![Value::BulkString(entry.into_bytes())]);
    let head = [0, epoch.into(), 0].map(Value::Int).into_iter();
    Value::Array(head.chain(texts).chain([entries]).collect())
}

fn call(throttle: &Throttle, cost: u64, is_rejected: bool, now: Duration) {
    let (clock, waker, mut pass) = (|| now, || Waker::noop().clone(), Default::default());
    match throttle.admit(&mut pass, &Ask::new(&clock, &waker).with_cost(cost)) {
        Admission::Go => {
            let outcome = match is_rejected {
                true => Outcome::Failed(Verdict::retry(Reason::RateLimited)),
                false => Outcome::Succeeded,
            };
            throttle.end(&mut pass, &Report::new(outcome, Some(&clock)));
        }
        Admission::Queue { ask_in, .. } => assert_ne!(ask_in, Some(Duration::ZERO)),
        other => panic!("{other:?}"),
    }
    throttle.leave(&mut pass);
}

fuzz_target!(|steps: Vec<Step<'_>>| {
    let limits = Throttle::new().max_cost(1000, Duration::from_secs(60));
    let member = Member::new(limits.max_running(5), 1, 1, Waker::noop().clone());
    let (throttle, mut now) = (member.throttle(()), Duration::from_secs(1 << 30));
    let ledger = FIXTURE.lines().find_map(|it| it.strip_prefix("ledger "));
    let ledger: Json = serde_json::from_str(ledger.unwrap()).unwrap();
    for step in steps.iter().take(64) {
        let entry = serde_json::to_value(member.entry(now)).unwrap();
        let mut value = None;
        match step {
            Step::Bytes(bytes) => value = redis::parse_redis_value(bytes).ok(),
            Step::OldHead(head) => value = Some(reply(false, b"", head, format!("0 {entry}"))),
            Step::Log(epoch, time, changes) => {
                let (mut both, mut all) = (Json::from(vec![ledger.clone(), entry]), Vec::new());
                numbers(&mut both, &mut all);
                for (at, number) in changes {
                    let at = usize::from(*at) % all.len();
                    *all[at] = match *number {
                        Number::Small(it) => it.into(),
                        Number::Whole(it) => it.into(),
                        Number::Real(it) => it.into(),
                    };
                }
                let (ledger, entry) = (both[0].to_string(), format!("{time} {}", both[1]));
                value = Some(reply(*epoch, ledger.as_bytes(), b"", entry));
            }
            Step::Miss => member.miss(),
            Step::Wait(millis) => now += Duration::from_millis((*millis).into()),
            Step::Call(cost, is_rejected) => call(&throttle, *cost, *is_rejected, now),
        }
        if let Some(wire::Reply::Log(log, _)) = value.and_then(wire::read) {
            member.hear(*log, now);
        }
        _ = (throttle.held_until(), throttle.pace(), member.due());
    }
});
