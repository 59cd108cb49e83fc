//! A caller that a test takes through a throttle step by step, at times in milliseconds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Wake;
use std::task::Waker;
use std::time::Duration;

use super::Throttle;
use super::pass::ThrottlePass;
use backoff_core::ManualClock;
use backoff_core::gate::{Admission, Ask, Gate, Outcome, Report};

pub(super) struct Caller<'a> {
    throttle: &'a Throttle,
    pass: ThrottlePass,
    cost: u64,
    deadline: Option<u64>,
}

impl<'a> Caller<'a> {
    pub(super) fn of(throttle: &'a Throttle) -> Self {
        Self {
            throttle,
            pass: ThrottlePass::default(),
            cost: 1,
            deadline: None,
        }
    }

    pub(super) fn costing(self, cost: u64) -> Self {
        Self { cost, ..self }
    }

    pub(super) fn until(self, deadline: u64) -> Self {
        let deadline = Some(deadline);
        Self { deadline, ..self }
    }

    pub(super) fn ask(&mut self, now: u64) -> Admission {
        let (clock, waker) = (clock_at(now), || Waker::noop().clone());
        let ask = Ask::new(&clock, &waker)
            .with_cost(self.cost)
            .with_time_left(self.deadline.map(|deadline| ms(deadline - now)));
        self.throttle.admit(&mut self.pass, &ask)
    }

    #[track_caller]
    pub(super) fn goes(mut self, now: u64) -> Self {
        assert_eq!(self.ask(now), Admission::Go);
        self
    }

    #[track_caller]
    pub(super) fn waits(mut self, now: u64) -> Self {
        let admission = self.ask(now);
        assert!(
            matches!(admission, Admission::Queue { .. }),
            "{admission:?}"
        );
        self
    }

    pub(super) fn ends(mut self, outcome: Outcome, now: u64) -> Self {
        let clock = clock_at(now);
        self.throttle
            .end(&mut self.pass, &Report::new(outcome, Some(&clock)));
        self
    }

    pub(super) fn leaves(mut self) {
        self.throttle.leave(&mut self.pass);
    }
}

/// Counts how often its wakers are woken.
#[derive(Default)]
pub(super) struct Bell(AtomicUsize);

impl Bell {
    pub(super) fn with_waker() -> (Arc<Self>, Waker) {
        let bell = Arc::new(Self::default());
        (Arc::clone(&bell), bell.into())
    }

    pub(super) fn rings(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Relaxed);
    }
}

pub(super) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(super) fn clock_at(now: u64) -> ManualClock {
    let clock = ManualClock::new();
    clock.advance(ms(now));
    clock
}

#[track_caller]
pub(super) fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}
