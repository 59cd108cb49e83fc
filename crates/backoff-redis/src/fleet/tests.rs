use std::time::Instant;

use super::*;

#[test]
fn drop_gives_a_thread_that_has_not_closed_100_ms() {
    let (roster, start) = (Arc::default(), Instant::now());
    drop(Handle {
        roster,
        processes: 1,
    });
    assert!(start.elapsed() >= Duration::from_millis(100));
}
