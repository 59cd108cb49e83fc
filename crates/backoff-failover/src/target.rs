//! Something that can be called, with its gates.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use backoff_core::Gate;
use backoff_core::gate::Gates;
use backoff_throttle::Throttle;

use crate::breaker::Breaker;
use crate::rest::Rest;

/// A model, provider, key or region, with its own [`Breaker`] and [`Throttle`].
///
/// It dereferences to its `T`, which holds whatever a call needs, such as a URL and a key. Its
/// `Debug` leaves that out.
pub struct Target<T> {
    value: T,
    pub(crate) gates: TargetGates,
}

/// All of a target but its value: its gates, and its name and rank.
#[derive(Debug)]
pub(crate) struct TargetGates {
    pub(crate) name: Arc<str>,
    /// Its place in its failover's list.
    pub(crate) place: usize,
    pub(crate) rank: Option<usize>,
    pub(crate) breaker: Arc<Breaker>,
    pub(crate) throttle: Arc<Throttle>,
    pub(crate) rest: Arc<Rest>,
    /// The user's own gates, and once the target is in a `Failover`, the three above.
    pub(crate) all: Gates<'static>,
    /// The number of the turn at which it was last chosen.
    pub(crate) last_turn: AtomicU64,
}

impl<T> Target<T> {
    /// A target with a default breaker and throttle. `name` stands for it in errors and logs.
    #[must_use]
    pub fn new(name: impl Into<Arc<str>>, value: T) -> Self {
        let name = name.into();
        let gates = TargetGates {
            rest: Arc::new(Rest::new(Arc::clone(&name))),
            name,
            place: 0,
            rank: None,
            breaker: Arc::default(),
            throttle: Arc::default(),
            all: Gates::new(),
            last_turn: AtomicU64::new(0),
        };
        Self { value, gates }
    }

    /// The lowest rank that is available is called, and targets of one rank share its load. A
    /// target's rank is otherwise its place in the list, from 0.
    #[must_use]
    pub fn with_rank(mut self, rank: usize) -> Self {
        self.gates.rank = Some(rank);
        self
    }

    /// Replaces its breaker. Several keys of one provider can share one, in an `Arc`.
    #[must_use]
    pub fn with_breaker(mut self, breaker: impl Into<Arc<Breaker>>) -> Self {
        self.gates.breaker = breaker.into();
        self
    }

    /// Replaces its throttle, as with one that knows its limits or that other calls share.
    #[must_use]
    pub fn with_throttle(mut self, throttle: impl Into<Arc<Throttle>>) -> Self {
        self.gates.throttle = throttle.into();
        self
    }

    /// Adds a gate. A call's retries at this target, and not its first try here, are retries to it.
    #[must_use]
    pub fn with_gate(mut self, gate: impl Gate<Pass: Send> + Send + Sync + 'static) -> Self {
        self.gates.all = self.gates.all.gate(gate);
        self
    }

    /// Its name.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.gates.name
    }

    /// Its breaker.
    #[must_use]
    pub fn breaker(&self) -> &Breaker {
        &self.gates.breaker
    }

    /// Its throttle.
    #[must_use]
    pub fn throttle(&self) -> &Throttle {
        &self.gates.throttle
    }

    /// Whether a [`Blame::Rest`](crate::Blame::Rest) keeps callers from it.
    #[must_use]
    pub fn is_resting(&self) -> bool {
        self.gates.rest.is_resting()
    }

    /// Ends its rest now, as when its key has been replaced.
    pub fn end_rest(&self) {
        self.gates.rest.lift();
    }

    /// Makes it ready for calls, at this place in the list.
    pub(crate) fn placed(mut self, place: usize) -> Self {
        let gates = &mut self.gates;
        gates.place = place;
        gates.rank.get_or_insert(place);
        if let Some(breaker) = Arc::get_mut(&mut gates.breaker) {
            breaker.owner = Some(gates.name.clone());
        }
        let all = Gates::new().gate(gates.breaker.clone());
        let all = all.gate(std::mem::take(&mut gates.all));
        gates.all = (all.gate(gates.throttle.clone()).gate(gates.rest.clone())).detachable();
        self
    }
}

impl TargetGates {
    /// How long until it is taken to be worth an attempt, by its rest and its breaker.
    pub(crate) fn down_for(&self, now: Duration) -> Option<Duration> {
        (self.rest.refuses_for(now)).max(self.breaker.refuses_for(&|| now))
    }
}

impl<T> Deref for Target<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// The value may hold a key.
impl<T> fmt::Debug for Target<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut target = f.debug_struct("Target");
        target.field("name", &self.name()).finish_non_exhaustive()
    }
}
