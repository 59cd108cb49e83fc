//! What a metered call shows of its targets.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use backoff_blocking::ManualClock;
use backoff_failover::*;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};

use crate::secs;

#[derive(Default)]
struct Gauges(Mutex<HashMap<String, Arc<AtomicU64>>>);

impl Gauges {
    fn open_resting_held(&self) -> [f64; 3] {
        let all = self.0.lock().unwrap();
        let bits = |it: &str| all[&format!("backoff_failover_targets_{it}")].load(Relaxed);
        ["open", "resting", "held"].map(bits).map(f64::from_bits)
    }
}

impl Recorder for Gauges {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, _: &Key, _: &Metadata<'_>) -> Counter {
        Counter::noop()
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        let mut all = self.0.lock().unwrap();
        Gauge::from_arc(all.entry(key.name().to_owned()).or_default().clone())
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }
}

#[test]
fn gauges_count_the_targets_that_are_open_resting_and_held() {
    let names = ["down", "spent", "spent", "held", "held", "held", "up"];
    let failover = Failover::new(names.map(|name| Target::new(name, ()))).unwrap();
    let failover = failover.blame(|_: &Classified<&str>, ours| match ours {
        Blame::Request => Blame::Rest(secs(600)),
        _ => ours,
    });
    let (gauges, clock) = (Gauges::default(), ManualClock::new());
    let call = || {
        let policy = Policy::DEFAULT.max_attempts(7);
        let call = failover.blocking_retry_on(clock.clone(), policy, |target, _| {
            let verdict = match target.name() {
                "down" => Verdict::retry(Reason::ServerError),
                "spent" => Verdict::PERMANENT,
                "held" => Verdict::retry(Reason::RateLimited).after(secs(20)),
                _ => return Ok(()),
            };
            Err(Classified::new("no", verdict))
        });
        metrics::with_local_recorder(&gauges, || call.metered("chat").call()).unwrap();
    };
    call();
    assert_eq!(gauges.open_resting_held(), [0.0, 2.0, 3.0]);
    for _ in 0..20 {
        clock.advance(secs(1));
        call();
    }
    assert_eq!(gauges.open_resting_held()[..2], [1.0, 2.0]);
}

#[test]
fn target_counts_as_held_until_its_hold_ends() {
    let failover = Failover::new(["a", "b"].map(|name| Target::new(name, ()))).unwrap();
    let (gauges, clock) = (Gauges::default(), ManualClock::new());
    let spare = failover.targets().last().unwrap();
    spare.throttle().hold_until(clock.now() + secs(2));
    for held in [1.0, 0.0] {
        clock.advance(secs(1));
        let call =
            failover.blocking_retry_on(clock.clone(), Policy::DEFAULT, |_, _| Ok::<_, Reason>(()));
        metrics::with_local_recorder(&gauges, || call.metered("chat").call()).unwrap();
        assert_eq!(gauges.open_resting_held(), [0.0, 0.0, held]);
    }
}
