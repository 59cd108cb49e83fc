//! Streams, and the iterators of blocking code.

use backoff_conformance::*;

use super::serves;
use crate::adapter::{Budget, Reason, Restartable, Stop};
use crate::{World, items};

/// In these streams, items from 100 are preamble and 9 completes.
fn is_preamble(item: &u32) -> bool {
    *item >= 100
}

fn is_last(item: &u32) -> bool {
    *item == 9
}

#[test]
fn failures_before_the_first_item_are_unseen_and_share_one_limit() {
    let world = World::new();
    let steps = [
        (0, Err(network(1))),
        serves([], Some(network(2))),
        serves([1, 2], None),
    ];
    let script = Script::new(steps.clone());
    assert!(items!(world, stream!(world, POLICY, script)).eq([Ok(1), Ok(2)]));
    assert_eq!(script.starts(), [0, 1, 3]);

    let script = Script::new(steps);
    assert!(items!(world, stream!(world, POLICY.max_attempts(2), script)).eq([Err(network(2))]));
}

#[test]
fn failure_after_the_first_item_ends_the_stream() {
    let (world, script) = (World::new(), Script::new([serves([1], Some(network(1)))]));
    let mut items = items!(world, stream!(world, POLICY, script).detailed());
    assert_eq!(items.next(), Some(Ok(1)));
    assert_eq!(
        outcome(items.next().unwrap()),
        (Stop::Committed, 1, Some(1))
    );
    assert_eq!(
        (items.next(), items.next(), script.connections()),
        (None, None, 0)
    );
}

#[test]
fn preamble_is_dropped_on_a_retry_and_delivered_once() {
    let world = World::new();
    let script = Script::new([
        serves([100, 101], Some(network(1))),
        serves([102, 103, 1, 104], None),
    ]);
    let items = items!(world, stream!(world, POLICY, script).preamble(is_preamble));
    assert!(items.eq([102, 103, 1, 104].map(Ok)));
}

#[test]
fn full_preamble_commits() {
    for (held, attempts) in [(63, 4), (64, 1)] {
        let (world, script) = (
            World::new(),
            Script::new([serves(100..100 + held, Some(network(1)))]),
        );
        let items: Vec<_> =
            items!(world, stream!(world, POLICY, script).preamble(is_preamble)).collect();
        let delivered = (100..164).filter(|_| attempts == 1).map(Ok);
        assert!(items.into_iter().eq(delivered.chain([Err(network(1))])));
        assert_eq!(script.starts().len(), attempts);
    }
}

#[test]
fn stream_of_only_preamble_or_nothing_is_delivered_and_counts_as_one_success() {
    for expected in [vec![], vec![100, 101], vec![100, 1, 2]] {
        let (world, budget) = (World::new(), Budget::new(5, 0.6));
        let failed = (0, Err(network(1)));
        let script = Script::new([
            failed.clone(),
            failed.clone(),
            serves(expected.clone(), None),
        ]);
        let stream = || {
            stream!(world, POLICY, script)
                .preamble(is_preamble)
                .budget(&budget)
        };
        for available in [3, 4] {
            assert!(items!(world, stream()).eq(expected.iter().copied().map(Ok)));
            assert_eq!(budget.available(), available);
        }
    }
}

#[test]
fn restart_is_marked_before_its_wait() {
    let world = World::new();
    let script = Script::new([
        (0, Err(network(1))),
        serves([1], Some(network(2))),
        serves([1, 2], None),
    ]);
    let mut items = items!(world, stream!(world, POLICY, script).restartable());
    assert_eq!(items.next(), Some(Ok(Restartable::Item(1))));
    let Some(Ok(Restartable::Restart(retry))) = items.next() else {
        panic!("no marker");
    };
    assert_eq!(retry.to_string(), "retry 2 of 3 in 2.0s (network)");
    assert_eq!((world.now(), script.connections()), (secs(1), 0));
    assert!(items.eq([1, 2].map(|item| Ok(Restartable::Item(item)))));
    assert_eq!(script.starts(), [0, 1, 3]);
}

#[test]
fn end_without_the_completing_item_is_retried_or_an_error() {
    let world = World::new();
    let script = Script::new([serves([100], None), serves([1], None)]);
    let stream = stream!(world, POLICY, script)
        .complete_when(is_last)
        .preamble(is_preamble);
    let items: Vec<_> = items!(world, stream).collect();
    let [Ok(1), Err(stopped)] = &items[..] else {
        panic!("{items:?}");
    };
    assert_eq!(
        (stopped.stop(), stopped.reason()),
        (Stop::Committed, Some(Reason::StreamIncomplete))
    );
}

#[test]
fn only_rate_limited_does_not_retry_a_cut() {
    let (world, script) = (World::new(), Script::new([serves([], None)]));
    let stream = stream!(world, POLICY.only_rate_limited(), script).complete_when(is_last);
    assert_eq!(
        outcome(items!(world, stream).next().unwrap()),
        (Stop::Permanent, 1, None)
    );
}

