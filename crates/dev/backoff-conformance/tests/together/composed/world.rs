//! What the calls of one case share: its servers, its gates, its clock and its log.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use backoff_blocking::ManualClock;
use backoff_failover::{Breaker, Failover, Target};
use backoff_tokio::gate::{Admission, Ask, Gate, Gates, Outcome, Report};
use backoff_tokio::{Budget, Clock, Hedge, Policy, Reason, Settings, Throttle, TokioTimer};
use tokio::sync::Semaphore;

use super::loopback::Socket;
use super::server::{KEY, Now, Server};
use super::setup::{Bound, Call, Guard, Medium, Place, Setup};
use crate::log::Log;
use crate::{ms, three_attempts};

/// The schedule of every call, and the whole policy of its `policy_for`.
pub const UNGUARDED: Policy = three_attempts(ms(100));

/// A target's value. Like a real one, it holds a key.
#[derive(Clone)]
pub struct Site {
    pub server: Server,
    pub socket: Option<Arc<Socket>>,
    pub key: &'static str,
    pub throttle: Arc<Throttle>,
    pub breaker: Arc<Breaker>,
}

pub struct World {
    pub setup: Setup,
    pub sites: [Site; 2],
    pub failover: Failover<Site>,
    /// Successes do not refill it, so what it lacks is what was spent.
    pub budget: Arc<Budget>,
    pub counter: Arc<Counter>,
    pub capacity: Arc<Semaphore>,
    pub manual: ManualClock,
    pub log: Log,
    now: Now,
}

impl World {
    pub fn new(setup: Setup) -> Self {
        let manual = ManualClock::new();
        let now: Now = match (setup.medium, manual.clone()) {
            (Medium::Blocking, clock) => Arc::new(move || clock.now()),
            _ => Arc::new(|| TokioTimer.now()),
        };
        let sites = [0, 1].map(|at: usize| {
            let place = &setup.places[at];
            let server = Server::new(place.health, 2 * setup.seed + at as u64, now.clone());
            let listen = || Arc::new(Socket::new(place.health, server.clone()));
            Site {
                socket: (setup.medium == Medium::Loopback).then(listen),
                server,
                key: KEY,
                throttle: Arc::new(throttle(place)),
                breaker: Arc::default(),
            }
        });
        let targets = (["first", "second"].into_iter().zip(&sites)).map(|(name, site)| {
            let target = Target::new(name, site.clone()).with_throttle(site.throttle.clone());
            target.with_breaker(site.breaker.clone())
        });
        Self {
            failover: Failover::new(targets).unwrap(),
            budget: Arc::new(Budget::new(setup.budget, 0.0)),
            counter: Arc::default(),
            capacity: Arc::new(Semaphore::new(setup.capacity)),
            log: Log::default(),
            setup,
            sites,
            manual,
            now,
        }
    }

    pub fn now(&self) -> Duration {
        (self.now)()
    }

    /// A failover's targets have their own throttles and breakers, which are these same ones.
    pub fn gates(&self, call: &Call) -> Gates<'static> {
        let first = Some(&self.sites[0]).filter(|_| !call.form.is_failover());
        let breaker = first.filter(|_| self.setup.has_breaker);
        (Gates::new()
            .gate(self.counter.clone())
            .gate(self.budget.clone()))
        .gate(breaker.map(|site| site.breaker.clone()))
        .gate(first.map(|site| site.throttle.clone()))
    }

    pub fn gates_again(&self, call: &Call) -> Option<Gates<'static>> {
        call.twice.then(|| self.gates(call).detachable())
    }

    pub fn settings(&self, call: &Call, policy: Policy) -> Settings {
        let settings = Settings::new(policy);
        (call.tenant.into_iter().fold(settings, Settings::tenant))
            .priority(call.priority)
            .hedge(call.hedge.map(|delay| Arc::new(Hedge::after(delay))))
            .gate(self.gates(call))
            .policy_for(call.policy_for, UNGUARDED)
            .timeout(call.timeout)
            .attempt_timeout(call.attempt_timeout)
            .cost(call.cost)
            .logged("composed")
    }
}

pub fn policy(call: &Call) -> Policy {
    use Reason::*;
    let policy = match call.bound {
        Bound::Attempts(attempts) => UNGUARDED.max_attempts(attempts),
        Bound::Deadline(deadline) => UNGUARDED.forever().deadline(deadline),
    };
    match call.guard {
        Guard::Nothing | Guard::Request => policy,
        Guard::Only => policy.only_rate_limited(),
        Guard::Except => policy.except(&[Timeout, Network, ServerError, StreamIncomplete]),
    }
}

fn throttle(place: &Place) -> Throttle {
    let mut throttle = Throttle::new();
    for &(requests, period) in &place.max_requests {
        throttle = throttle.max_requests(requests, period);
    }
    if let Some((cost, period)) = place.max_cost {
        throttle = throttle.max_cost(cost, period);
    }
    (place.max_running.into_iter()).fold(throttle, Throttle::max_running)
}

/// A gate of a user's own, which admits everything.
#[derive(Debug, Default)]
pub struct Counter {
    pub admitted: AtomicUsize,
    pub ended: AtomicUsize,
    pub made: AtomicUsize,
    pub retries: AtomicUsize,
}

impl Gate for Counter {
    /// Whether the attempt is a retry.
    type Pass = bool;

    fn admit(&self, is_retry: &mut bool, ask: &Ask<'_>) -> Admission {
        *is_retry = ask.is_retry();
        self.admitted.fetch_add(1, Relaxed);
        Admission::Go
    }

    fn end(&self, is_retry: &mut bool, report: &Report<'_>) {
        self.ended.fetch_add(1, Relaxed);
        if report.outcome() != Outcome::NotMade {
            self.made.fetch_add(1, Relaxed);
            self.retries.fetch_add(usize::from(*is_retry), Relaxed);
        }
    }
}
