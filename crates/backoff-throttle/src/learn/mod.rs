//! What the server's answers teach: when to hold, and how fast to go.
//!
//! A rejection is put to these questions in turn, and the first that explains it ends the matter.
//!
//! | Question | Asked in | If so |
//! | --- | --- | --- |
//! | Is it about that one call? | here | Nothing |
//! | Was it sent before the latest slowdown? | `hold` | Its hint may lengthen the hold |
//! | Were too many running? | `slots` | Fewer run |
//! | Has nothing been accepted since the last? | here | Hold, and then send one to find out |
//! | Would it have come at any pace? | `doubt` | Bear it, or undo the slowdown |
//! | Was it for its cost? | `sizes` | The `meter` of cost slows, and otherwise that of requests |

mod curve;
mod doubt;
mod floor;
mod hold;
mod meter;
mod rejection;
mod sizes;
mod slots;

use std::time::Duration;

use super::seconds::between;
use super::traffic::{Number, Stamp, Ticket};
use doubt::Doubt;
use hold::Hold;
use meter::{Meter, Scale, Unit};
pub(super) use rejection::Rejection;
use sizes::{Sizes, weight};
use slots::Slots;

/// The seconds without a rejection or a hold after which all is forgotten.
const QUIET: f64 = 60.0;
/// The requests that may be saved up while attempts wait for their cost.
const SAVED_REQUESTS: f64 = 8.0;

#[derive(Debug)]
pub(super) struct Learner {
    hold: Hold,
    requests: Meter,
    costs: Meter,
    slots: Slots,
    doubt: Doubt,
    sizes: Sizes,
    /// Attempts that precede this were sent at a pace that is already given up.
    slowed: Option<Number>,
    /// Attempts that precede this were stamped by an earlier learner, or by none.
    born: Number,
    /// Whether the pace is a guess, that nothing but the first rejections speaks for.
    is_guess: bool,
    /// Whether the next attempt goes alone, to see if the server is back.
    scouts: bool,
    successes: u32,
    rejections: u32,
    /// The seconds that the server refused everything for, the time before and the latest time.
    refusals: (f64, f64),
    /// The seconds that rejections take to come back.
    lag: f64,
    /// When it began, and when the latest rejection came.
    since: Duration,
    troubled: Duration,
}

impl Learner {
    /// One that holds nobody back yet. The next attempt is numbered `born`.
    pub(super) fn new(born: Number, successes: usize, now: Duration) -> Self {
        Self {
            hold: Hold::default(),
            requests: Meter::new(Unit::Request, now),
            costs: Meter::new(Unit::Cost, now),
            slots: Slots::default(),
            doubt: Doubt::new(),
            sizes: Sizes::new(),
            slowed: None,
            born,
            is_guess: false,
            scouts: false,
            successes: u32::try_from(successes).unwrap_or(u32::MAX),
            rejections: 0,
            refusals: (0.0, 0.0),
            lag: 0.0,
            since: now,
            troubled: now,
        }
    }

    /// Goes on from the paces, of requests and of cost, and the hold of another learner.
    pub(super) fn take_over(
        &mut self,
        paces: [Option<f64>; 2],
        hold: Option<Duration>,
        is_guess: bool,
        phase: f64,
        now: Duration,
    ) {
        if paces.iter().any(Option::is_some) {
            self.doubt.inherit();
        }
        let from = hold.filter(|until| *until > now);
        from.inspect(|until| _ = self.hold.extend(*until));
        for (unit, pace) in [Unit::Request, Unit::Cost].into_iter().zip(paces) {
            let (scale, at) = (self.scale(unit), from.unwrap_or(now));
            let meter = if unit == Unit::Cost {
                &mut self.costs
            } else {
                &mut self.requests
            };
            match pace {
                Some(pace) if is_guess => {
                    meter.search(pace.max(meter::FIRST * scale.usual), scale, at)
                }
                Some(pace) => meter.take_over(pace, phase, scale, at),
                None => {}
            }
        }
    }

    /// Comes before [`take`](Self::take) when an attempt is seen late, and callers are waiting.
    pub(super) fn leave_no_slack(&mut self, now: Duration) {
        self.requests.leave_no_slack(self.scale(Unit::Request), now);
        self.costs.leave_no_slack(self.scale(Unit::Cost), now);
    }

    pub(super) fn held_until(&self) -> Option<Duration> {
        self.hold.until()
    }

    /// The end of the hold, as far as the attempts that are running could not lift it.
    pub(super) fn surely_held_until(&self, running: usize) -> Option<Duration> {
        match running {
            0 => self.hold.until(),
            _ => self.hold.imposed(),
        }
    }

    pub(super) fn pace(&self) -> Option<f64> {
        self.requests.pace()
    }

    pub(super) fn cost_pace(&self) -> Option<f64> {
        self.costs.pace()
    }

    pub(super) fn running_limit(&self, now: Duration) -> Option<usize> {
        self.slots.limit(now)
    }

    /// Whether its pace is a measured one, by which waits can be foretold.
    pub(super) fn is_steady(&self) -> bool {
        self.requests.is_steady() || self.costs.is_steady()
    }

