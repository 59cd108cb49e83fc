//! A shared throttle, as the code that talks to a store sees it.

use std::fmt::Debug;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use backoff_core::Clock;

use super::entry::{Demand, Entry, Grant};
use super::membership::Membership;
use super::store::{Checkpoint, Log, Store};
use crate::Throttle;
use crate::state::{Engaged, State};
use crate::usage::Usage;

/// The process whose entry ends each run of this many makes a checkpoint.
const CHECKPOINT: u64 = 8;

/// What a shared throttle keeps from being dropped.
pub(crate) type KeepAlive = Arc<dyn Debug + Send + Sync + std::panic::RefUnwindSafe>;

/// One process's part in one shared throttle.
///
/// It does no I/O. When it is [`due`](Self::due), [`exchange`] it with the store. All its times are on
/// the callers' clock.
#[derive(Debug)]
pub struct Member(Throttle);

/// Appends each member's entry under its name, and has it hear the answer.
pub fn exchange<'a>(store: &mut impl Store, members: &[(&'a str, &Member)], clock: &dyn Clock) {
    let entry = |(name, member): &(&'a str, &Member)| (*name, member.entry(clock.now()));
    let logs = store.append(&members.iter().map(entry).collect::<Vec<_>>());
    let mut checkpoints = Vec::new();
    for ((name, member), log) in members.iter().zip(logs) {
        match log {
            Ok(log) => checkpoints.extend(member.hear(log, clock.now()).map(|it| (name, it))),
            Err(_) => member.miss(),
        }
    }
    (checkpoints.into_iter()).for_each(|(name, it)| store.checkpoint(name, it));
}

impl Member {
    /// An exchange that takes longer is as good as one that failed.
    pub const PATIENCE: Duration = super::entry::PATIENCE;

    /// Shares `throttle`, whose limits are then the whole fleet's.
    ///
    /// No other process may have this `id`. Without the store, it takes itself to be one of at least
    /// so many `processes`. `bell` is woken when it becomes due sooner than it said.
    #[must_use]
    pub fn new(throttle: Throttle, id: u64, processes: u32, bell: Waker) -> Self {
        let mut membership = Membership::default();
        (membership.id, membership.processes, membership.bell) = (id, processes.into(), Some(bell));
        throttle.change(|it| {
            (membership.built, it.state.changed_limits) = (it.limits, None);
            it.state.fleet = Some(Box::new(membership));
        });
        Self(throttle)
    }

    /// A handle for callers, which keeps `link` for as long as it or any of its attempts lives.
    pub fn throttle(
        &self,
        link: impl Debug + Send + Sync + std::panic::RefUnwindSafe + 'static,
    ) -> Throttle {
        let mut throttle = self.0.handle();
        throttle.fleet = Some(Arc::new(link));
        throttle
    }

    /// Adds the known limits of `other`, each in place of any for the same period.
    pub fn add_limits(&self, other: &Throttle) {
        self.0.change(|it| {
            for fleet in it.state.fleet.iter_mut() {
                let built = other.limits.over(&fleet.built);
                // Naming the same limits again does not undo a live change.
                if std::mem::replace(&mut fleet.built, built) != built {
                    (it.state.changed_limits.iter_mut()).for_each(|it| *it = other.limits.over(it));
                }
                it.limits = it.state.changed_limits.unwrap_or(fleet.built);
            }
        });
    }

    /// When it next needs an exchange, if it does.
    #[must_use]
    pub fn due(&self) -> Option<Duration> {
        self.0.change(|it| {
            let due = it.exchange_due();
            it.state.fleet.iter_mut().for_each(|it| it.rung_for = due);
            due
        })
    }

    /// Whether it has nothing to report or enforce, so that a new one would do as well.
    #[must_use]
    pub fn is_blank(&self, now: Duration) -> bool {
        let is_alone = (self.0).change(|it| it.state.fleet.as_ref().is_some_and(|it| it.is_alone));
        (is_alone || self.due().is_none()) && self.0.is_blank(now)
    }

    /// Makes its next entry its last, which gives up all that it holds.
    pub fn leave(&self) {
        self.0.change(|it| {
            it.state
                .fleet
                .iter_mut()
                .for_each(|it| it.is_leaving = true)
        });
    }

    /// Begins an exchange, which [`hear`](Self::hear) or [`miss`](Self::miss) must end.
    #[must_use]
    pub fn entry(&self, now: Duration) -> Entry {
        self.0.change(|it| {
            it.saw(now);
            let State {
                queue,
                limiter,
                fleet,
                changed_limits,
                ..
            } = &mut *it.state;
            let head = queue.head().unwrap_or_default();
            let mut entry = Entry {
                change: fleet.as_ref().and_then(|it| it.change(*changed_limits)),
                demand: Demand {
                    in_flight: it.traffic.in_flight(),
                    waiting: queue.len() as u64,
                    first: head.cost,
                    is_spread: head.is_spread,
                    ..Demand::default()
                },
                ..Entry::default()
            };
            (fleet.iter_mut()).for_each(|it| it.write(&mut entry, limiter, queue.usage()));
            entry
        })
    }

    /// Takes in the log that ends with its entry. Returns a checkpoint, if it is its turn to make one.
    pub fn hear(&self, log: Log, now: Duration) -> Option<Checkpoint> {
        let (mut head, count, mut grant) = (log.checkpoint, log.entries.len(), Grant::default());
        for (index, (at, entry)) in log.entries.iter().enumerate() {
            grant = head.ledger.apply(*at, entry, index + 1 == count);
        }
        head.position = head.position.saturating_add(count as u64);
        self.0.change(|it| {
            it.saw(now);
            for fleet in it.state.fleet.iter_mut() {
                let changed = &mut it.state.changed_limits;
                fleet.hear_change(changed, head.ledger.change_of(&fleet.built));
                it.limits = changed.unwrap_or(fleet.built);
            }
            it.telling_of_delay(|State { fleet, limiter, .. }| {
                if let Some(fleet) = fleet {
                    fleet.hear(limiter, &head, grant);
                }
            });
            it.saw(now);
        });
        (head.position % CHECKPOINT == 0).then_some(head)
    }

    /// Its entry may not have reached the store. It goes on alone until one does.
    pub fn miss(&self) {
        self.0.change(|it| {
            let State { fleet, limiter, .. } = &mut *it.state;
            fleet.iter_mut().for_each(|it| it.miss(limiter));
        });
    }
}

impl Engaged<'_> {
    /// Notes whether the head of the queue waits for the store, and rings if an exchange is due sooner.
    pub(crate) fn ring_for_exchange(&mut self) {
        if self.state.fleet.is_none() {
            return;
        }
        // The store cannot give a slot that this process may not fill anyway.
        let in_flight = self.traffic.in_flight();
        let (may_fill, has_slot) = (
            self.slots().is_none_or(|most| in_flight < most),
            self.has_slot(0),
        );
        let State {
            fleet,
            limiter,
            queue,
            latest,
            ..
        } = &mut *self.state;
        for fleet in fleet.iter_mut() {
            let turn = (queue.head()).and_then(|it| fleet.turn(limiter, Usage::NONE, it.cost));
            let needs = may_fill && turn.is_some_and(|turn| turn == Duration::MAX || !has_slot);
            let since = fleet.lease.ask_at(has_slot).max(*latest);
            fleet.needed_since = needs.then(|| fleet.needed_since.unwrap_or(since).min(since));
        }
        let due = self.exchange_due();
        for fleet in self.state.fleet.iter_mut() {
            if due.is_some_and(|due| fleet.rung_for.is_none_or(|rung| due < rung)) {
                fleet.rung_for = due;
                self.wakers.add(fleet.bell.clone());
            }
        }
    }

    fn exchange_due(&self) -> Option<Duration> {
        let State {
            fleet,
            limiter,
            unsettled,
            ..
        } = &*self.state;
        // The whole fleet waits to hear how a probe fared.
        let settles = unsettled
            .due(limiter.lag())
            .filter(|_| limiter.is_probing());
        fleet.as_ref()?.due(self.traffic.in_flight(), settles)
    }
}
