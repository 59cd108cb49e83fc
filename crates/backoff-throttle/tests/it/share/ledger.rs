use std::time::Duration;

use backoff_throttle::share::{Digest, Ledger, Note, Post};

fn post(member: u64, sequence: u64, counts: &[u64], levels: &[u32]) -> Post {
    let mut post = Post::default();
    (post.member, post.sequence) = (member, sequence);
    (post.counts, post.levels) = (counts.into(), levels.into());
    post
}

fn at(ledger: &mut Ledger, millis: u64, post: Post) -> Digest {
    ledger.exchange(&post, Duration::from_millis(millis))
}

#[test]
fn counts_rise_by_what_each_member_adds_and_never_fall() {
    let mut ledger = Ledger::new(7);
    assert_eq!(
        at(&mut ledger, 0, post(1, 1, &[Post::WRAP - 2], &[])).counts,
        [0]
    );
    assert_eq!(at(&mut ledger, 0, post(1, 2, &[3], &[])).counts, [5]);
    assert_eq!(at(&mut ledger, 0, post(2, 1, &[50, 9], &[])).counts, [5, 0]);
    assert_eq!(
        at(&mut ledger, 0, post(2, 2, &[40, 10], &[])).counts,
        [5, 1]
    );
}

#[test]
fn post_that_was_overtaken_changes_nothing() {
    let mut ledger = Ledger::new(7);
    let first = at(&mut ledger, 0, post(1, 2, &[0], &[4]));
    assert_eq!(at(&mut ledger, 0, post(1, 2, &[9], &[9])), first);
    assert_eq!((first.epoch, first.levels), (7, vec![4]));
}

#[test]
fn levels_are_those_of_the_last_three_seconds_and_seats_last_ten() {
    let mut ledger = Ledger::new(7);
    at(&mut ledger, 0, post(1, 1, &[], &[100]));
    for (sequence, millis, level, sum) in [(1, 0, 1, 101), (2, 2999, 2, 102), (3, 3000, 3, 3)] {
        let digest = at(&mut ledger, millis, post(2, sequence, &[], &[level]));
        assert_eq!((digest.seat, digest.levels), (1, vec![sum]));
    }
    assert_eq!(at(&mut ledger, 9999, post(1, 2, &[], &[])).seat, 0);
    assert_eq!(at(&mut ledger, 13_000, post(2, 4, &[], &[])).seat, 2);
}

#[test]
fn latest_note_stays_for_a_day_and_is_seen_by_the_next_post() {
    let (mut ledger, mut sequence) = (Ledger::new(7), 0);
    let mut write = |now: u64, millis: i64, body: &str| {
        sequence += 1;
        let mut post = post(1, sequence, &[], &[]);
        post.notes.push(Note::new(4, millis, body.to_owned()));
        at(&mut ledger, now, post).notes
    };
    assert_eq!(write(0, 500, "first"), []);
    assert_eq!(
        write(100, 399, "earlier"),
        [Note::new(4, 400, "first".into())]
    );
    assert_eq!(
        write(200, 300, "equal"),
        [Note::new(4, 300, "first".into())]
    );
    let day = Note::REACH;
    assert_eq!(
        write(500 + day as u64, -day, "old"),
        [Note::new(4, -day, "equal".into())]
    );
    assert_eq!(write(501 + day as u64, 0, "new"), []);
}
