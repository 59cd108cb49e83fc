//! Whether rejections come from a limit, or would come at any pace.
//!
//! A run of rejections slows the pace, and a second shows a limit. One alone may be chance, and
//! believing it is a trap: at a slow pace, random rejections come about as often as those of
//! probing a limit, so each would seem to confirm it.
//!
//! Scattered ones are borne for a while, and then put to the test: the pace drops under what the
//! server was accepting. A limit then rejects nothing. If the slowdowns that follow are each soon
//! met by another rejection, they are undone, the share of rejections is taken for *noise*, and four
//! times as many are borne before the next test.

use std::f64::consts::LN_2;

/// The evidence at which rejections are a run: three in a row where there is no noise. It is a sum
/// of log-likelihood ratios (CUSUM), against half of what noise spares being rejected too.
const ALARM: f64 = 9.0;
/// Noise is taken to be within these shares.
const NOISE: (f64, f64) = (0.02, 0.8);
/// The scattered rejections that are borne before the first test, and before any.
const PATIENCE: (u32, u32) = (12, 3072);
const STRIKES: u32 = 3;
/// So many rejections with no success between them prove that there is a limit.
const PROOF: u32 = 8;
/// Other throttles at the same limit cause rejections at any pace too, but few, and all would lose
/// if each took them for noise. So once a limit is proven, a slowdown is undone only when this many
/// rejections are this share of the attempts, when the floor is still this many times
/// under its peak after this many seconds, or at this
/// many strikes.
const GREED: (u32, f64) = (10, 0.2);
const COLLAPSE: (f64, f64) = (2.0, 100.0);
const MOST_STRIKES: u32 = 20;
/// Rejections with no success between them are no longer noise once they are this unlikely.
const WALL: f64 = 1e-5;
/// What scattered rejections are taken to have been, if a run came before they were counted.
const SCATTERED: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Doubt {
    alarm: f64,
    noise: f64,
    patience: u32,
    /// Whether each rejection is taken for the limit.
    believes: bool,
    /// The share that was rejected before the slowdowns, if it was counted.
    before: Option<f64>,
    /// The slowdowns that did not help, less those that did.
    strikes: u32,
    /// Since it last changed its mind, or last slowed with no strike.
    tally: Tally,
    /// The attempts since the latest slowdown.
    since_slowed: u32,
    /// The rejections since the latest success.
    unbroken: u32,
    is_proven: bool,
    /// Whether it has slowed for a run, or seen one too long to be chance.
    has_seen_run: bool,
    /// The highest floor so far.
    peak: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    attempts: u32,
    rejections: u32,
}

/// How the pace stood when an attempt was rejected.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    /// It was under what the server had accepted, or less was accepted than the time before.
    pub(super) fell: bool,
    /// It was close to what the server had accepted.
    pub(super) settled: bool,
    /// Callers were using every turn.
    pub(super) busy: bool,
    /// What the server had accepted a second, or zero.
    pub(super) floor: f64,
    /// The seconds since the first rejection.
    pub(super) age: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ruling {
    Bear,
    Slow,
    /// Slow well under the floor, to see whether it helps.
    Test,
    /// Slow only a little, since others probably share the limit.
    Ease,
    /// Slowing does not help.
    Undo,
}

impl Doubt {
    pub(super) fn new() -> Self {
        Self {
            alarm: 0.0,
            noise: 0.0,
            patience: PATIENCE.0,
            believes: false,
            before: None,
            strikes: 0,
            tally: Tally::default(),
            since_slowed: 0,
            unbroken: 0,
            is_proven: false,
            has_seen_run: false,
            peak: 0.0,
        }
    }

    /// The share of attempts that is rejected at any pace. A test takes it for none.
    pub(super) fn noise(&self) -> f64 {
        if self.believes { 0.0 } else { self.noise }
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.noise > NOISE.0
    }

    pub(super) fn is_run(&self) -> bool {
        self.alarm >= ALARM
    }

    pub(super) fn believes(&self) -> bool {
        self.believes
    }

    /// Whether a run would be the only sign of a limit.
    pub(super) fn may_be_chance(&self) -> bool {
        !self.believes && !self.has_seen_run
    }

    /// Another learner has slowed for this limit.
    pub(super) fn inherit(&mut self) {
        self.has_seen_run = true;
    }

    pub(super) fn set_alarm(&mut self, raised: bool) {
        self.alarm = if raised { ALARM } else { 0.0 };
    }

