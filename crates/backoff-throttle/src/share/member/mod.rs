//! One process's side of the exchange.

mod hear;
mod view;

use std::f64::consts::TAU;
use std::format;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::super::Throttle;
use super::super::seconds::between;
use super::super::state::Engaged;
use super::chain::Chain;
use super::format::{self, HOLD, Levels, ORDERS, QUOTAS, REJECTION, SEATS, SUCCESS, WHOLE};
use super::message::{Note, Post};
use super::part::Part;
use super::slots::Demand;
use view::View;

/// Between posts. There may also be one early post in each, with news.
const INTERVAL: Duration = Duration::from_millis(100);
/// Between the leader's, since all news goes through it.
const LEADING: Duration = Duration::from_millis(25);
/// The seconds after its last call for which a member is active.
const ACTIVE: f64 = 30.0;
/// Ids are cut to this, so that they are exact in a note.
const IDS: u64 = 1 << 48;

/// A [`Throttle`] that is shared through a store, and this process's side of the exchange.
///
/// It does no I/O. When it is [`due`](Self::due), send its [`post`](Self::post), and then call
/// [`hear`](Self::hear) with the answer, or [`miss`](Self::miss) if none came within a second.
/// After a miss, try the store again within another. Every `now` is on the callers' clock.
#[derive(Debug)]
pub struct Member {
    throttle: Arc<Throttle>,
    id: u64,
    sequence: u64,
    /// The latest exchange that was tried, and the latest that was early.
    tried: Option<Duration>,
    early: Option<Duration>,
    /// The notes that the store has not acknowledged: topic, time and body.
    unsent: Vec<(u8, Duration, String)>,
    /// The levels of the post that is on its way.
    posted: Option<Levels>,
    /// By topic, the hold and the quotas that are already taken in.
    seen: [String; 8],
    /// When this process last heard a quota from the server itself.
    told: Option<Duration>,
    /// Its share, as a part of a hungry member's.
    reach: f64,
    fleet: View,
    chain: Chain,
}

impl Member {
    /// Makes `throttle` a member. Its known limits are those of the whole fleet.
    ///
    /// `id` must be random. `members` is how many to assume until the store has said. `bell` is
    /// woken, with no lock held, when a post may have become due early.
    #[must_use]
    pub fn new(throttle: Throttle, id: u64, members: u32, bell: Waker) -> Self {
        let (id, members) = (id % IDS, u64::from(members.max(1)));
        throttle.change(|it| {
            let part = Part::new(id, 1.0 / members as f64, it.limits, bell);
            it.state.part = Some(Box::new(part));
        });
        let mut fleet = View::default();
        fleet.others.members = members - 1;
        Self {
            throttle: Arc::new(throttle),
            id,
            sequence: 0,
            tried: None,
            early: None,
            unsent: Vec::new(),
            posted: None,
            seen: Default::default(),
            told: None,
            reach: 1.0,
            fleet,
            chain: Chain::default(),
        }
    }

    /// The throttle, for callers.
    #[must_use]
    pub const fn throttle(&self) -> &Arc<Throttle> {
        &self.throttle
    }

    /// When the next post is due. `None` while the throttle has had no caller for half a minute:
    /// then a post only serves to hear of the others' holds, and may be as rare as suits the store.
    #[must_use]
    pub fn due(&self, now: Duration) -> Option<Duration> {
        let Some(tried) = self.tried else {
            return Some(now);
        };
        let (is_urgent, is_active) =
            self.with(|it, part| (part.news.is_urgent, is_active(it, part, now)));
        if is_urgent && self.may_be_early(now) {
            return Some(now);
        }
        let interval = if self.chain.lead.is_some() {
            LEADING
        } else {
            INTERVAL
        };
        let has_work = is_urgent || self.chain.lead.is_some() || !self.unsent.is_empty();
        (is_active || has_work).then(|| tried.saturating_add(interval))
    }

    /// Whether a new member would do as well, so that one which nobody uses can be dropped.
    #[must_use]
    pub fn is_spent(&self, now: Duration) -> bool {
        self.due(now).is_none()
            && self.with(|it, part| it.state.is_spent(now) && part.held_until() <= Some(now))
    }

    /// What to send to the store. Its size does not depend on the fleet, or on the calls.
    pub fn post(&mut self, now: Duration) -> Post {
        self.try_at(now);
        self.sequence += 1;
        let throttle = Arc::clone(&self.throttle);
        let (counts, levels) = with(&throttle, now, |it, part| {
            self.take_news(part, now);
            (part.counts, self.levels(it, part, now))
        });
        self.posted = Some(levels);
        let mut notes = self.unsent_notes(now);
        let own_orders = self.chain.latest().filter(|(_, it)| it.leader == self.id);
        if let Some((at, orders)) =
            own_orders.filter(|(at, _)| now.saturating_sub(*at) <= 5 * INTERVAL)
        {
            notes.push(format::note(ORDERS, at, orders.write(), now));
        }
        Post {
            member: self.id,
            sequence: self.sequence,
            counts: counts.write(),
            levels: levels.write(),
            notes,
        }
    }

