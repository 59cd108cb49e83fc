use std::net::TcpListener;
use std::task::Waker;

use backoff_throttle::Throttle;
use backoff_throttle::share::Digest;

use super::*;
use crate::roster::Bell;

const NOW: Duration = Duration::from_secs(1000);

/// A worker whose throttles have had their first exchange, and no caller. It never connects.
fn with_idle(throttles: u64) -> Worker {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = redis::Client::open(format!("redis://{}", listener.local_addr().unwrap()));
    let mut worker = Worker::new(Arc::default(), String::new(), Link::new(client.unwrap()));
    for id in 0..throttles {
        let mut member = Member::new(Throttle::new(), id, 1, Waker::noop().clone());
        member.post(NOW);
        worker.roster.lock().joining.push((id.to_string(), member));
    }
    worker.wait_until(Duration::ZERO);
    worker
}

#[test]
fn idle_throttles_take_turns_four_in_a_tick_and_none_between() {
    let mut worker = with_idle(6);
    for turn in [[0, 1, 2, 3], [4, 5, 0, 1], [2, 3, 4, 5]] {
        assert!(worker.due(NOW, false).is_empty());
        assert_eq!(worker.due(NOW, true), turn);
    }
}

#[test]
fn new_epoch_is_a_loss_only_within_50_seconds_of_the_last_answer() {
    for (epoch, silence, fault) in [
        (1, 100, None),
        (2, 49_999, Some(ErrorKind::DataLost)),
        (2, 50_000, None),
    ] {
        let mut entry = with_idle(1).entries.remove(0);
        let mut hear = |epoch: u64, now: Duration| {
            let mut digest = Digest::default();
            digest.epoch = epoch;
            let reply = wire::Reply {
                digest,
                replaced_rubbish: false,
            };
            entry
                .take(Answer::Heard(reply), now)
                .err()
                .map(|it| it.kind())
        };
        assert_eq!(hear(1, NOW), None);
        assert_eq!(hear(epoch, NOW + Duration::from_millis(silence)), fault);
    }
}

#[test]
fn news_or_closing_leaves_nothing_to_wait_for() {
    let (mut worker, end) = (with_idle(0), StdClock.now() + Duration::from_secs(30));
    Bell::of(&worker.roster).wake();
    assert!(worker.roster.lock().has_news);
    assert!(worker.wait_until(end) == Stage::Open);
    assert!(!worker.roster.lock().has_news);
    worker.roster.change(|state| state.stage = Stage::Closing);
    assert!(worker.wait_until(end) == Stage::Closing);
    assert!(StdClock.now() < end);
}