    pub(super) fn sets_no_limit(&self, now: Duration) -> bool {
        let is_paced = self.pace().is_some() || self.cost_pace().is_some();
        !is_paced && self.running_limit(now).is_none() && self.hold.until() <= Some(now)
    }

    /// Whether it has been quiet for long enough to be forgotten.
    pub(super) fn is_quiet(&self, now: Duration) -> bool {
        between(
            self.hold.until().unwrap_or_default().max(self.troubled),
            now,
        ) >= QUIET
    }

    /// When an attempt of this cost may join those that are running.
    pub(super) fn turn(&self, cost: u64, running: usize) -> Duration {
        (self.hold.until().unwrap_or_default())
            .max(self.requests.turn(1.0))
            .max(self.costs.turn(self.charge(cost)))
            .max(self.slots.turn(running))
    }

    /// The seconds that `attempts` take to pass.
    pub(super) fn span(&self, attempts: f64) -> f64 {
        let requests = self.requests.span(attempts, self.scale(Unit::Request));
        requests.max(self.costs.span(attempts, self.scale(Unit::Cost)))
    }

    /// Takes the next turn, which must have come.
    pub(super) fn take(&mut self, cost: u64, now: Duration) -> Stamp {
        let stamp = Stamp {
            requests: self.requests.sent(),
            cost: self.costs.sent(),
            charged: self.charge(cost),
            saved_up: self.costs.has_rested(now),
            rejections: self.rejections,
        };
        self.sizes.sent(weight(cost));
        if self.scouts {
            self.doubt.scout();
        }
        self.doubt.sent();
        self.requests.take(1.0, self.scale(Unit::Request), now);
        self.costs.take(stamp.charged, self.scale(Unit::Cost), now);
        if std::mem::take(&mut self.scouts) {
            self.requests.pause(2.0 * self.lag);
        }
        stamp
    }

    pub(super) fn give_back(&mut self, ticket: &Ticket) {
        if let Some(stamp) = self.stamp(ticket) {
            self.requests.give_back(stamp.requests, 1.0);
            self.costs.give_back(stamp.cost, stamp.charged);
        }
    }

    /// Returns whether the hold grew.
    pub(super) fn hold_until(&mut self, until: Duration, next: Number) -> bool {
        let grew = self.hold.impose(until);
        if grew {
            self.slowed = Some(next);
            self.restart();
        }
        grew
    }

    /// Whether a turn that was taken as `number` was taken at a pace that is since given up.
    pub(super) fn has_slowed_since(&self, number: Number) -> bool {
        self.slowed.is_some_and(|slowed| number.precedes(slowed))
    }

    pub(super) fn succeeded(&mut self, ticket: Option<&Ticket>, now: Duration) {
        self.successes = self.successes.saturating_add(1);
        self.doubt.succeeded();
        let Some(ticket) = ticket else { return };
        self.sizes.succeeded(weight(ticket.cost));
        // Those that were rejected meanwhile may have been counted as running.
        let earlier = self.stamp(ticket).map_or(0, |stamp| stamp.rejections);
        let doomed = self.rejections.wrapping_sub(earlier) as usize;
        self.slots.succeeded(ticket.running.saturating_sub(doomed));
        if !self.has_slowed_since(ticket.number) {
            return;
        }
        self.hold.succeeded(ticket.number);
        if self.hold.is_open() {
            self.lift(now);
        }
        if self.is_guess && self.hold.was_false_alarm() && self.hold.imposed() < Some(now) {
            (self.is_guess, self.slowed) = (false, None);
            self.requests.release();
            self.doubt.acquit();
        }
    }

    fn is_settled(&self) -> bool {
        self.requests.is_settled() || self.costs.is_settled()
    }

    fn lift(&mut self, now: Duration) {
        self.hold.lift(now);
        let from = self.hold.until().unwrap_or_default().max(now);
        self.requests.resume(from);
        self.costs.resume(from);
        self.scouts = false;
    }

    fn restart(&mut self) {
        let at = self.hold.until().unwrap_or_default();
        if self.costs.pace().is_some() {
            self.costs.restart(self.scale(Unit::Cost), at);
        }
        if self.costs.pace().is_none() || self.requests.pace().is_some() {
            self.requests.restart(self.scale(Unit::Request), at);
        }
    }

    fn stamp(&self, ticket: &Ticket) -> Option<Stamp> {
        ticket.stamp.filter(|_| !ticket.number.precedes(self.born))
    }

    /// What an attempt must wait for at the pace of cost.
    fn charge(&self, cost: u64) -> f64 {
        if self.is_outsize(cost) {
            0.0
        } else {
            weight(cost)
        }
    }

    fn is_outsize(&self, cost: u64) -> bool {
        let floor = self.costs.floor().filter(|_| self.costs.is_steady());
        self.sizes.is_outsize(cost as f64, floor)
    }

    fn scale(&self, unit: Unit) -> Scale {
        let (usual, bulky, burst) = match unit {
            Unit::Request if self.costs.is_settled() => (1.0, 1.0, SAVED_REQUESTS),
            Unit::Request => (1.0, 1.0, 1.0),
            Unit::Cost => (self.sizes.usual(), self.sizes.bulky(), self.sizes.largest()),
        };
        let lag = self.lag;
        Scale {
            usual,
            bulky,
            burst,
            lag,
        }
    }
}

#[cfg(test)]
mod tests;
