//! The waiters of one priority, in fair queueing: the tenant that has been served the least cost goes
//! next, and its own callers go in the order they came.
//!
//! A tenant that begins to wait starts at the line's `level`, so it has no credit for its absence.
//! One that has stopped is remembered only until the level has caught up with it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::waiter::{Waiter, weight};

/// Service is counted in this many parts of a unit of cost, since it is divided among tenants.
const PARTS: i128 = 1 << 20;
/// The level follows the least served. So that a stream of new tenants cannot keep it down, it also
/// rises by enough that about this many are remembered for each that waits.
const REMEMBERED: usize = 4;

type Tenant = Option<u64>;
/// A caller's tenant, and its number in the order of coming.
pub(super) type Key = (Tenant, u64);
/// A tenant's service, and among equals the number of the caller with whom it began to wait.
type Rank = (i128, u64, Tenant);

#[derive(Debug, Default)]
pub(super) struct Line {
    pub(super) waiting: BTreeMap<Key, Waiter>,
    /// Each tenant's rank, and how many callers it has here.
    accounts: BTreeMap<Tenant, (Rank, usize)>,
    present: BTreeSet<Rank>,
    absent: BTreeSet<Rank>,
    level: i128,
}

impl Line {
    /// The tenants in the order of their next turns, each with all its callers.
    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = (&Key, &Waiter)> {
        (self.present.iter()).flat_map(|(.., tenant)| self.waiting.range(keys_of(*tenant)))
    }

    /// How many would go before `key`. Zero is exact. Beyond that it takes the places that were given
    /// up to be spread evenly, and every tenant to have callers enough for its share.
    pub(super) fn ahead_of(&self, key @ (tenant, number): Key) -> usize {
        let (rank, callers) = self.account(key);
        let itself = usize::from(self.waiting.contains_key(&key));
        let mut own = self.waiting.range(keys_of(tenant)).map(|(key, _)| key.1);
        let own_ahead = match (own.next(), own.next(), own.next_back()) {
            (Some(head), Some(second), last) if second < number => {
                let length = last.unwrap_or(second).max(number) - head;
                let estimate = (callers - itself) as f64 * (number - head) as f64 / length as f64;
                (estimate.round() as usize).max(2)
            }
            (head, ..) => usize::from(head.is_some_and(|head| head < number)),
        };
        let rivals = self.present.len() - usize::from(callers > 0);
        let rounds = own_ahead + usize::from(self.present.first().is_some_and(|it| *it < rank));
        own_ahead + (rounds.saturating_mul(rivals)).min(self.waiting.len() - callers)
    }

    pub(super) fn insert(&mut self, key: Key, waiter: Waiter) -> Option<Waiter> {
        let replaced = self.waiting.insert(key, waiter);
        if replaced.is_none() {
            let (rank, callers) = self.account(key);
            self.file(rank, callers + 1);
        }
        replaced
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<Waiter> {
        let removed = self.waiting.remove(&key)?;
        if self.waiting.is_empty() {
            *self = Self::default();
        } else {
            let (rank, callers) = self.account(key);
            self.file(rank, callers - 1);
        }
        Some(removed)
    }

    /// Counts a turn, if it was taken while another tenant waits or is remembered.
    pub(super) fn charge(&mut self, key: Key, cost: u64) {
        if self.accounts.keys().any(|tenant| *tenant != key.0) {
            let ((served, ..), _) = self.account(key);
            let least = self.present.first().map_or(served, |it| it.0.min(served));
            self.level = self.level.max(least);
            self.add_service(key, service(cost));
        }
    }

    /// Counts what a turn really cost, in place of its estimate.
    pub(super) fn correct(&mut self, key: Key, estimate: u64, actual: u64) {
        if self.accounts.len() > 1 && self.accounts.contains_key(&key.0) {
            self.add_service(key, service(actual) - service(estimate));
        }
    }

    fn add_service(&mut self, key: Key, service: i128) {
        let ((served, since, tenant), callers) = self.account(key);
        self.file((served + service, since, tenant), callers);
        let sharing = REMEMBERED * self.present.len();
        self.level += service / sharing.max(1) as i128;
        while let Some((.., tenant)) = self.absent.first().filter(|it| it.0 <= self.level) {
            self.accounts.remove(tenant);
            self.absent.pop_first();
        }
    }

    fn account(&self, (tenant, number): Key) -> (Rank, usize) {
        match self.accounts.get(&tenant) {
            Some(((served, ..), 0)) => ((*served, number, tenant), 0),
            Some(account) => *account,
            None => ((self.level, number, tenant), 0),
        }
    }

    /// Replaces a tenant's account.
    fn file(&mut self, rank @ (served, _, tenant): Rank, callers: usize) {
        let old = match callers > 0 || served > self.level {
            true => self.accounts.insert(tenant, (rank, callers)),
            false => self.accounts.remove(&tenant),
        };
        match old {
            Some((old, 1..)) if old == rank && callers > 0 => return,
            Some((old, 1..)) => _ = self.present.remove(&old),
            Some((old, 0)) => _ = self.absent.remove(&old),
            None => {}
        }
        if callers > 0 {
            self.present.insert(rank);
        } else if served > self.level {
            self.absent.insert(rank);
        }
    }
}

const fn keys_of(tenant: Tenant) -> RangeInclusive<Key> {
    (tenant, 0)..=(tenant, u64::MAX)
}

fn service(cost: u64) -> i128 {
    i128::from(weight(cost).max(1)) * PARTS
}
