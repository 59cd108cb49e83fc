//! One member, and a store that says of the others whatever a test wants. Times are milliseconds.

use std::task::Waker;
use std::time::Duration;

use super::super::super::super::Throttle;
use super::super::super::super::line::Waiter;
use super::super::super::super::traffic::Ticket;
use super::super::super::format::{self, Counts, Levels, ORDERS, Orders};
use super::super::super::message::{Digest, Post};
use super::super::super::part::Part;
use super::super::Member;
pub(crate) use crate::caller::ms as at;
use backoff_core::gate::{Outcome, Quota};

pub const ID: u64 = 7;
/// Another member's, which limit nothing.
pub const FREE: Orders = Orders {
    term: 1,
    leader: 9,
    are_last: false,
    slowdowns: 0,
    hold: None,
    paces: [None, None],
    dealt: [0.0, 0.0],
    slots: None,
    are_settled: true,
};

pub const fn paced(pace: f64) -> Orders {
    Orders {
        paces: [Some(pace), None],
        ..FREE
    }
}

/// It is used up, and refills at `pace`.
pub const fn quota(pace: u64) -> Quota {
    let quota = Quota::requests().with_limit(600).with_remaining(0);
    quota.with_full_in(Duration::from_secs(600 / pace))
}

pub fn crowd(members: u64, calling: u64, appetite: u64) -> Levels {
    Levels {
        members,
        calling,
        appetite,
        ..Levels::default()
    }
}

pub fn levels(post: &Post) -> Levels {
    let sums: Vec<u64> = post.levels.iter().copied().map(u64::from).collect();
    Levels::of_others(&sums, &[])
}

pub fn orders(post: &Post) -> Option<Orders> {
    Orders::read(&post.notes.iter().find(|it| it.topic == ORDERS)?.body)
}

pub struct Rig {
    pub member: Member,
    pub others: Levels,
    pub counts: Counts,
    pub epoch: u64,
    pub seat: u64,
    notes: Vec<(u8, u64, String)>,
}

impl Rig {
    pub fn new() -> Self {
        Self::of(Throttle::new(), ID, 1)
    }

    pub fn limited(throttle: Throttle) -> Self {
        Self::of(throttle, ID, 1)
    }

    pub fn of(throttle: Throttle, id: u64, members: u32) -> Self {
        Self {
            member: Member::new(throttle, id, members, Waker::noop().clone()),
            others: Levels::default(),
            counts: Counts::default(),
            epoch: 1,
            seat: 0,
            notes: Vec::new(),
        }
    }

    /// It heard these at 0.
    pub fn following(orders: Orders) -> Self {
        let mut rig = Self::new();
        rig.note(ORDERS, 0, &orders.write());
        rig.exchange(0);
        rig
    }

    /// It took the lead at 0, for a hold that ends at 50.
    pub fn leading() -> Self {
        let mut rig = Self::new();
        rig.throttle().hold_until(at(50));
        rig.exchange(0);
        rig
    }

    pub fn throttle(&self) -> &Throttle {
        self.member.throttle()
    }

    pub fn part<R>(&self, look: impl FnOnce(&Part) -> R) -> R {
        look(self.throttle().lock().part.as_ref().unwrap())
    }

    pub fn leads(&self) -> bool {
        self.member.chain.lead.is_some()
    }

    /// The store has this from now on.
    pub fn note(&mut self, topic: u8, time: u64, body: &str) {
        self.notes.retain(|old| old.0 != topic);
        self.notes.push((topic, time, body.into()));
    }

    pub fn post(&mut self, now: u64) -> Post {
        self.member.post(at(now))
    }

    pub fn exchange(&mut self, now: u64) -> Post {
        let post = self.post(now);
        self.answer(now);
        post
    }

    /// An exchange in which its levels are `own`, whatever its callers do.
    pub fn exchange_as(&mut self, own: Levels, now: u64) {
        self.post(now);
        self.member.posted = Some(own);
        self.answer(now);
    }

    pub fn answer(&mut self, now: u64) {
        let own = self.member.posted.unwrap_or_default().write();
        let sums = own.into_iter().zip(self.others.write());
        let note = |(topic, time, body): &(u8, u64, String)| {
            format::note(*topic, at(*time), body.clone(), at(now))
        };
        let digest = Digest {
            epoch: self.epoch,
            seat: self.seat,
            counts: self.counts.write(),
            levels: sums.map(|(own, others)| u64::from(own + others)).collect(),
            notes: self.notes.iter().map(note).collect(),
        };
        self.member.hear(&digest, at(now));
    }

    /// An attempt begins, whether or not its turn has come.
    pub fn begin(&self, now: u64) -> Ticket {
        self.throttle().change(|it| {
            it.saw(at(now));
            it.take(1, at(now))
        })
    }

    /// An attempt that ends at once.
    pub fn attempt(&self, outcome: Outcome, now: u64) {
        let (throttle, ticket) = (self.throttle(), self.begin(now));
        throttle
            .traffic()
            .end(&ticket, outcome == Outcome::Succeeded);
        throttle.change(|it| it.ended(Some(&ticket), outcome, &mut None, at(now)));
    }

    pub fn call(&self, now: u64) {
        self.attempt(Outcome::Succeeded, now);
    }

    /// A caller joins the line, and stays there.
    pub fn wait(&self, cost: u64) {
        let waiter = Waiter {
            waker: Waker::noop().clone(),
            cost,
            deadline: None,
            is_watched: false,
            due: None,
        };
        self.throttle().change(|it| {
            let place = it.state.line.next_place();
            it.state.line.stand(place, waiter, it.wakers);
        });
    }

    pub fn tell(&self, quota: Quota, now: u64) {
        self.throttle().change(|it| it.hear_quota(&quota, at(now)));
    }
}
