//! One learned pace, in requests or in cost: whose turn has come, as it moves along its [`Curve`].
//! `floor` chooses the curve.

use std::time::Duration;

use super::super::seconds::{after, between};
use super::curve::Curve;

/// A cruise's depth is the change in its floor, within these.
pub(super) const DEPTHS: (f64, f64) = (0.04, 0.3);
/// Attempts a second, when nothing is known.
pub(super) const FIRST: f64 = 4.0;
/// Attempts a second that hold nobody back.
const UNLIMITED: f64 = 1e6;
/// No attempt waits longer for its own turn.
pub(super) const LONGEST_GAP: f64 = 60.0;
/// Timers fire late, by up to 16 ms on Windows. Turns that were missed within this are made up, or
/// the timer's tick would be the fastest pace.
const CATCH_UP: f64 = 0.02;
/// While callers do not use the pace, nobody gains by a faster one, so it grows this much slower.
const LINGER: f64 = 0.25;
/// A cruise's round, in seconds. It doubles each time the floor comes out much the same.
pub(super) const ROUNDS: (f64, f64) = (1.0, 4.0);
/// A round is no longer than this for the sake of a slow pace.
const LONGEST_ROUND: f64 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Request,
    Cost,
}

/// What the rounds of a curve depend on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// What an attempt usually weighs.
    pub(super) usual: f64,
    /// What the attempts weigh that make up most of the total.
    pub(super) bulky: f64,
    /// How much may be saved up for a burst.
    pub(super) burst: f64,
    /// The seconds that a rejection takes to come back.
    pub(super) lag: f64,
}

#[derive(Debug)]
pub(super) struct Meter {
    pub(super) unit: Unit,
    pub(super) curve: Curve,
    /// How far along the curve it is. Time under a hold does not count.
    pub(super) rounds: f64,
    /// `None` if it sets no limit.
    pub(super) pace: Option<f64>,
    /// What could be sent at `at`. It grows at the pace.
    pub(super) level: f64,
    at: Duration,
    /// When a turn was last left unused.
    slack: Option<Duration>,
    /// All that was ever let through, and the part of it that the server did not take.
    sent: f64,
    pub(super) refused: f64,
    pub(super) mark: Mark,
    /// The seconds that the floor was measured over.
    pub(super) measured_over: f64,
    /// The latest floor, which outlives its curve.
    pub(super) measured: Option<f64>,
    /// When the curve began.
    pub(super) began: Duration,
    /// What was accepted along the curve before, and in how many seconds.
    pub(super) spell: (f64, f64),
    /// Whether that floor was much the same as the one before.
    pub(super) agreed: bool,
    /// The length of the server's window, and until when that is believed.
    pub(super) window: Option<(f64, Duration)>,
}

/// The rejection that the next floor is measured from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub(super) at: Duration,
    pub(super) sent: f64,
    pub(super) refused: f64,
    /// What the server had in hand, which was too little for the attempt.
    pub(super) stock: f64,
    /// The seconds since in which nobody called.
    pub(super) lull: f64,
}

impl Mark {
    pub(super) fn new(at: Duration, sent: f64, refused: f64) -> Self {
        Self {
            at,
            sent,
            refused,
            stock: 0.0,
            lull: 0.0,
        }
    }
}

impl Meter {
    /// One that sets no limit, and measures from `now`.
    pub(super) fn new(unit: Unit, now: Duration) -> Self {
        Self {
            unit,
            curve: Curve::Search {
                from: FIRST,
                flat: 0.0,
            },
            rounds: f64::INFINITY,
            pace: None,
            level: 0.0,
            at: now,
            slack: None,
            sent: 0.0,
            refused: 0.0,
            mark: Mark::new(now, 0.0, 0.0),
            measured_over: 0.0,
            measured: None,
            began: now,
            spell: (f64::INFINITY, 0.0),
            agreed: false,
            window: None,
        }
    }

    pub(super) fn pace(&self) -> Option<f64> {
        self.pace
    }

    pub(super) fn floor(&self) -> Option<f64> {
        self.curve.floor()
    }

    pub(super) fn sent(&self) -> f64 {
        self.sent
    }

    pub(super) fn marked_at(&self) -> Duration {
        self.mark.at
    }

    /// Whether the last two floors agreed.
    pub(super) fn is_steady(&self) -> bool {
        self.agreed && self.is_settled()
    }

    /// Whether the pace is close to one that was measured.
    pub(super) fn is_settled(&self) -> bool {
        !self.curve.is_outgrown(self.rounds)
    }

    /// Whether callers have lately used every turn.
    pub(super) fn is_busy(&self, scale: Scale) -> bool {
        self.pace.is_some_and(|pace| {
            let lately = (4.0 * scale.usual / pace).max(1.0);
            self.slack
                .is_none_or(|slack| between(slack, self.at) > lately)
        })
    }

    /// Whether nothing was let through for as long as any attempt waits.
    pub(super) fn has_rested(&self, now: Duration) -> bool {
        self.pace.is_some() && between(self.at, now) >= LONGEST_GAP
    }

    pub(super) fn turn(&self, weight: f64) -> Duration {
        match self.pace {
            Some(pace) if weight > self.level.max(0.0) => {
                after(self.at, ((weight - self.level) / pace).min(LONGEST_GAP))
            }
            _ => Duration::ZERO,
        }
    }

