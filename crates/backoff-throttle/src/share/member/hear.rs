//! What a member does with an answer, and without one.

use std::sync::Arc;
use std::time::Duration;

use super::super::super::seconds::between;
use super::super::super::state::Engaged;
use super::super::format::{
    self, Counts, HOLD, Levels, ORDERS, Orders, QUOTAS, REJECTION, Rejection, SUCCESS, WHOLE,
};
use super::super::lead::Handover;
use super::super::message::{Digest, Note};
use super::super::part::Part;
use super::{Member, is_active, spent, with};

/// Orders that are older than this many seconds are given up at a miss.
const PATIENCE: f64 = 0.3;
/// A member's share is at most this many times what it used, or an equal one.
const HEADROOM: f64 = 3.0;
/// A member takes in the others' quotas once it has heard none itself for this many seconds.
const UNTOLD: f64 = 1.0;

impl Member {
    /// Takes in the store's answer to the latest post. Nothing in it can cause a panic.
    pub fn hear(&mut self, digest: &Digest, now: Duration) {
        let Some(own) = self.posted.take() else {
            return;
        };
        // Its own notes are not in the digest yet.
        let notes = self.unsent_notes(now);
        self.unsent.clear();

        let rejection = rejection(&notes, now).or_else(|| rejection(&digest.notes, now));
        let success = [&notes, &digest.notes].map(|it| Some(format::find(it, SUCCESS, now)?.0));
        let risen = self.fleet.update(digest, &own, now);
        if let Some((at, body)) = format::find(&digest.notes, ORDERS, now) {
            Orders::read(body).inspect(|orders| self.chain.hear(at, *orders, self.id, now));
        }

        let throttle = Arc::clone(&self.throttle);
        with(&throttle, now, |it, part| {
            part.phase = self.fleet.phase();
            self.take_in_hold(it, part, digest, now);
            self.take_in_quotas(it, &digest.notes, now);
            if self.chain.standing(now).is_none() && self.chain.lead.is_none() {
                self.fill_vacancy(it, part, risen, now);
            }
            if let Some(lead) = &mut self.chain.lead {
                let mut fleet = self.fleet.others;
                fleet.calling += own.calling;
                fleet.hungry += own.hungry;
                fleet.running += own.running;
                part.imposed
                    .filter(|until| *until > now)
                    .inspect(|until| lead.hold_until(*until));
                lead.replay(risen, &fleet, rejection, success[0].max(success[1]), now);
            }
            self.chain.give_orders(now);
            self.keep_to_share(it, part, &own, now);
            self.fleet.had_learned = it.state.learner.is_some();
        });
    }

    /// There was no answer. The throttle keeps to an equal share of its known limits, and learns
    /// for itself, from its share of the fleet's pace.
    pub fn miss(&mut self, now: Duration) {
        self.try_at(now);
        self.posted = None;
        self.fleet.miss();
        let standing = self.chain.standing(now);
        if standing.is_none_or(|(at, _)| between(at, now) > PATIENCE) {
            self.go_alone(now);
        }
    }

    pub(super) fn go_alone(&mut self, now: Duration) {
        self.chain.lead = None;
        let members = self.fleet.others.members + 1;
        let throttle = Arc::clone(&self.throttle);
        with(&throttle, now, |it, part| {
            let head = it.state.line.head_cost();
            self.stop_following(it, part, now);
            part.share = 1.0 / members as f64;
            let share = part.share;
            part.each_pacer(head.unwrap_or(0), |pacer, wanted| {
                pacer.accrue(wanted, now);
                pacer.set_share(share);
            });
            for (known, wanted) in part.known.iter_mut().zip([1, head.unwrap_or(0)]) {
                known.iter_mut().for_each(|known| known.lose_touch(wanted));
            }
            part.slots
                .set_limit(it.limits.running.map(|limit| limit as u64), |_| 1);
            part.slots.go_alone(members);
            self.fleet.had_learned = it.state.learner.is_some();
        });
    }

    fn stop_following(&self, it: &mut Engaged<'_>, part: &mut Part, now: Duration) {
        if part.led.take().is_none() {
            return;
        }
        // What it was free to use, but was not using, was the others' too.
        let equal = 1.0 / (self.fleet.others.calling + 1) as f64;
        let share = if it.state.line.len() > 0 {
            part.share
        } else {
            part.share.min(equal)
        };
        let legacy = self.chain.legacy(now).unwrap_or_default();
        legacy.scaled(share).give_to(it, part.phase, now);
        if let Some(until) = part.imposed.filter(|until| *until > now) {
            it.hold_until(until);
        }
    }

    fn take_in_hold(
        &mut self,
        it: &mut Engaged<'_>,
        part: &mut Part,
        digest: &Digest,
        now: Duration,
    ) {
        let seen = &mut self.seen[usize::from(HOLD)];
        match format::find(&digest.notes, HOLD, now) {
            Some((until, tag)) if tag != seen && Some(until) > part.imposed && until > now => {
                *seen = tag.into();
                part.imposed = Some(until);
                it.hold_until(until);
            }
            Some(_) => {}
            // The store has lost it.
            None => part.news.hold = true,
        }
    }