    /// The next attempt is the first after a hold. It alone, if it is rejected, goes on the run.
    pub(super) fn scout(&mut self) {
        self.alarm = self.alarm.min(ALARM - self.weight() + 1.5 * LN_2);
    }

    fn weight(&self) -> f64 {
        let noise = self.noise.max(NOISE.0);
        ((1.0 + noise) / noise).ln()
    }

    /// An attempt counts as accepted until it is rejected.
    pub(super) fn sent(&mut self) {
        self.alarm = (self.alarm - LN_2).max(0.0);
        self.tally.attempts = self.tally.attempts.saturating_add(1);
        self.since_slowed = self.since_slowed.saturating_add(1);
    }

    pub(super) fn succeeded(&mut self) {
        self.unbroken = 0;
    }

    /// A rejected attempt began as one of so many that were `running`.
    pub(super) fn weigh(&mut self, running: usize) {
        let unbroken = self.unbroken.saturating_add(1);
        self.has_seen_run |= unbroken >= PROOF;
        let is_many = unbroken >= PROOF && unbroken as usize >= running / 3;
        if is_many && !self.is_proven && self.patience == PATIENCE.0 {
            self.is_proven = true;
            self.forget();
        }
    }

    /// The rejections that began it all turned out to be few among many.
    pub(super) fn acquit(&mut self) {
        (self.alarm, self.is_proven) = (0.0, false);
    }

    pub(super) fn rejected(&mut self) {
        self.count(true);
    }

    /// One from before the latest slowdown. A proven limit explains it.
    pub(super) fn rejected_too(&mut self) {
        self.count(!self.is_proven);
    }

    fn count(&mut self, may_be_noise: bool) {
        self.tally.rejections = self.tally.rejections.saturating_add(may_be_noise.into());
        self.unbroken = self.unbroken.saturating_add(1);

        if self.is_noisy() && self.noise.max(0.5).powf(self.unbroken.into()) < WALL {
            (self.noise, self.alarm, self.strikes) = (0.0, ALARM, 0);
        }
        self.alarm = (self.alarm + self.weight()).min(ALARM);
    }

    /// The rejections so far are explained, and are no sign of noise.
    pub(super) fn forget(&mut self) {
        self.tally = Tally::default();
    }

    /// What to do about the latest rejection, which was of an attempt at the present pace.
    pub(super) fn rule(&mut self, pace: Standing) -> Ruling {
        let is_run = self.is_run();
        if self.believes && !pace.busy && !pace.settled && self.before.is_none() {
            (self.believes, self.strikes) = (false, 0);
            self.forget();
        }
        let is_patient = self.tally.rejections < self.patience;
        if !self.believes && !is_run && is_patient {
            return Ruling::Bear;
        }
        if !self.believes && !is_patient && (!is_run || self.is_noisy()) {
            (self.believes, self.before, self.strikes) = (true, Some(self.tally.share()), 1);
            self.since_slowed = 0;
            return Ruling::Test;
        }

        // Noise would have struck twice in this many attempts.
        let is_early = f64::from(self.since_slowed) * self.before.unwrap_or(SCATTERED) < 2.0;
        let is_tested = self.before.is_some() && self.strikes > 0;
        let is_strike = pace.fell || (self.believes && is_early && (is_tested || !pace.busy));
        self.since_slowed = 0;
        self.peak = self.peak.max(pace.floor);
        let is_greed = (self.tally.rejections >= GREED.0 && self.tally.share() >= GREED.1)
            || (pace.age > COLLAPSE.1 && pace.floor * COLLAPSE.0 < self.peak);
        if !is_strike {
            self.strikes /= 2;
            self.believes |= !self.is_noisy() && !self.may_be_chance();
            self.has_seen_run = true;
            if self.strikes == 0 && self.believes {
                self.noise /= 2.0;
                self.patience = (self.patience / 2).max(PATIENCE.0);
                self.forget();
            }
            return Ruling::Slow;
        }
        self.strikes += 1;
        let most = if self.is_proven && !is_greed {
            MOST_STRIKES
        } else {
            STRIKES
        };
        if self.strikes < most {
            return if self.is_proven && !is_run {
                Ruling::Ease
            } else {
                Ruling::Test
            };
        }
        *self = Self {
            noise: self.tally.share().max(self.noise).min(NOISE.1),
            patience: (self.patience * 4).min(PATIENCE.1),
            ..Self::new()
        };
        Ruling::Undo
    }
}

impl Tally {
    fn share(self) -> f64 {
        f64::from(self.rejections) / f64::from(self.attempts.max(self.rejections).max(1))
    }
}

#[cfg(test)]
mod tests;