    /// The seconds that `attempts` take to pass.
    pub(super) fn span(&self, attempts: f64, scale: Scale) -> f64 {
        let Some(pace) = self.pace else { return 0.0 };
        let weight = attempts * scale.usual;
        match self.curve {
            Curve::Cruise { floor, .. } if self.is_settled() => weight / floor,
            Curve::Cruise { .. } => weight / pace,
            Curve::Search { .. } => {
                let round = self.round(pace, scale);
                Curve::searched(weight / pace / round) * round
            }
        }
    }

    /// Lets an attempt through, whose turn must have come.
    pub(super) fn take(&mut self, weight: f64, scale: Scale, now: Duration) {
        self.sent += weight;
        let elapsed = between(self.at, now);
        self.at = self.at.max(now);
        let usual_gap = self
            .floor()
            .map_or(0.0, |floor| weight.max(scale.usual) / floor);
        self.mark.lull += (elapsed - (4.0 * usual_gap).max(1.0)).max(0.0);
        let Some(pace) = self.pace else { return };

        if let Curve::Cruise { floor, .. } = &mut self.curve {
            // It has gone sooner than the pace allows. If it is accepted, the floor was too low.
            *floor = floor.max(weight / LONGEST_GAP);
        }
        let room = weight.max(scale.burst);
        if self.level + elapsed * pace > room + CATCH_UP * pace {
            self.slack = Some(now);
        }
        let lingers =
            self.floor().is_some() && !self.curve.is_resting(self.rounds) && !self.is_busy(scale);
        let speed = if lingers { LINGER } else { 1.0 };
        let round = self.round(pace, scale);
        // One attempt's long wait is one sample, and must not carry the pace far.
        let unsampled = (elapsed.min(weight / pace) - round).max(0.0);
        self.rounds += speed * (elapsed - unsampled) / round;
        self.follow(scale);
        let pace = self.pace.unwrap_or(0.0);
        let saved = (self.level + elapsed * pace).min(room + CATCH_UP * pace);
        self.level = (saved - weight).max(0.0);
    }

    pub(super) fn give_back(&mut self, sent: f64, weight: f64) {
        self.discount(sent, weight);
        // A curve's first turn comes at once, and there is only the one.
        if self.rounds > 0.0 {
            self.level += weight;
        }
    }

    pub(super) fn search(&mut self, from: f64, scale: Scale, now: Duration) {
        self.begin(Curve::Search { from, flat: 0.0 }, scale, now);
        self.level = scale.usual;
    }

    /// Callers gather behind a hold, so they return from it at the start of the curve.
    pub(super) fn restart(&mut self, scale: Scale, at: Duration) {
        let saved = self.level + between(self.at, at) * self.floor().unwrap_or(0.0);
        self.begin(self.curve, scale, at);
        self.level = saved.max(scale.usual).min(scale.burst);
    }

    /// Cruises at a pace that was learned elsewhere. The first turn is `phase` of a gap nearer.
    pub(super) fn take_over(&mut self, floor: f64, phase: f64, scale: Scale, at: Duration) {
        let (depth, round) = (DEPTHS.0, ROUNDS.0);
        self.begin(
            Curve::Cruise {
                floor,
                depth,
                round,
            },
            scale,
            at,
        );
        self.level = phase * scale.usual;
    }

    /// Callers have wanted every turn until now, whenever they are seen to take them.
    pub(super) fn leave_no_slack(&mut self, scale: Scale, now: Duration) {
        let Some(pace) = self.pace else { return };
        // A pace that was not tried has earned no growth.
        let longest = after(Duration::ZERO, (1.5 * scale.burst / pace).max(0.25));
        self.at = self.at.max(now.saturating_sub(longest));
        self.level = self.level.min(-between(self.at, now) * pace);
    }

    /// The hold has been lifted.
    pub(super) fn resume(&mut self, now: Duration) {
        self.at = self.at.min(now);
    }

    /// Keeps the next turn for `seconds`, or for one gap if that is longer.
    pub(super) fn pause(&mut self, seconds: f64) {
        let beyond_gap = self.pace.map_or(0.0, |pace| seconds * pace - 1.0);
        self.level = self.level.min(-beyond_gap.max(0.0));
    }

    pub(super) fn release(&mut self) {
        (self.rounds, self.pace) = (f64::INFINITY, None);
    }

    pub(super) fn begin(&mut self, curve: Curve, scale: Scale, at: Duration) {
        (self.curve, self.rounds, self.at, self.slack) = (curve, 0.0, at, None);
        self.began = at;
        self.follow(scale);
    }

    pub(super) fn follow(&mut self, scale: Scale) {
        let pace = self.curve.pace(self.rounds);
        let slowest = scale.usual / LONGEST_GAP;
        self.pace = (pace < UNLIMITED * scale.usual).then_some(pace.max(slowest));
    }

    /// A round is long enough to try a pace and hear the answer.
    fn round(&self, pace: f64, scale: Scale) -> f64 {
        let gap = scale.usual / pace;
        let least = gap.max(2.0 * scale.lag).max(ROUNDS.0);
        let Curve::Cruise { round, .. } = self.curve else {
            return least;
        };
        let round = match self.unit {
            Unit::Request => {
                // Probing twice in a window would only meet the same wall.
                let window = self.window(self.at).unwrap_or(0.0);
                round.max((4.0 * gap).min(LONGEST_ROUND)).max(window / 2.0)
            }
            // Large attempts are few, and a rejection among few is a large share.
            Unit::Cost => {
                let attempts = 1.0 + 1.5 * round * round;
                round.max(attempts * gap.max(scale.bulky / pace / 8.0))
            }
        };
        match self.is_settled() {
            true => least.max(round).max(4.0 * scale.lag),
            false => least.max(round / 3.0),
        }
    }
}

#[cfg(test)]
mod tests;
