//! When the next attempt may begin: the latest of what a hold, the known limits (`windows`), the
//! server's quotas (`quotas`) and its rejections (`law`) allow.
//!
//! It does no I/O and knows nothing of callers. Its clock is the time that it has been told has
//! passed, so one process's throttle and a whole fleet's ledger run the same code.

mod law;
mod news;
mod quotas;
mod windows;

use std::time::Duration;

use law::{FIRST_LAG, Law};
pub(crate) use news::{Acceptance, News, Rejection};
use quotas::Quotas;
pub(crate) use quotas::Reading;
pub(crate) use windows::Windows;

use crate::queue::Want;
use crate::seconds::{after, between, span};
use crate::usage::{Unit, Usage};

/// Until a server has accepted this many, its first rejection is no stray.
const PROVEN: u64 = 8;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub(crate) struct Limiter {
    now: Duration,
    /// The end of a `hold_until`. Nothing lifts it, and the law's time stands still meanwhile.
    hold: Option<Duration>,
    pub(crate) windows: Windows,
    quotas: Quotas,
    /// `None` until there is a rejection or a hold, and again once they are long past.
    law: Option<Law>,
    accepted: u64,
    /// How many other processes are taken to spend as much as this one, while nothing can say.
    #[cfg_attr(feature = "serde", serde(skip))]
    rivals: u64,
}

impl Limiter {
    /// `is_wanted` if somebody was waiting all that time.
    pub(crate) fn advance(&mut self, elapsed: Duration, is_wanted: bool) {
        let unheld = self.now.max(self.hold.unwrap_or_default());
        self.now = self.now.saturating_add(elapsed);
        self.windows.advance(elapsed);
        self.quotas.forget_stale(self.now);
        if let Some(law) = &mut self.law {
            law.advance(between(unheld, self.now), is_wanted);
        }
        if self
            .law
            .take_if(|law| !is_wanted && law.is_quiet())
            .is_some()
        {
            self.hold = None;
        }
    }

    /// How long until an attempt may begin, after `before`, if there is no news meanwhile.
    pub(crate) fn wait(&self, before: Usage, cost: u64, in_flight: u64) -> Duration {
        let law = self.law.as_ref().map(|it| it.wait(before, cost, in_flight));
        self.latest_of(law, before, cost, in_flight)
    }

    /// How long that is likely to be, if attempts are accepted.
    pub(crate) fn forecast(&self, before: Usage, cost: u64, in_flight: u64) -> Duration {
        let law = self.law.as_ref().map(|it| it.forecast(before, cost));
        self.latest_of(law, before, cost, in_flight)
    }

    /// How long a caller waits in order to leave room for others.
    pub(crate) fn spread(&self, before: Usage, want: Want) -> Duration {
        match want.is_spread {
            true => (self.windows).spread(self.weigh(before), self.weigh(Usage::of(want.cost))),
            false => Duration::ZERO,
        }
    }

    /// The part of the wait that nothing could shorten. Only attempts in flight can lift a hint.
    pub(crate) fn sure_wait(&self, cost: u64, in_flight: u64) -> Duration {
        let hint = self.law.as_ref().filter(|_| in_flight == 0);
        let hint = span(hint.and_then(Law::hold).unwrap_or(0.0));
        (self.until(self.hold).saturating_add(hint))
            .max(self.windows.wait(Usage::NONE, self.weigh(Usage::of(cost))))
            .max(self.quota_spent_for(cost))
    }

    /// How long the server has said that a quota is spent for, if that is longer than usual.
    pub(crate) fn quota_spent_for(&self, cost: u64) -> Duration {
        self.until(self.quotas.spent_until(Usage::of(cost)))
    }

    /// How soon a wait may have grown shorter by itself.
    pub(crate) fn recheck(&self) -> Duration {
        let law = self.law.as_ref().and_then(Law::recheck);
        law.map_or(Duration::MAX, |it| {
            self.until(self.hold).saturating_add(span(it))
        })
    }

    /// Counts attempts that began so long ago.
    pub(crate) fn take(&mut self, usage: Usage, ago: Duration) {
        self.windows.take(self.weigh(usage), ago);
        if usage.requests == 0 {
            return;
        }
        self.quotas.take(self.weigh(usage), self.now);
        self.law
            .iter_mut()
            .for_each(|it| it.count(usage, ago.as_secs_f64(), 1.0));
    }

    /// Undoes [`take`](Self::take), since the server never saw them.
    pub(crate) fn give_back(&mut self, usage: Usage, ago: Duration) {
        self.windows.give_back(self.weigh(usage), ago);
        if usage.requests == 0 {
            return;
        }
        self.quotas.give_back(self.weigh(usage));
        self.law
            .iter_mut()
            .for_each(|it| it.count(usage, ago.as_secs_f64(), -1.0));
    }

    /// Attempts must be heard of in the order they were sent, as far as that is known.
    pub(crate) fn hear(&mut self, news: &News) {
        match news {
            News::Accepted(it) => {
                self.accepted = self.accepted.saturating_add(it.usage.requests);
                self.law.iter_mut().for_each(|law| law.accepted(it));
            }
            News::Rejected(rejection) => {
                self.quotas.rejected();
                let held = self.until(self.hold).as_secs_f64();
                self.law(rejection.beside).rejected(rejection, held);
            }
            News::Quota(reading) => self.quotas.hear(reading, self.now),
        }
    }

