//! Whatever Redis answers, a member does not panic, and its throttle neither stalls nor spins.
//!
//! The input is a list of steps. A reply is any bytes, or has the script's form and any numbers.

#![no_main]

#[expect(dead_code, reason = "only what reads a reply is used")]
#[path = "../../../../backoff-redis/src/wire.rs"]
mod wire;

use std::task::Waker;
use std::time::Duration;

use arbitrary::Arbitrary;
use backoff_core::gate::{Admission, Ask, Gate, Outcome, Report};
use backoff_core::{Reason, Verdict};
use backoff_throttle::Throttle;
use backoff_throttle::share::{Member, Note};
use libfuzzer_sys::fuzz_target;
use redis::Value;

#[derive(Arbitrary, Debug)]
enum Step<'a> {
    Bytes(&'a [u8]),
    Reply {
        epoch: bool,
        seat: Number,
        counts: [Number; 4],
        levels: Vec<Number>,
        notes: Vec<(u8, Number, Vec<Word<'a>>)>,
    },
    Miss,
    Wait(u16),
    Call {
        cost: Number,
        is_rejected: bool,
    },
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Number {
    Small(i8),
    Any(i64),
}

#[derive(Arbitrary, Debug)]
enum Word<'a> {
    Absent,
    Small(u8),
    Any(f64),
    Text(&'a str),
}

impl Number {
    fn get(self) -> i64 {
        match self {
            Self::Small(number) => number.into(),
            Self::Any(number) => number,
        }
    }
}

fn list(numbers: &[Number]) -> Value {
    Value::Array(
        numbers
            .iter()
            .map(|it| Value::Int(it.get() & i64::MAX))
            .collect(),
    )
}

fn note((topic, millis, words): &(u8, Number, Vec<Word<'_>>)) -> Value {
    let word = |word: &Word<'_>| match word {
        Word::Absent => "-".to_owned(),
        Word::Small(number) => number.to_string(),
        Word::Any(number) => format!("{number:?}"),
        Word::Text(text) => (*text).to_owned(),
    };
    let body = words.iter().map(word).collect::<Vec<_>>().join(" ");
    let (topic, millis) = (Value::Int((topic % 8).into()), Value::Int(millis.get()));
    Value::Array(vec![topic, millis, Value::BulkString(body.into_bytes())])
}

fn call(throttle: &Throttle, cost: u64, is_rejected: bool, now: Duration) {
    let (clock, waker, mut pass) = (|| now, || Waker::noop().clone(), Default::default());
    match throttle.admit(&mut pass, &Ask::new(&clock, &waker).with_cost(cost)) {
        Admission::Go => {
            let rejected = Outcome::Failed(Verdict::retry(Reason::RateLimited));
            let outcome = if is_rejected {
                rejected
            } else {
                Outcome::Succeeded
            };
            throttle.end(&mut pass, &Report::new(outcome, Some(&clock)));
        }
        Admission::Queue { ask_in, .. } => assert_ne!(ask_in, Some(Duration::ZERO)),
        other => panic!("{other:?}"),
    }
    throttle.leave(&mut pass);
}

fuzz_target!(|input: (bool, Vec<Step<'_>>)| {
    let throttle = match input.0 {
        true => Throttle::new()
            .max_cost(1000, Duration::from_secs(60))
            .max_running(5),
        false => Throttle::new(),
    };
    let mut member = Member::new(throttle, 1, 1, Waker::noop().clone());
    let mut now = Duration::from_secs(1 << 30);
    for step in input.1.iter().take(64) {
        let post = member.post(now);
        assert!(
            post.notes
                .iter()
                .all(|note| note.body.len() <= Note::MAX_BODY_BYTES)
        );
        assert!(
            post.notes
                .iter()
                .all(|note| note.millis.abs() <= Note::REACH)
        );
        let mut value = None;
        match step {
            Step::Bytes(bytes) => value = redis::parse_redis_value(bytes).ok(),
            Step::Reply {
                epoch,
                seat,
                counts,
                levels,
                notes,
            } => {
                let head = [0, (*epoch).into(), seat.get() & i64::MAX].map(Value::Int);
                let notes = Value::Array(notes.iter().map(note).collect());
                value = Some(Value::Array(
                    [head, [list(counts), list(levels), notes]].concat(),
                ));
            }
            Step::Miss => member.miss(now),
            Step::Wait(millis) => now += Duration::from_millis((*millis).into()),
            Step::Call { cost, is_rejected } => {
                call(member.throttle(), cost.get() as u64, *is_rejected, now)
            }
        }
        if let Some(reply) = value.and_then(wire::read) {
            member.hear(&reply.digest, now);
        }
        let throttle = member.throttle();
        // A rejection's hint may begin at the end of a day's hold, but nothing is held for longer.
        assert!(throttle.held_until() <= Some(now + Duration::from_secs(2 * 86_400 + 1)));
        assert!(
            [throttle.pace(), throttle.cost_pace()]
                .iter()
                .flatten()
                .all(|pace| *pace > 0.0)
        );
    }
});