    /// The last post, which hands this process's share and any lead to the others at once. The
    /// throttle goes on alone, and its next attempt rings the bell.
    pub fn leave(&mut self, now: Duration) -> Post {
        self.chain.step_down();
        let mut post = self.post(now);
        let running = self.throttle.running() as u64;
        let levels = Levels {
            claimed: running,
            spent: self.posted.unwrap_or_default().spent,
            ..Levels::default()
        };
        post.levels = levels.write();
        self.go_alone(now);
        with(&self.throttle, now, |_, part| part.forget_calls());
        post
    }

    fn may_be_early(&self, now: Duration) -> bool {
        self.early
            .is_none_or(|early| now.saturating_sub(early) >= INTERVAL)
    }

    fn try_at(&mut self, now: Duration) {
        if self.may_be_early(now) && self.with(|_, part| part.news.is_urgent) {
            self.early = Some(now);
        }
        self.tried = Some(now);
    }

    fn take_news(&mut self, part: &mut Part, now: Duration) {
        let (news, tag) = (std::mem::take(&mut part.news), self.id ^ self.sequence);
        let hold = part.imposed.filter(|until| news.hold && *until > now);
        let hold = hold.map(|until| (HOLD, until, format!("{tag}")));
        let rejection = news
            .rejection
            .map(|(at, it)| (REJECTION, at.min(now), it.write()));
        let quotas = news
            .quotas
            .into_iter()
            .zip(QUOTAS)
            .filter_map(|(quota, topic)| {
                let (at, quota) = quota?;
                self.told = self.told.max(Some(at));
                Some((topic, at.min(now), format::write_quota(&quota, tag)))
            });
        let success = news.success.map(|at| (SUCCESS, at.min(now), String::new()));
        for note in quotas.chain(hold).chain(rejection).chain(success) {
            self.seen[usize::from(note.0)].clone_from(&note.2);
            self.unsent.retain(|old| old.0 != note.0);
            self.unsent.push(note);
        }
    }

    fn unsent_notes(&self, now: Duration) -> Vec<Note> {
        let note = |(topic, at, body): &(u8, Duration, String)| {
            format::note(*topic, *at, body.clone(), now)
        };
        self.unsent.iter().map(note).collect()
    }

    fn levels(&self, it: &Engaged<'_>, part: &mut Part, now: Duration) -> Levels {
        let demand = Demand {
            running: it.traffic.running() as u64,
            waiting: it.state.line.len() as u64,
        };
        let is_calling = demand.running + demand.waiting > 0 || part.is_calling(now);
        let mut appetite: Option<f64> = None;
        part.each_pacer(it.state.line.head_cost().unwrap_or(0), |pacer, wanted| {
            pacer.accrue(wanted, now);
            appetite = Some(pacer.appetite().max(appetite.unwrap_or(0.0)));
        });
        // A late timer costs a little, even when callers wait all the time.
        let is_hungry = demand.waiting > 0 && appetite.is_none_or(|it| it > 0.75);
        let appetite = appetite
            .map(|it| it * self.reach)
            .filter(|_| !is_hungry)
            .unwrap_or(is_calling.into());
        let is_full = appetite > 0.999;
        let pacer = part.led.as_ref().and_then(|led| led.pacers[0].as_ref());
        let angle = TAU * pacer.map_or(0.0, |pacer| pacer.drift(self.fleet.place()));
        let drift = [angle.cos(), angle.sin()]
            .map(|it| u64::from(is_full) * ((1.0 + it) * WHOLE as f64) as u64);
        let (claimed, is_short) = part.slots.claim(demand, &self.fleet.others, now);
        Levels {
            members: 1,
            calling: is_calling.into(),
            appetite: (appetite * WHOLE as f64).round() as u64,
            hungry: is_hungry.into(),
            running: demand.running,
            claimed,
            short: is_short.into(),
            spent: spent(it, part, now),
            full_seats: u128::from(is_full) << (self.fleet.seat % SEATS),
            drift,
        }
    }

    /// Only to look.
    fn with<R: Default>(&self, look: impl FnOnce(&Engaged<'_>, &Part) -> R) -> R {
        (self.throttle).change(|it| {
            it.state
                .part
                .as_deref()
                .map(|part| look(it, part))
                .unwrap_or_default()
        })
    }
}

/// The part is out of the throttle meanwhile, so what is done to that is not taken for news.
fn with<R>(
    throttle: &Throttle,
    now: Duration,
    change: impl FnOnce(&mut Engaged<'_>, &mut Part) -> R,
) -> R {
    throttle.change(|it| {
        it.saw(now);
        let mut part = it
            .state
            .part
            .take()
            .expect("a member's throttle has a part");
        let result = change(it, &mut part);
        it.state.part = Some(part);
        result
    })
}

fn is_active(it: &Engaged<'_>, part: &Part, now: Duration) -> bool {
    let has_callers = it.traffic.running() + it.state.line.len() > 0;
    // The others must go on hearing what it has spent of a known limit.
    let has_spent = it.state.known_spent(now) != [0.0, 0.0];
    has_callers || has_spent || part.last_call.is_some_and(|at| between(at, now) < ACTIVE)
}

fn spent(it: &Engaged<'_>, part: &Part, now: Duration) -> [u64; 2] {
    let spent = it.state.known_spent(now);
    [0, 1].map(|unit| {
        part.known[unit]
            .as_ref()
            .map_or(0, |known| known.level(spent[unit]))
    })
}

#[cfg(test)]
pub(super) mod tests;