    pub(crate) fn hold_for(&mut self, wait: Duration) {
        let until = Some(self.now.saturating_add(wait));
        if until > self.hold {
            let longer = wait.saturating_sub(self.until(self.hold));
            self.hold = until;
            self.law(0).close(longer.as_secs_f64());
        }
    }

    /// When the latest hold ends or ended, on a clock that reads `now`.
    pub(crate) fn held_until(&self, now: Duration) -> Option<Duration> {
        let imposed = self.hold.map(|end| match end.checked_sub(self.now) {
            Some(left) => now.saturating_add(left),
            None => now.saturating_sub(self.now - end),
        });
        let hint = self.law.as_ref().and_then(Law::hold);
        imposed.max(hint.map(|left| after(now.saturating_add(self.until(self.hold)), left)))
    }

    /// The least of what is known, told and learned, in that unit a second.
    pub(crate) fn pace(&self, unit: Unit, is_wanted: bool) -> Option<f64> {
        let learned = self.law.as_ref().and_then(|it| it.pace(unit, is_wanted));
        let paces = [self.windows.pace(unit), self.quotas.pace(unit), learned];
        paces.into_iter().flatten().reduce(f64::min)
    }

    /// The limit on attempts in flight that the law has found, if it has.
    pub(crate) fn most_in_flight(&self) -> Option<u64> {
        self.law.as_ref().and_then(Law::most_in_flight)
    }

    /// How often the law has cut its pace. What an attempt meets says little of a later pace.
    pub(crate) fn cuts(&self) -> u32 {
        self.law.as_ref().map_or(0, Law::cuts)
    }

    /// How long a rejection may take to come back.
    pub(crate) fn lag(&self) -> Duration {
        span(self.law.as_ref().map_or(FIRST_LAG, Law::lag))
    }

    /// Whether it has heard of a rejection or a hold, and not yet forgotten that.
    pub(crate) const fn has_law(&self) -> bool {
        self.law.is_some()
    }

    /// The server has accepted at least so many, though it was not told of them.
    pub(crate) fn count_accepted(&mut self, attempts: u64) {
        self.accepted = self.accepted.max(attempts);
    }

    /// Whether attempts go one at a time, until one is accepted.
    pub(crate) fn is_probing(&self) -> bool {
        self.law.as_ref().is_some_and(Law::is_probing)
    }

    /// How long a hold, a hint or a spent quota keeps everybody back.
    pub(crate) fn closed_for(&self) -> Duration {
        (self.until(self.held_until(self.now))).max(self.quota_spent_for(1))
    }

    pub(crate) fn is_closed(&self) -> bool {
        !self.closed_for().is_zero()
    }

    pub(crate) fn longest_period(&self) -> Duration {
        self.windows.periods().max().unwrap_or_default()
    }

    /// While the server accepts nothing, how much longer a call should bear that, if it has `waited`
    /// so far and its policy allows so many `retries`.
    pub(crate) fn patience_left(&self, waited: Duration, retries: u32) -> Option<Duration> {
        let law = self.law.as_ref()?;
        law.patience_left(waited.as_secs_f64(), retries).map(span)
    }

    /// Whether only known limits can hold anybody back.
    pub(crate) fn is_idle(&self) -> bool {
        self.law.is_none() && self.quotas.is_empty()
    }

    /// Whether a new one would do as well.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_idle() && self.windows.is_empty()
    }

    /// From now on it serves one of so many processes, which it takes to be alike.
    pub(crate) fn share_between(&mut self, processes: u64) {
        let (was, rivals) = (self.rivals as f64 + 1.0, processes.saturating_sub(1));
        (self.law.iter_mut()).for_each(|law| law.scale(was / (rivals as f64 + 1.0)));
        self.rivals = rivals;
    }

    /// Takes from `memory` whatever this one has less of. Quotas come again with the next reply.
    pub(crate) fn restore(&mut self, memory: &Self, longest_hold: Duration) {
        self.windows.restore(&memory.windows);
        self.law = self.law.take().or_else(|| memory.law.clone());
        if memory.hold > Some(memory.now) {
            self.hold_for(memory.until(memory.hold).min(longest_hold));
        }
    }

    /// Goes on from paces that were learned elsewhere.
    pub(crate) fn resume_at(&mut self, pace: Option<f64>, cost_pace: Option<f64>) {
        let paces = pace.or(cost_pace).zip(cost_pace.or(pace));
        self.law = paces.map(|(requests, cost)| Law::at(requests, cost));
    }

    fn latest_of(&self, law: Option<f64>, before: Usage, cost: u64, in_flight: u64) -> Duration {
        let (before, own) = (self.weigh(before), self.weigh(Usage::of(cost)));
        (self
            .until(self.hold)
            .saturating_add(span(law.unwrap_or(0.0))))
        .max(self.windows.wait(before, own))
        .max(self.until(Some(self.quotas.turn(before, own, in_flight))))
    }

    fn law(&mut self, in_flight: u64) -> &mut Law {
        (self.law).get_or_insert_with(|| Law::new(self.accepted >= PROVEN, in_flight))
    }

    fn weigh(&self, usage: Usage) -> Usage {
        usage.times(self.rivals.saturating_add(1))
    }

    fn until(&self, time: Option<Duration>) -> Duration {
        time.unwrap_or_default().saturating_sub(self.now)
    }
}
