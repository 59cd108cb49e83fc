//! A throttle on virtual time, and callers that a test moves one step at a time.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use backoff_core::options::{Detailed, Gated, With};
use backoff_core::{
    Clock, ManualClock, Policy, Reason, Retrier, Retrying, Stopped, Verdict, retry_on,
};
use backoff_throttle::Throttle;

pub const ONCE: Policy = Policy::DEFAULT.max_attempts(1);
pub const LIMITED: Verdict = Verdict::retry(Reason::RateLimited);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

type Stack<'a> = With<Policy, Gated<&'a Throttle>>;
pub type Outcome = Result<Duration, Stopped<Verdict>>;

#[derive(Default)]
pub struct Scene {
    pub clock: ManualClock,
    pub throttle: Throttle,
}

impl Scene {
    pub fn held_until(until: Duration) -> Self {
        let scene = Self::default();
        scene.throttle.hold_until(until);
        scene
    }

    pub fn one_each(period: Duration) -> Self {
        let (clock, throttle) = (ManualClock::new(), Throttle::new().max_requests(1, period));
        Self { clock, throttle }
    }

    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    /// A throttled call that succeeds at once, with the time of its attempt.
    pub fn call(&self, policy: Policy) -> Call<'_, impl Operation> {
        let clock = self.clock.clone();
        let operation = move |_| std::future::ready(Ok(clock.now()));
        retry_on(self.clock.clone(), policy, operation).throttle(&self.throttle)
    }

    /// Waits for a turn, and begins a call's only attempt.
    pub fn begin(&self) -> InFlight<'_> {
        self.begin_under(ONCE)
    }

    pub fn begin_under(&self, policy: Policy) -> InFlight<'_> {
        let mut retrier = Retrier::on(self.clock.clone(), policy).throttle(&self.throttle);
        self.clock.block_on(retrier.ready()).unwrap();
        InFlight(self, retrier)
    }
}

pub type Answer = std::future::Ready<Result<Duration, Verdict>>;
pub type Call<'a, Op> = Retrying<ManualClock, Op, Answer, Stack<'a>, Detailed<Verdict>>;

pub trait Operation: FnMut(backoff_core::Attempt) -> Answer + 'static {}

impl<F: FnMut(backoff_core::Attempt) -> Answer + 'static> Operation for F {}

pub struct InFlight<'a>(
    &'a Scene,
    Retrier<ManualClock, Verdict, Stack<'a>, Detailed<Verdict>>,
);

impl InFlight<'_> {
    pub fn fail(mut self, verdict: Verdict) {
        self.0.clock.block_on(self.1.wait(verdict)).unwrap_err();
    }
}

/// A future that is polled only when the test says, and counts its wake-ups.
pub struct Task<'a, T = Outcome> {
    future: Pin<Box<dyn Future<Output = T> + 'a>>,
    wakes: Arc<Wakes>,
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl<'a, T> Task<'a, T> {
    /// Polls `future` once, which must leave it waiting.
    #[track_caller]
    pub fn waiting(future: impl Future<Output = T> + 'a) -> Self {
        let (future, wakes) = (Box::pin(future), Arc::default());
        let mut task = Self { future, wakes };
        assert!(task.poll().is_none(), "it did not wait");
        task
    }

    pub fn poll(&mut self) -> Option<T> {
        let waker = Waker::from(Arc::clone(&self.wakes));
        match self.future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => Some(output),
            Poll::Pending => None,
        }
    }

    /// Whether it was woken since this was last asked.
    pub fn was_woken(&self) -> bool {
        self.wakes.0.swap(0, Relaxed) > 0
    }
}