    fn take_in_quotas(&mut self, it: &mut Engaged<'_>, notes: &[Note], now: Duration) {
        it.state.told.share_with(self.fleet.others.calling as f64);
        if self.told.is_some_and(|told| between(told, now) < UNTOLD) {
            return;
        }
        for topic in QUOTAS {
            let seen = &mut self.seen[usize::from(topic)];
            let note = format::find(notes, topic, now);
            if let Some((at, body)) =
                note.filter(|(at, body)| body != seen && Some(*at) > self.told)
            {
                *seen = body.into();
                format::read_quota(body).inspect(|quota| it.state.told.hear(quota, it.traffic, at));
            }
        }
    }

    /// Nobody leads. It does so itself if there is something to learn.
    fn fill_vacancy(
        &mut self,
        it: &mut Engaged<'_>,
        part: &mut Part,
        risen: Counts,
        now: Duration,
    ) {
        if self.fleet.has_missed {
            return self.stop_following(it, part, now);
        }
        let learner = it.state.learner.as_ref().filter(|it| !it.is_quiet(now));
        let own = learner.map(|it| Handover {
            paces: [it.pace(), it.cost_pace()],
            hold: it.held_until(),
            // Members that were alone split the limit unevenly, so one's part says little of the whole.
            is_guess: self.fleet.had_learned,
        });
        let legacy = self.chain.legacy(now).filter(|_| is_active(it, part, now));
        let from = match (own, legacy) {
            (Some(own), _) if self.fleet.had_learned => {
                own.scaled((self.fleet.others.calling + 1) as f64)
            }
            (_, Some(legacy)) => legacy,
            // The rejection that it has just learned from is about to be replayed.
            (Some(_), None) if risen.rejections > 0 || part.imposed > Some(now) => {
                Handover::default()
            }
            (Some(own), None) => own,
            (None, None) => return,
        };
        let successes = Counts::between(&[], &self.fleet.counts).successes;
        self.chain.take_the_lead(
            self.id,
            from,
            successes.saturating_sub(risen.successes),
            now,
        );
    }

    /// Every member may go as fast as the hungriest, and those that do not leave the rest to them.
    fn keep_to_share(
        &mut self,
        it: &mut Engaged<'_>,
        part: &mut Part,
        own: &Levels,
        now: Duration,
    ) {
        let (others, head) = (&self.fleet.others, it.state.line.head_cost());
        let members = others.members + 1;
        // Those that are not calling could all begin at once.
        let rivals = if own.calling > 0 {
            others.appetite
        } else {
            others.members.saturating_mul(WHOLE)
        };
        let most = WHOLE as f64 / (rivals as f64 + WHOLE as f64);
        // Nor may those that used little, such as after a hint, all take the most at once.
        let earned = HEADROOM * most * own.appetite as f64 / WHOLE as f64;
        let share = earned.max(1.0 / (others.calling + 1) as f64).min(most);
        self.reach = share / most;
        part.share = share;
        part.each_pacer(head.unwrap_or(0), |pacer, wanted| {
            pacer.accrue(wanted, now);
            pacer.set_share(share);
        });

        // An idle member keeps the last orders, so that its first calls do not burst.
        let kept = self
            .chain
            .latest()
            .filter(|_| !self.fleet.has_missed && self.chain.legacy(now).is_some());
        let orders = self.chain.standing(now).or(kept);
        match orders {
            Some((at, orders)) => {
                it.state.learner = None;
                if part.follow(at, orders, head, now) {
                    it.wake_watched();
                }
            }
            None => self.stop_following(it, part, now),
        }
        let pacer = part.led.as_mut().and_then(|led| led.pacers[0].as_mut());
        if let Some((pacer, place)) = pacer.zip(self.fleet.place_in_line(own)) {
            pacer.fall_in(place);
        }

        let (own_spent, is_settled) = (spent(it, part, now), now >= self.fleet.settles);
        for (unit, known) in part.known.iter_mut().enumerate() {
            let (spent, wanted) = (
                own_spent[unit] + others.spent[unit],
                [1, head.unwrap_or(0)][unit],
            );
            known
                .iter_mut()
                .for_each(|it| it.hear(spent, is_settled.then_some(members), wanted, now));
        }
        let learned = orders.and_then(|(_, orders)| orders.slots);
        let limit = learned
            .into_iter()
            .chain(it.limits.running.map(|limit| limit as u64))
            .min();
        part.slots
            .set_limit(limit, |limit| limit / (others.calling + 1));
        match self.fleet.has_missed {
            true => part.slots.go_alone(members),
            false => part.slots.hear(others.claimed, now),
        }
    }
}

fn rejection(notes: &[Note], now: Duration) -> Option<(Duration, Rejection)> {
    let (at, body) = format::find(notes, REJECTION, now)?;
    Some((at, Rejection::read(body)?))
}

#[cfg(test)]
mod tests;
