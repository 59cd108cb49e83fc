//! Loads with one trait each, and crowds at a bucket.

use backoff_core::Policy;

use super::{Costs, Demand, Hints, Load, Trouble};
use crate::limit::Limit;

/// Each load, with its description. "100 × 3,000" is workers and jobs, and "22/s" is arrivals.
#[must_use]
#[rustfmt::skip]
pub fn single_traits() -> Vec<(&'static str, Load)> {
    let bucket = |rate: f64, holds: f64| Limit::Bucket { rate, burst: holds / rate };
    let (rate, length, unhinted) = (500.0 / 60.0, 60.0, Hints::None);
    let looping = |workers: usize| Load::of(Demand::Workers { workers, jobs: usize::MAX }, 600.0);
    let spells = Trouble::Spells { share: 0.57, every: 37.0, length: 5.4 };
    vec![
        ("16/s, bucket of 20/s that holds 3",
            Load::arrivals(16.0, 600.0).at(bucket(20.0, 3.0))),
        ("22/s, bucket of 20/s, timeout 30 s",
            Load { call: 2.0, timeout: 30.0, ..Load::arrivals(22.0, 1200.0).at(bucket(20.0, 20.0)) }),
        ("10 × 100, one call in 20 s",
            Load::workers(10, 100).at(bucket(0.05, 1.0))),
        ("100 × 5,000, fixed window of 500 a minute, hint always 60 s",
            Load { call: 2.0, hints: Hints::Always(60), ..Load::workers(100, 5000).at(Limit::Window { rate, length }) }),
        ("The same, sliding, with no hint",
            Load { call: 2.0, hints: unhinted, ..Load::workers(100, 5000).at(Limit::Sliding { rate, length }) }),
        ("200 workers, bucket of 50/s that falls to 5/s after a minute",
            Load { steps: [Some((60.0, 0.1)), None], ..looping(200).at(bucket(50.0, 50.0)) }),
        ("100 × 3,000, 10 at a time, calls of 1 s",
            Load { running: Some(10), call: 1.0, hints: unhinted, ..Load::workers(100, 3000) }),
        ("20 × 300, 5 at a time, calls of 30 s",
            Load { running: Some(5), call: 30.0, hints: unhinted, ..Load::workers(20, 300) }),
        ("48 × 1,000 of 100 to 160,000 tokens, 300,000 a minute",
            Load { cost: Some(bucket(5000.0, 300_000.0)), costs: Costs::Spread(100.0, 160_000.0), call: 2.0, ..Load::workers(48, 1000) }),
        ("50 × 5,000, 1,000 tokens a minute, 2% cost 500",
            Load { cost: Some(bucket(1000.0 / 60.0, 1000.0)), costs: Costs::Few(0.02, 500.0), ..Load::workers(50, 5000) }),
        ("100 × 3,000 of 1 to 10,000 tokens, bucket of 10 requests/s",
            Load { costs: Costs::Spread(1.0, 10_000.0), ..Load::workers(100, 3000).at(bucket(10.0, 10.0)) }),
        ("50 × 20,000, 1% rejected at random",
            Load { trouble: Trouble::Noise(0.01), hints: unhinted, ..Load::workers(50, 20_000) }),
        ("5/s, 15% rejected at random",
            Load { trouble: Trouble::Noise(0.15), call: 2.0, ..Load::arrivals(5.0, 1800.0) }),
        ("2.1/s, bucket of 2.9/s, 57% rejected for 5 s in 37, hint always 5 s",
            Load { trouble: spells, hints: Hints::Always(5), policy: Policy::MODEL_CALL, timeout: 60.0, ..Load::arrivals(2.1, 1800.0).at(bucket(2.9, 2.9)) }),
        ("100/s, one request always rejected, hint always 20 s",
            Load { trouble: Trouble::Refused(100), hints: Hints::Always(20), ..Load::arrivals(100.0, 120.0) }),
        ("10,000/s for 10 s, two strays",
            Load { trouble: Trouble::Strays(0.05), ..Load::arrivals(10_000.0, 10.0) }),
        ("50 × 50,000, two strays, one 30 s late",
            Load { trouble: Trouble::Strays(30.0), ..Load::workers(50, 50_000) }),
        ("100 × 20,000, one call in 20 s for 500 s, then no limit",
            Load { steps: [Some((500.0, 1e9)), None], ..Load::workers(100, 20_000).at(bucket(0.05, 1.0)) }),
        ("100 × 1,000, bucket of 20/s, a stranger sends 22/s",
            Load { trouble: Trouble::Stranger(22.0), ..Load::workers(100, 1000).at(bucket(20.0, 20.0)) }),
        ("100 × 2,000, the same, a stranger sends 10/s",
            Load { trouble: Trouble::Stranger(10.0), ..Load::workers(100, 2000).at(bucket(20.0, 20.0)) }),
        ("100 workers for 10 min, the same, a stranger sends 22/s",
            Load { trouble: Trouble::Stranger(22.0), ..looping(100).at(bucket(20.0, 20.0)) }),
        ("Ten throttles of 20 workers, bucket of 20/s, 10 min",
            Load { throttles: 10, ..looping(200).at(bucket(20.0, 20.0)) }),
    ]
}

/// Crowds of 50 to 1,000 workers at buckets of 3 to 1,000 a second, with and without hints. Each has
/// 100 s of jobs, and could ask for at least twice the limit.
#[must_use]
pub fn crowds() -> Vec<Load> {
    let crowd = |rate: f64, workers: usize, hints: Hints| {
        let call = (workers as f64 / rate / 2.0).min(0.05);
        let load = Load::workers(workers, (100.0 * rate) as usize).at(Limit::bucket(rate));
        Load {
            call,
            rejection: call,
            hints,
            ..load
        }
    };
    let rates = [3.0, 8.0, 20.0, 80.0, 250.0, 1000.0].into_iter();
    let sizes = rates.flat_map(|rate| [50, 200, 1000].map(|workers| (rate, workers)));
    let both = |(rate, workers)| [Hints::Seconds, Hints::None].map(|it| crowd(rate, workers, it));
    sizes.flat_map(both).collect()
}
