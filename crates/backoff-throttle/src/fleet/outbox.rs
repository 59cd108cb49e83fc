//! What a process has yet to tell the fleet.

use std::time::Duration;

use super::entry::{Entry, millis};
use crate::limiter::{Limiter, News};
use crate::usage::Usage;

/// Attempts that begin within this of each other are reported together, at the later time.
const GRAIN: Duration = Duration::from_millis(5);
/// The most news in an entry. Past this many spendings, they are reported more coarsely.
const MOST: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Outbox {
    /// Each in order of time.
    pub(super) spent: Vec<(Duration, Usage)>,
    returned: Vec<(Duration, Usage)>,
    pub(super) news: Vec<News>,
    pub(super) memory: Option<Box<Limiter>>,
    /// What was spent and remembered in the entry that is under way.
    unconfirmed: (Vec<(Duration, Usage)>, Option<Box<Limiter>>),
    /// Whether it should not wait for the lease to end.
    pub(super) is_urgent: bool,
    /// Whether somebody relies on the copy of the fleet's state, which should then be renewed.
    pub(super) is_read: bool,
}

impl Outbox {
    pub(super) fn is_empty(&self) -> bool {
        self.spent.is_empty() && self.returned.is_empty() && self.news.is_empty()
    }

    pub(super) fn spend(&mut self, usage: Usage, now: Duration) {
        let oldest = self.spent.first().map_or(now, |(at, _)| *at);
        let grain = GRAIN.max(now.saturating_sub(oldest) / MOST as u32);
        let is_near = match self.spent[..] {
            [.., (last, _)] if last == now => true,
            [.., (before, _), _] => now.saturating_sub(before) <= grain,
            _ => false,
        };
        let earlier = is_near.then(|| self.spent.pop()).flatten();
        (self.spent).push((now, earlier.map_or(usage, |it| it.1.plus(usage))));
    }

    /// Takes back what was spent `at` that time, which the fleet has heard of unless it `is_unsaid`.
    pub(super) fn give_back(&mut self, usage: Usage, at: Duration, is_unsaid: bool) {
        match self.spent.iter_mut().find(|(until, _)| *until >= at) {
            Some((_, spent)) if is_unsaid => *spent = spent.minus(usage),
            _ if self.returned.len() < MOST => self.returned.push((at, usage)),
            _ => {}
        }
    }

    pub(super) fn note(&mut self, news: &News) {
        self.is_urgent |= matches!(news, News::Rejected(_));
        self.news.retain(|old| match (old, news) {
            (News::Quota(old), News::Quota(new)) => !old.quota.is_same_limit(&new.quota),
            _ => true,
        });
        let last = (self.news.iter_mut()).rfind(|it| !matches!(it, News::Quota(_)));
        match (last, news) {
            (Some(News::Accepted(all)), News::Accepted(it)) if all.cuts == it.cuts => all.add(it),
            _ => self.news.push(*news),
        }
        if self.news.len() > MOST {
            self.news.remove(0);
        }
    }

    pub(super) fn was_delivered(&mut self) {
        self.unconfirmed = Default::default();
    }

    /// The entry may have arrived all the same, but counting it twice is the safe mistake.
    pub(super) fn was_lost(&mut self) {
        let (spent, memory) = std::mem::take(&mut self.unconfirmed);
        self.spent.splice(..0, spent);
        self.memory = self.memory.take().or(memory);
    }

    pub(super) fn empty_into(&mut self, entry: &mut Entry, now: Duration) {
        let all = std::mem::take(self);
        self.unconfirmed = (all.spent.clone(), all.memory.clone());
        let ago = |(at, usage): (Duration, Usage)| (millis(now.saturating_sub(at)), usage);
        entry.spent = all.spent.into_iter().map(ago).collect();
        entry.returned = all.returned.into_iter().map(ago).collect();
        (entry.news, entry.memory) = (all.news, all.memory);
    }
}