#[test]
fn completing_item_commits_and_nothing_after_it_spoils_the_output() {
    let (world, script) = (
        World::new(),
        Script::new([serves([1, 9, 2], Some(network(1)))]),
    );
    let stream = stream!(world, POLICY, script)
        .restartable()
        .preamble(|_| true)
        .complete_when(is_last);
    assert!(items!(world, stream).eq([1, 9, 2].map(|item| Ok(Restartable::Item(item)))));
}

/// Each connection gives one more item than the last, after `lasts` seconds, and dies.
fn one_item_at_a_time(count: u32, lasts: u64) -> Script<Vec<Step>> {
    let connection = |item: u32| (0, Ok(vec![(lasts, Ok(item)), (0, Err(network(item)))]));
    Script::new(
        (0..count)
            .map(connection)
            .chain([serves([], None)])
            .collect::<Vec<_>>(),
    )
}

#[test]
fn progress_resets_the_count_only_when_asked() {
    let (world, script) = (World::new(), one_item_at_a_time(20, 0));
    assert!(
        items!(world, resumed!(world, POLICY, script)).eq((0..4).map(Ok).chain([Err(network(3))]))
    );

    let (world, script) = (World::new(), one_item_at_a_time(20, 0));
    let stream = resumed!(world, POLICY.deadline(secs(5)), script).reset_on_progress();
    assert!(items!(world, stream).eq((0..20).map(Ok)));
    assert_eq!(world.now(), secs(20));
}

#[test]
fn with_reset_after_progress_must_also_last() {
    let no_progress = Script::new([(0, Ok(vec![(30, Err(network(1)))]))]);
    for (script, attempts) in [
        (one_item_at_a_time(9, 29), 4),
        (one_item_at_a_time(9, 30), 10),
        (no_progress, 4),
    ] {
        let world = World::new();
        let stream = resumed!(world, POLICY, script)
            .reset_after(secs(30))
            .reset_on_progress();
        assert_eq!(
            items!(world, stream).last().unwrap().is_ok(),
            attempts == 10
        );
        assert_eq!(script.starts().len(), attempts);
    }
}

#[test]
fn stream_that_is_always_ready_still_stops_and_closes() {
    for (signal, timeout, stop) in [(5, 99, Stop::Cancelled), (99, 5, Stop::Deadline)] {
        let (world, script) = (World::new(), Script::new([serves([100, 101, 1, 2], None)]));
        let stream = stream!(world, POLICY, script).preamble(is_preamble);
        let mut items = items!(
            world,
            stream
                .cancel_on(world.signal(signal))
                .timeout(secs(timeout))
        );
        assert_eq!((items.next(), script.connections()), (Some(Ok(100)), 1));
        world.pass(5);
        assert_eq!(outcome(items.next().unwrap()), (stop, 1, None));
        assert_eq!((script.connections(), items.next()), (0, None));
    }
}

#[test]
fn cancellation_ends_a_wait_between_attempts() {
    let (world, script) = (
        World::new(),
        Script::new([serves([], Some(limited(1, secs(50))))]),
    );
    let mut items = items!(
        world,
        stream!(world, POLICY, script).cancel_on(world.signal(5))
    );
    assert_eq!(
        outcome(items.next().unwrap()),
        (Stop::Cancelled, 1, Some(1))
    );
    assert_eq!((items.next(), world.now()), (None, secs(5)));
}

#[test]
fn nothing_is_read_ahead_and_dropping_closes_the_connection() {
    let world = World::new();
    let script = Script::new([(0, Ok(vec![(1, Ok(1)), (1, Ok(2))]))]);
    let mut items = items!(world, stream!(world, POLICY, script));
    assert!(script.starts().is_empty());
    assert_eq!(
        (items.next(), world.now(), script.connections()),
        (Some(Ok(1)), secs(1), 1)
    );
    drop(items);
    assert_eq!(script.connections(), 0);
}

#[test]
fn committed_stream_is_healthy_long_after_its_attempt_timeout() {
    let connection = |item: u32| (0, Ok(vec![(0, Ok(item)), (30, Err(network(item)))]));
    let steps: Vec<_> = (0..6).map(connection).chain([serves([], None)]).collect();
    let (world, script) = (World::new(), Script::new(steps));
    let stream = resumed!(world, POLICY, script)
        .attempt_timeout(secs(5))
        .reset_after(secs(10));
    assert!(items!(world, stream).eq((0..6).map(Ok)));
}

#[test]
fn first_item_is_a_success_for_the_budget_though_the_stream_then_fails() {
    let (world, budget) = (World::new(), Budget::new(1, 1.0));
    let script = Script::new([(0, Err(network(1))), serves([1], Some(network(2)))]);
    let items = items!(world, stream!(world, POLICY, script).budget(&budget));
    assert!(items.eq([Ok(1), Err(network(2))]));
    assert_eq!(budget.available(), 1);
}
