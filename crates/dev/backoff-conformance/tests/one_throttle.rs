//! tokio, smol and blocking callers share one throttle, on real threads and real time.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use backoff_core::{Clock, Policy, Reason, StdClock, Verdict};
use backoff_throttle::Throttle;

const ONCE: Policy = Policy::DEFAULT.max_attempts(1);
static THROTTLE: Throttle = Throttle::new();

fn now() -> Result<Duration, Verdict> {
    Ok(StdClock.now())
}

fn on_tokio() -> Duration {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let call = backoff_tokio::retry(ONCE, async |_| now()).throttle(&THROTTLE);
    runtime
        .enable_time()
        .build()
        .unwrap()
        .block_on(call)
        .unwrap()
}

fn on_smol() -> Duration {
    smol::block_on(backoff_smol::retry(ONCE, async |_| now()).throttle(&THROTTLE)).unwrap()
}

fn blocking() -> Duration {
    let call = backoff_blocking::retry(ONCE, |_| now());
    call.throttle(&THROTTLE).call().unwrap()
}

#[test]
fn a_rejection_on_one_adapter_holds_and_paces_them_all() {
    let (start, hint) = (StdClock.now(), Duration::from_millis(200));
    let rejection = Verdict::retry(Reason::RateLimited).after(hint);
    let rejected = backoff_blocking::retry(ONCE, |_| Err::<(), _>(rejection));
    rejected.throttle(&THROTTLE).call().unwrap_err();

    let (passed, passes) = mpsc::channel();
    for caller in [on_tokio, on_smol, blocking].repeat(2) {
        let passed = passed.clone();
        thread::spawn(move || passed.send(caller()));
    }
    let pass = |_| passes.recv_timeout(Duration::from_secs(20)).unwrap() - start;
    let mut times: Vec<Duration> = (0..6).map(pass).collect();
    times.sort();
    assert!(times[0] >= hint, "{times:?}");
    // They return one by one, and a late timer can only make the last one later.
    assert!(times[5] >= hint + Duration::from_millis(200), "{times:?}");
}
