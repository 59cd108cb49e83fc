//! Streams with heartbeats, whose output can stop being whole.

use backoff_conformance::*;

use super::serves;
use crate::adapter::{Progress, Stop};
use crate::{World, items};

/// Items from 100 are heartbeats, and the output is whole after an item that ends in 9.
fn progress(item: &u32) -> Progress {
    let is_whole = item % 10 == 9;
    match item {
        100.. => Progress::Heartbeat { is_whole },
        _ => Progress::Output { is_whole },
    }
}

#[test]
fn heartbeats_are_dropped_and_never_commit() {
    let world = World::new();
    let script = Script::new([
        serves([100; 200], Some(network(1))),
        serves([100, 1, 100, 9], None),
    ]);
    let items = items!(world, stream!(world, POLICY, script).progress(progress));
    assert!(items.eq([Ok(1), Ok(9)]));
}

#[test]
fn latest_progress_says_whether_an_ending_is_a_failure() {
    for (sent, is_whole) in [
        ([1, 9], true),
        ([1, 109], true),
        ([9, 1], false),
        ([9, 100], false),
    ] {
        for then in [None, Some(1)] {
            let (world, script) = (World::new(), Script::new([serves(sent, then.map(network))]));
            let items = items!(world, stream!(world, POLICY, script).progress(progress));
            let last = items.last().unwrap();
            assert_eq!(last.is_ok(), is_whole, "{sent:?}");
            if !is_whole {
                assert_eq!(outcome(last), (Stop::Committed, 1, then));
            }
        }
    }
}

#[test]
fn timeout_after_the_whole_output_ends_the_stream_quietly() {
    let (world, script) = (World::new(), Script::new([serves([9, 1], None)]));
    let stream = stream!(world, POLICY, script).progress(progress);
    let items = items!(world, stream.timeout(secs(5)));
    assert!(items.inspect(|_| world.pass(10)).eq([Ok(9)]));
}
