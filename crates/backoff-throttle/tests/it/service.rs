//! Classes of callers that share one throttle and one server, on virtual time.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use backoff_core::{Clock, ManualClock, Policy, Priority, Verdict, retry_on};
use backoff_throttle::Throttle;
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use crate::scene::{LIMITED, ms};

/// Workers that each make one call after another.
#[derive(Clone, Copy)]
pub struct Class {
    pub workers: u32,
    pub priority: Priority,
    pub tenant: Option<&'static str>,
    pub cost: u64,
    /// What a call really costs is drawn from this range.
    pub actual: Option<(u64, u64)>,
    /// A worker's mean pause before each call.
    pub pause: Duration,
}

pub const BUSY: Class = Class {
    workers: 300,
    priority: Priority::Normal,
    tenant: None,
    cost: 1,
    actual: None,
    pause: Duration::ZERO,
};

/// An attempt that the server accepted.
pub struct Served {
    pub class: usize,
    pub at: Duration,
    pub waited: Duration,
    pub cost: u64,
}

/// Runs the classes until `end`. The server takes about 200 ms, and may have a bucket of `rate` a second.
pub fn serve(
    throttle: &Throttle,
    rate: Option<f64>,
    classes: &[Class],
    end: Duration,
) -> Vec<Served> {
    let (clock, served) = (ManualClock::new(), RefCell::new(Vec::new()));
    let (bucket, rng) = (
        Cell::new((0.0, 0.0)),
        RefCell::new(fastrand::Rng::with_seed(7)),
    );
    let about = |mean: Duration| mean.mul_f64(0.5 + rng.borrow_mut().f64());
    let accepts = |rate: f64| {
        let ((level, then), now) = (bucket.get(), clock.now().as_secs_f64());
        let level = f64::max(0.0, level - (now - then) * rate);
        bucket.set((level + f64::from(level < rate), now));
        level < rate
    };
    let worker = async |class: usize, it: Class| {
        while clock.now() < end {
            clock.sleep(about(it.pause)).await;
            let start = clock.now();
            let attempt = async |_| {
                if !rate.is_none_or(accepts) {
                    clock.sleep(ms(20)).await;
                    return Err::<_, Verdict>(LIMITED);
                }
                let actual = it
                    .actual
                    .map(|(low, high)| rng.borrow_mut().u64(low..=high));
                let (at, cost) = (clock.now(), actual.unwrap_or(it.cost));
                let waited = at - start;
                served.borrow_mut().push(Served {
                    class,
                    at,
                    waited,
                    cost,
                });
                clock.sleep(about(ms(200))).await;
                Ok(actual)
            };
            let call = retry_on(clock.clone(), Policy::DEFAULT.forever(), &attempt)
                .rng(backoff_core::FastRng::with_seed(rng.borrow_mut().u64(..)))
                .throttle(throttle)
                .priority(it.priority)
                .cost(it.cost)
                .actual_cost(|actual| *actual);
            match it.tenant {
                Some(tenant) => call.tenant(tenant).await.unwrap(),
                None => call.await.unwrap(),
            };
        }
    };
    let workers = (classes.iter().enumerate())
        .flat_map(|(class, it)| (0..it.workers).map(move |_| (class, *it)));
    let workers: FuturesUnordered<_> = workers.map(|(class, it)| worker(class, it)).collect();
    clock.block_on(workers.count());
    served.take().into_iter().filter(|it| it.at < end).collect()
}

/// What each of `N` classes spent.
pub fn spent<const N: usize>(served: &[Served]) -> [u64; N] {
    let mut spent = [0; N];
    served.iter().for_each(|it| spent[it.class] += it.cost);
    spent
}

/// The most that was spent in any `period`.
pub fn peak(served: &[Served], period: Duration) -> u64 {
    let (mut first, mut sum, mut most) = (0, 0, 0);
    for it in served {
        while served[first].at + period <= it.at {
            (sum, first) = (sum - served[first].cost, first + 1);
        }
        sum += it.cost;
        most = most.max(sum);
    }
    most
}
