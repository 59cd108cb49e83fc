//! backoff-smol, under smol and under another executor.

mod real_time;

use std::time::{Duration, Instant};

use backoff_conformance::{POLICY, limited};
use backoff_smol as adapter;

fn on_real_time<F: Future>(future: F) -> F::Output {
    smol::block_on(smol::LocalExecutor::new().run(future))
}

#[test]
fn waits_under_another_executor() {
    let (start, error) = (Instant::now(), limited(1, Duration::from_millis(10)));
    let call = adapter::retry(POLICY, async |_| Err::<(), _>(error));
    assert_eq!(futures::executor::block_on(call), Err(error));
    assert!(start.elapsed() >= Duration::from_millis(30));
}
