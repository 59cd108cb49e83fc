//! Format 1, as the first release stored it. `cargo xtask redis` gives the same key to the script.

use std::task::Waker;
use std::time::Duration;

use backoff_core::Quota;
use backoff_throttle::Throttle;
use backoff_throttle::share::{Digest, Member, Note};
use serde_json::Value;

const FIXTURE: &str = include_str!("../fixtures/key-v1.txt");
const NOW: Duration = Duration::from_secs(1000);

/// The field's JSON, if its version and check are right.
fn field(name: &str) -> Value {
    let line = FIXTURE
        .lines()
        .find_map(|line| line.strip_prefix(name))
        .unwrap();
    let (check, json) = line.strip_prefix(" 1 ").unwrap().split_once(' ').unwrap();
    assert_eq!(
        check,
        &sha1_smol::Sha1::from(json).digest().to_string()[..8]
    );
    serde_json::from_str(json).unwrap()
}

/// `more` is what a later release might add to each note.
fn digest(more: &str) -> Digest {
    let (head, mut digest) = (field("fleet"), Digest::default());
    digest.levels = serde_json::from_value(head["rounds"]["0"].clone()).unwrap();
    for (topic, note) in head["notes"].as_object().unwrap() {
        let body = note["body"].as_str().unwrap().to_owned() + more;
        digest.notes.push(Note::new(
            topic.parse().unwrap(),
            note["at"].as_i64().unwrap(),
            body,
        ));
    }
    digest
        .notes
        .push(Note::new(200, 0, "a later topic".to_owned()));
    digest
}

fn member() -> Member {
    Member::new(Throttle::new(), 77, 1, Waker::noop().clone())
}

#[test]
fn stored_hold_paces_and_quota_are_taken_up() {
    for more in ["", " 1.5 later"] {
        let mut member = Member::new(Throttle::new(), 5, 1, Waker::noop().clone());
        member.post(NOW);
        member.hear(&digest(more), NOW);
        let throttle = member.throttle();
        assert_eq!(throttle.held_until(), Some(NOW + Duration::from_secs(300)));
        assert_eq!(
            (throttle.pace(), throttle.cost_pace()),
            (Some(10.0), Some(5000.0))
        );
    }
}

#[test]
fn posts_are_written_as_they_were_stored() {
    use backoff_core::Gate;
    let (mut member, record) = (member(), field("000000000000004d"));
    for _ in 0..8 {
        member.post(NOW);
    }
    let quota = Quota::requests().with_limit(600).with_remaining(10);
    let heard = || NOW - Duration::from_millis(10);
    member
        .throttle()
        .hear_quota(&quota.with_window(Duration::from_secs(60)), &heard);
    member.throttle().hold_until(NOW + Duration::from_secs(300));
    let post = member.post(NOW);
    assert_eq!(post.notes.len(), 2);
    assert!(
        post.notes
            .iter()
            .all(|note| digest("").notes.contains(note)),
        "{post:?}"
    );
    assert!(post.counts.len() >= record["counts"].as_array().unwrap().len());
    assert!(post.levels.len() >= record["levels"].as_array().unwrap().len());
}
